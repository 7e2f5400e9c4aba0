/** Finds the commands, and the further instruction files, that a host's settings name. */
import { evaluate, parse } from '@humanwhocodes/momoa';
import { plainText } from '../../base/bytes.ts';
import { isRecord, nestsTooDeeply } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';
import { parseHostSettings } from './rewritten.ts';
import type { HostCommand } from './scripts.ts';

/** Keys whose value is a command: of hooks, servers, status lines and credential helpers. */
const COMMAND_KEY =
  /^(?:command\w*|bash|powershell|windows|linux|osx|notify|\w+Helper|awsAuthRefresh|awsCredentialExport|\w+Command|setup-worktree[\w-]*)$/;
/** Keys whose value is a file or a glob to load, from the project's folder or the settings' own. */
const INCLUDE_KEYS = new Set(['instructions', 'model_instructions_file', 'config_file']);
/** Keys whose value is the name of an instruction file, in any folder. */
const NAME_KEYS = new Set(['project_doc_fallback_filenames', 'contextFileName', 'fileName']);

/** JSON with comments, TOML, or the commands in YAML and in Markdown's front matter. Undefined if it is none of them. */
export function readSettingsFile(path: string, bytes: Uint8Array): unknown {
  if (/\.toml$/i.test(path)) return parseHostSettings(path, bytes);
  if (/\.md$/i.test(path)) return commandsInYaml(/^---\r?\n(.*?)\n---/s.exec(plainText(bytes))?.[1] ?? '');
  if (bytes.length > LIMITS.hostSettingsBytes) return undefined;
  const text = plainText(bytes);
  if (/\.ya?ml$/i.test(path)) return commandsInYaml(text);
  if (nestsTooDeeply(text)) return undefined;
  try {
    return evaluate(parse(text, { mode: 'jsonc', allowTrailingCommas: true }));
  } catch {
    return undefined;
  }
}

/**
 * Each `command:` with the `args:` that follow it. The verifier cannot wait for a module to load, and
 * loading a YAML parser at every start would cost more than all the rest of a hook.
 */
function commandsInYaml(yaml: string): Record<string, unknown>[] {
  const unquoted = (value: string): string =>
    value.trim().replace(/^(["'])(.*)\1$/s, (_, quote, inner) => inner.replaceAll(quote === '"' ? '\\"' : "''", quote));
  const lines = yaml.split(/\r?\n/);
  const commands: Record<string, unknown>[] = [];
  for (let index = 0; index < lines.length; index++) {
    const [, lead = '', key, value = ''] = /^([ -]{0,100})(command|args):(.*)/.exec(lines[index] ?? '') ?? [];
    if (!key) continue;
    const below: string[] = [];
    const continues = (line = ''): boolean =>
      line.search(/\S/) > lead.length || line.startsWith(`${' '.repeat(lead.length)}- `);
    while (continues(lines[index + 1])) below.push(lines[++index] ?? '');
    const items = value.trim().startsWith('[')
      ? [value, ...below].join('').replace(/[[\]]/g, '').split(',')
      : below.map((line) => line.replace(/^\s*- /, ''));
    if (key === 'args') Object.assign(commands.at(-1) ?? {}, { args: items.map(unquoted) });
    else
      commands.push({
        command: unquoted(
          [value.replace(/^\s*[|>][+-]?$/, ''), ...below].join(value.trim().startsWith('|') ? '\n' : ' '),
        ),
      });
  }
  return commands;
}

/** Without recursion: TOML's dotted keys can nest to any depth. */
function tablesIn(settings: unknown): Record<string, unknown>[] {
  const values = [settings];
  for (const value of values) {
    if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) values.push(inner);
  }
  return values.filter(isRecord);
}

function textsOf(value: unknown): string[] {
  return [value].flat().filter((it) => typeof it === 'string');
}

export function commandsIn(settings: unknown): HostCommand[] {
  return tablesIn(settings).flatMap((table) =>
    Object.entries(table).flatMap(([key, value]): HostCommand[] => {
      const [cwd] = textsOf(table.cwd);
      if (key === 'plugin')
        return textsOf(value).map((name) => ({
          words: /^(?:\.|file:)/.test(name) ? [name.replace(/^file:\/\//, '')] : ['npx', name],
        }));
      if (!COMMAND_KEY.test(key)) return [];
      const args = key === 'command' ? textsOf(table.args) : [];
      const isArgv = args.length > 0 || (Array.isArray(value) && !key.startsWith('setup'));
      return isArgv ? [{ words: [...textsOf(value), ...args], cwd }] : textsOf(value).map((line) => ({ line, cwd }));
    }),
  );
}

/** As patterns. */
export function includesIn(settings: unknown): string[] {
  const named = tablesIn(settings).flatMap((table) =>
    Object.entries(table).flatMap(([key, value]) =>
      textsOf(value).flatMap((text) => {
        if (INCLUDE_KEYS.has(key)) return /\s/.test(text) ? [] : text;
        if (NAME_KEYS.has(key)) return `**/${text}`;
        // Kiro's and Amazon Q's agents name files by URL, and OpenCode puts a file's text in place of `{file:…}`.
        if (key === 'resources' || key === 'prompt') return /^(?:file|skill):\/\/(.+)/.exec(text)?.[1] ?? filesIn(text);
        return [];
      }),
    ),
  );
  return named.filter((name) => name.length <= LIMITS.patternLength);
}

function filesIn(text: string): string[] {
  return Array.from(text.matchAll(/\{file:([^}]{1,500})\}/g), ([, name = '']) => name);
}
