import { join } from 'node:path';
import { type Document, isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { parseJson } from '../../base/json.ts';
import { malformed } from '../../disk/json-settings.ts';
import type { Words } from '../../findings/finding.ts';
import { commandLine, isHookCommand } from '../hook-command.ts';
import type { Setup, Site } from '../host.ts';
import { recordOf } from '../payload.ts';
import { readSettings } from '../settings-file.ts';
import { hermesHome, TOOLS } from './dialect.ts';

/** Nothing here reaches `.env` or `auth.json`. */
const PATTERNS = `[critical]
SOUL.md
skills/

[normal]
memories/*.md

# The hub's and the curator's own files, such as .hub/, .usage.json and .curator_state
!skills/.*
`;

const matcher = TOOLS.join('|');
const HOOKS = {
  pre_llm_call: {},
  pre_tool_call: { matcher, fail_closed: 'true' },
  post_tool_call: { matcher },
  on_session_end: {},
  on_session_finalize: {},
};
const EVENTS = Object.keys(HOOKS);

export function setup({ named, env }: Site): Setup {
  const folder = named ?? hermesHome(env);
  const settings = join(folder, 'config.yaml');
  const removeHooks = (text: string): string => {
    const document = parseConfig(settings, text);
    return takeHooksOut(document) ? format(document, text) : text;
  };
  return {
    trails: [{ folder, patterns: PATTERNS }],
    skill: 'skills/mnema/SKILL.md',
    settings,
    removeHooks,
    addHooks(text, hook) {
      const document = parseConfig(settings, text);
      takeHooksOut(document);
      ensure(document, ['hooks'], {}, settings);
      for (const [event, options] of Object.entries(HOOKS)) {
        ensure(document, ['hooks', event], [], settings);
        document.addIn(['hooks', event], document.createNode({ command: commandLine(hook), ...options }));
      }
      return format(document, text);
    },
    obstacle: (text, hook) => missingConsent(folder, parseConfig(settings, text), commandLine(hook)),
  };
}

/** Every scalar stays the text that it is, so that none is written back in another form. */
function parseConfig(file: string, text: string): Document {
  const document: Document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw malformed(file, error.message.split('\n')[0] ?? '');
  if (isBlank(document.contents)) document.contents = document.createNode({});
  if (!isMap(document.contents)) throw malformed(file, 'it is not a mapping');
  return document;
}

function format(document: Document, before: string): string {
  const indentSeq = !/^( *)[^\s#-].*:\r?\n\1- /m.test(before);
  const text = document.toString({ lineWidth: 0, indentSeq, flowCollectionPadding: false });
  return before.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
}

function isBlank(node: unknown): boolean {
  return !node || (isScalar(node) && /^(|~|null)$/i.test(String(node.value ?? '')));
}

function ensure(document: Document, path: string[], empty: object, file: string): void {
  if (isBlank(document.getIn(path, true))) document.setIn(path, document.createNode(empty));
  const node = document.getIn(path, true);
  const list = Array.isArray(empty);
  if (!(list ? isSeq(node) : isMap(node)))
    throw malformed(file, `${path.join('.')} is not a ${list ? 'list' : 'mapping'}`);
  if ((isSeq(node) || isMap(node)) && node.items.length === 0) node.flow = false;
}

/** Returns whether there were any. */
function takeHooksOut(document: Document): boolean {
  const hooks = document.get('hooks', true);
  if (!isMap(hooks)) return false;
  let found = false;
  for (const event of EVENTS) {
    const list = hooks.get(event, true);
    if (!isSeq(list)) continue;
    const others = list.items.filter((item) => !(isMap(item) && isHookCommand(item.get('command'), 'hermes')));
    if (others.length === list.items.length) continue;
    found = true;
    list.items = others;
    if (others.length === 0) hooks.delete(event);
  }
  if (found && hooks.items.length === 0) document.delete('hooks');
  return found;
}

/** Consent is the user's to give, in Hermes: mnema only reads it. */
function missingConsent(folder: string, config: Document, command: string): Words | undefined {
  if (/^(1|true|yes|on)$/i.test(String(config.get('hooks_auto_accept')))) return undefined;
  const { approvals } = recordOf(parseJson(readSettings(join(folder, 'shell-hooks-allowlist.json'))?.trim() ?? ''));
  const approved = (Array.isArray(approvals) ? approvals : []).map(recordOf).filter((it) => it.command === command);
  const missing = EVENTS.filter((event) => !approved.some((it) => it.event === event));
  if (missing.length === 0) return undefined;
  return {
    message: `Hermes skips mnema's hooks, without a word, until you approve them: ${missing.join(', ')}`,
    remedy: 'Start `hermes` once in a terminal and answer its questions, then restart its gateway',
  };
}
