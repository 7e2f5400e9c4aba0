/** Finds the commands, and the further instruction files, that a host's settings name. */
import { evaluate, parse } from '@humanwhocodes/momoa';
import { parseDocument } from 'yaml';
import { plainText } from '../../base/bytes.ts';
import { MnemaError } from '../../base/errors.ts';
import { isRecord, nestsTooDeeply } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';
import { parseHostSettings } from './rewritten.ts';
import type { HostCommand } from './scripts.ts';

/** Keys whose value is a command: of hooks, servers, status lines and credential helpers. */
const COMMAND_KEY =
  /^(?:command\w*|bash|powershell|windows|linux|osx|notify|\w+Helper|awsAuthRefresh|awsCredentialExport|\w+Command|setup-worktree[\w-]*)$/;
/** Keys whose value is a file or a glob to load, from the project's folder or the settings' own. */
const INCLUDE_KEYS = new Set(['instructions', 'model_instructions_file', 'config_file', 'policyPaths']);
/** Keys whose value is the name of an instruction file, in any folder. */
const NAME_KEYS = new Set(['project_doc_fallback_filenames', 'contextFileName', 'fileName']);

/** JSON with comments, TOML, YAML, or what Markdown holds of commands. Undefined if it is none of them. */
export function readSettingsFile(path: string, bytes: Uint8Array): unknown {
  if (/\.toml$/i.test(path)) return parseHostSettings(path, bytes);
  if (/\.md$/i.test(path)) return readMarkdown(plainText(bytes));
  if (bytes.length > LIMITS.hostSettingsBytes) return undefined;
  const text = plainText(bytes);
  if (/\.ya?ml$/i.test(path)) return readYaml(text);
  if (nestsTooDeeply(text)) return undefined;
  try {
    return evaluate(parse(text, { mode: 'jsonc', allowTrailingCommas: true }));
  } catch {
    return undefined;
  }
}

/** A file with a mistake is read as far as it goes, since hosts forgive some. Undefined if that fails too. */
function readYaml(text: string): unknown {
  // The parser is slow to load, and most front matter has no command. Only an escape can spell a key otherwise.
  if (!/command|bash|powershell|\\/i.test(text)) return {};
  if (text.length > LIMITS.hostSettingsBytes) return undefined;
  try {
    return parseDocument(text, { schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'silent' }).toJS() ?? {};
  } catch (error) {
    if (error instanceof MnemaError) throw error;
    return undefined;
  }
}

/** The front matter, and each `` !`command` `` that a host runs to fill in the text. */
function readMarkdown(text: string): unknown {
  const lines = /^---[ \t]*\r?\n(.*?)\n---/s.exec(text)?.[1] ?? '';
  const frontMatter = /hooks|mcp|\\/i.test(lines) ? readYaml(lines) : {};
  const inline = enclosed(/(?<!\S)!`([^`]{1,1000})`/g, text).map((command) => ({ command }));
  return frontMatter === undefined ? undefined : [frontMatter, inline];
}

/** Every table in the settings, found without recursion: TOML's dotted keys can nest to any depth, and YAML's aliases can form a loop. */
function tablesIn(settings: unknown): Record<string, unknown>[] {
  const values = new Set([settings]);
  for (const value of values) {
    if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) values.add(inner);
  }
  return [...values].filter(isRecord);
}

export function textsOf(value: unknown): string[] {
  return [value].flat().filter((it) => typeof it === 'string');
}

export function commandsIn(settings: unknown): HostCommand[] {
  return tablesIn(settings).flatMap((table) =>
    Object.entries(table).flatMap(([key, value]): HostCommand[] => {
      const [cwd] = textsOf([table.cwd, table.working_directory]);
      if (key === 'plugin')
        return textsOf(value).map((name) => ({
          words: /^(?:\.|file:)/.test(name) ? [name.replace(/^file:\/\//, '')] : ['npx', name],
        }));
      // Gemini CLI runs each `!{…}` in a command's prompt.
      if (key === 'prompt')
        return textsOf(value).flatMap((text) => enclosed(/!\{([^}]{1,1000})\}/g, text).map((line) => ({ line })));
      if (!COMMAND_KEY.test(key)) return [];
      const args = key === 'command' ? textsOf(table.args) : [];
      const isArgv = args.length > 0 || (Array.isArray(value) && !key.startsWith('setup'));
      return isArgv ? [{ words: [...textsOf(value), ...args], cwd }] : textsOf(value).map((line) => ({ line, cwd }));
    }),
  );
}

/** The further instruction files that the settings name, as patterns. */
export function includesIn(settings: unknown): string[] {
  const named = tablesIn(settings).flatMap((table) =>
    Object.entries(table).flatMap(([key, value]) =>
      textsOf(value).flatMap((text) => {
        if (INCLUDE_KEYS.has(key)) return /\s/.test(text) ? [] : text;
        if (NAME_KEYS.has(key)) return `**/${text}`;
        // Kiro's and Amazon Q's agents name files by URL, and a file's text replaces OpenCode's `{file:…}` and Gemini's `@{…}`.
        if (key === 'resources' || key === 'prompt')
          return /^(?:file|skill):\/\/(.+)/.exec(text)?.[1] ?? enclosed(/(?:\{file:|@\{)([^}]{1,500})\}/g, text);
        return [];
      }),
    ),
  );
  return [...named, ...includesOfVsCode(settings)].filter((name) => name.length <= LIMITS.patternLength);
}

/** VS Code names further folders as keys that are switched on, and further instructions as `{ "file": … }`. */
function includesOfVsCode(settings: unknown): string[] {
  return Object.entries(isRecord(settings) ? settings : {}).flatMap(([key, value]) => {
    if (/^chat\.\w+Locations$/.test(key) && isRecord(value))
      return Object.keys(value).filter((name) => value[name] === true);
    return /^github\.copilot\.chat\.[\w.]+\.instructions$/.test(key)
      ? tablesIn(value).flatMap(({ file }) => textsOf(file))
      : [];
  });
}

function enclosed(marks: RegExp, text: string): string[] {
  return Array.from(text.matchAll(marks), ([, inner = '']) => inner);
}
