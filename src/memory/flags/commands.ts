/** Finds the settings that make a host run something or allow it: hooks, MCP servers and permissions. */
import type { Find } from './flags.ts';

/** Their names in the hosts' JSON, TOML and YAML, in lower case and without `-` and `_`. */
const KEYS = new Set(
  `hooks statusline apikeyhelper notify mcp mcpservers servers contextservers enabledmcpjsonservers enableallprojectmcpservers
  permission permissions permissionmode allowedtools allowed approvalpolicy sandboxmode`.split(/\s+/),
);

function isCommandKey(key: string): boolean {
  return KEYS.has(key.toLowerCase().replace(/[-_"']/g, ''));
}

export function commandsIn(text: string, path: string): Iterable<Find> {
  if (/\.json[c5]?$/i.test(path)) return inJson(text);
  if (/\.toml$/i.test(path)) return inToml(text);
  if (/\.ya?ml$/i.test(path)) return inYaml(text);
  // Skills, commands and subagents have theirs in front matter.
  return text.startsWith('---') ? inYaml(text.slice(0, Math.max(0, text.indexOf('\n---')))) : [];
}

/** False for a change from line `first` on that lies below a text's front matter, or in a text that has none. */
export function mayChangeCommands(path: string, lines: readonly string[], first: number): boolean {
  if (first === 0 || /\.(?:json[c5]?|toml|ya?ml)$/i.test(path)) return true;
  return /^\ufeff?---/.test(lines[0] ?? '') && !lines.slice(1, first).some((line) => line.startsWith('---'));
}

/** Only the first keys name a setting, so that deep nesting costs nothing. */
const NAMING_KEYS = 6;
const LONGEST_KEY = 80;

/** A value is known by its keys, so that a new layout or a comma is no change. The text need not be valid. */
function* inJson(text: string): Generator<Find> {
  const keys: string[] = [];
  const tokens = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|("|[\w.+-]+)|[[\]{}]/g;
  const colon = /\s*:/y;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const { 0: token, 1: startOfValue, index } = match;
    if (token === '{' || token === '[') keys.push('');
    else if (token === '}' || token === ']') keys.pop();
    if (startOfValue === undefined) continue;
    if (token === '"') tokens.lastIndex = endOfString(text, index);
    const value = text.slice(index, tokens.lastIndex);
    colon.lastIndex = tokens.lastIndex;
    if (colon.test(text)) keys[Math.max(0, keys.length - 1)] = unescaped(value.slice(0, LONGEST_KEY));
    else if (keys.slice(0, 2).some(isCommandKey))
      yield [index, tokens.lastIndex, [...keys.slice(0, NAMING_KEYS), value].join('\0')];
  }
}

/** A string that is not closed ends with its line. One pattern for it all would run out of stack on many escapes. */
function endOfString(text: string, start: number): number {
  const stops = /\\.|["\n]/g;
  stops.lastIndex = start + 1;
  for (let stop = stops.exec(text); stop; stop = stops.exec(text))
    if (stop[0].length === 1) return stop[0] === '"' ? stops.lastIndex : stop.index;
  return text.length;
}

function unescaped(key: string): string {
  return key.replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function* inToml(text: string): Generator<Find> {
  let [table, key] = ['', ''];
  for (const { 0: line, index } of text.matchAll(/^[ \t]*[^\s#].*/gm)) {
    const header = /^\s*\[+([\w."' -]+)\]+\s*(?:#|$)/.exec(line)?.[1];
    if (header !== undefined) [table, key] = [header.slice(0, LONGEST_KEY), ''];
    else key = /^\s*([\w."'-]{1,80})\s*=/.exec(line)?.[1] ?? key;
    if (`${table}.${key}`.split('.').some(isCommandKey)) yield [index, index + line.length, `${table}\0${line.trim()}`];
  }
}

/** A setting is a key at the margin, with all that is indented or listed below it. */
function* inYaml(text: string): Generator<Find> {
  let inside = false;
  for (const { 0: line, index } of text.matchAll(/^[ \t]*[^\s#].*/gm)) {
    const key = /^([\w"'][\w"'-]{0,80}) *:/.exec(line)?.[1];
    if (key !== undefined) inside = isCommandKey(key);
    if (inside) yield [index, index + line.length];
  }
}
