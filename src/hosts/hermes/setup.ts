import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Document, isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { parseJson } from '../../base/json.ts';
import { pathInside } from '../../disk/disk-tree.ts';
import { malformed } from '../../disk/json-settings.ts';
import type { Words } from '../../findings/finding.ts';
import { literalPattern } from '../../memory/patterns.ts';
import { userHome } from '../../workspace/related-trails.ts';
import type { Setup, Site } from '../host.ts';
import { commandLine, isHookEntry } from '../install/hook-command.ts';
import { readSettings, withoutMark } from '../install/settings-file.ts';
import { toolMatcher } from '../payloads/tools.ts';
import { expandHome, recordOf, textOf } from '../payloads/values.ts';
import { HERMES_TOOLS, hermesHome } from './dialect.ts';

/** Nothing here reaches `.env` or `auth.json`. */
const PATTERNS = `[only]
[critical]
SOUL.md
skills/
plugins/

[normal]
memories/*.md

# The hub's and the curator's own files, such as .hub/, .usage.json and .curator_state
!skills/.*
`;

const HOOKS: Record<string, Record<string, string>> = {
  pre_llm_call: {},
  // The guard cannot stop a prompt, so it must be able to stop any tool.
  pre_tool_call: { matcher: '.*', fail_closed: 'true' },
  post_tool_call: { matcher: toolMatcher(HERMES_TOOLS, 'after') },
  on_session_end: {},
  on_session_finalize: {},
};
const EVENTS = Object.keys(HOOKS);

export function setup({ named, env }: Site): Setup {
  const folder = named ?? hermesHome(env);
  const settings = join(folder, 'config.yaml');
  const skillFolders = skillFoldersIn(settings, folder, env);
  const inside = skillFolders.flatMap((it) => pathInside(folder, it) || []);
  const elsewhere = skillFolders.filter((it) => pathInside(folder, it) === undefined);
  const removeHooks = (text: string): string => {
    const document = parseConfig(settings, text);
    return takeHooksOut(document) ? format(document, text) : text;
  };
  return {
    folder,
    patterns: PATTERNS + inside.map((path) => `\n[critical]\n${literalPattern(path)}/\n`).join(''),
    userFiles: elsewhere.map((it) => ({ folder: it, critical: ['[!.]*'] })),
    named: [folder, ...skillFolders],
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
    missingHooks(text, hook) {
      const hooks = recordOf(recordOf(parseConfig(settings, text).toJS()).hooks);
      const has = (event: string): boolean =>
        [hooks[event]]
          .flat()
          .some((entry) => isDeepStrictEqual(entry, { command: commandLine(hook), ...HOOKS[event] }));
      return EVENTS.filter((event) => !has(event));
    },
    obstacle: (text, hook) => missingConsent(folder, parseConfig(settings, text), commandLine(hook)),
  };
}

/** Where its config makes it create skills, or load further ones. A relative path starts from its home. */
function skillFoldersIn(settings: string, home: string, env: NodeJS.ProcessEnv): string[] {
  const skills = recordOf(recordOf(parseConfig(settings, withoutMark(readSettings(settings) ?? '')).toJS()).skills);
  const paths = [skills.create_dir, skills.external_dirs].flat().flatMap((it) => textOf(it)?.trim() ?? []);
  const expanded = (path: string): string =>
    expandHome(
      path.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => env[name] ?? whole),
      userHome(env),
    );
  return paths.filter((path) => !/^(~|null)?$/i.test(path)).map((path) => resolve(home, expanded(path)));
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
    const others = list.items.filter((item) => !(isMap(item) && isHookEntry(item.get('command'), 'hermes')));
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
