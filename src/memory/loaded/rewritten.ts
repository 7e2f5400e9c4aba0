/**
 * Settings that a host rewrites by itself, as Claude Code does with every "don't ask again". While git
 * does not hold such a file, these keys are left out of its version. Every other key counts.
 */
import { stringify as formatToml, parse as parseToml, TomlError } from 'smol-toml';
import { plainText, utf8 } from '../../base/bytes.ts';
import { isRecord, parseJson } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';

const CLAUDE_CHOICES = [
  'permissions.allow',
  'permissions.defaultMode',
  'permissions.additionalDirectories',
  'enabledMcpjsonServers',
  'disabledMcpjsonServers',
  'enableAllProjectMcpServers',
  'spinnerTipsEnabled',
  'prefersReducedMotion',
];

/** By the file's path. Keys below others are joined by dots. */
export const REWRITTEN: Record<'project' | 'home', Readonly<Record<string, readonly string[]>>> = {
  project: { '.claude/settings.local.json': CLAUDE_CHOICES },
  home: {
    '.claude/settings.json': [
      ...CLAUDE_CHOICES,
      ...'model effortLevel alwaysThinkingEnabled fastMode theme feedbackSurveyState'.split(' '),
      'skipDangerousModePermissionPrompt',
    ],
    '.codex/config.toml': 'model model_reasoning_effort service_tier projects notice tui hooks.state'.split(' '),
    '.gemini/settings.json': ['security.auth', 'ui', 'ide', 'model.name'],
    // OpenCode adds this key to each settings file that it reads, in whichever folder.
    'opencode.json': ['$schema'],
    'opencode.jsonc': ['$schema'],
    '.config/opencode/config.json': ['$schema'],
    '.copilot/settings.json': ['model', 'effortLevel', 'theme', 'banner', 'allowedUrls'],
    '.cursor/cli-config.json':
      'permissions.allow approvalMode model hasChangedDefaultModel authInfo privacyCache'.split(' '),
  },
};

/** The keys that a host rewrites in the file at this path, if it does. */
export function rewrittenKeys(path: string, inHome = false): readonly string[] | undefined {
  const files = Object.entries(REWRITTEN[inHome ? 'home' : 'project']);
  return files.find(([name]) => path === name || path.endsWith(`/${name}`))?.[1];
}

const NAMES = new Set(
  Object.values(REWRITTEN).flatMap((files) => Object.keys(files).map((path) => path.replace(/.*\//, ''))),
);

/** Whether some host rewrites a file of this name. */
export function hasRewrittenName(path: string): boolean {
  return NAMES.has(path.slice(path.lastIndexOf('/') + 1));
}

/** What was hashed for a version of these bytes that left a host's keys out. Undefined for any other file. */
export function withoutRewrittenKeys(path: string, bytes: Uint8Array | undefined): Uint8Array | undefined {
  const keys = rewrittenKeys(path) ?? rewrittenKeys(path, true);
  return (keys && bytes && withoutKeys(path, bytes, keys)) ?? undefined;
}

/** The settings without these keys; null if nothing else is left. Undefined if the file cannot be parsed. */
export function withoutKeys(path: string, bytes: Uint8Array, keys: readonly string[]): Uint8Array | null | undefined {
  const settings = parseToRewrite(path, bytes);
  if (!settings) return undefined;
  const rest = omit(settings, '', keys);
  return Object.keys(rest).length === 0 ? null : formatSettings(path, rest);
}

/** What to write to go back to a version: its settings, with the rewritten keys as they are now. Null is no file. */
export function withPresentKeys(
  path: string,
  version: Uint8Array | null,
  present: Uint8Array,
  keys: readonly string[],
): Uint8Array | null {
  const [settings, now] = [version ? parseToRewrite(path, version) : {}, parseToRewrite(path, present)];
  if (!settings || !now) return version;
  const copy = (from: unknown, to: Record<string, unknown>, [name = '', ...below]: string[]): boolean => {
    if (!isRecord(from) || !Object.hasOwn(from, name)) return false;
    const inner = isRecord(to[name]) ? to[name] : {};
    if (below.length > 0 && !copy(from[name], inner, below)) return false;
    to[name] = below.length > 0 ? inner : from[name];
    return true;
  };
  const copied = keys.filter((key) => copy(now, settings, key.split('.')));
  return copied.length > 0 ? formatSettings(path, settings) : version;
}

/** Undefined also for settings that are too deep to be written out by recursion. TOML's dotted keys nest without limit. */
function parseToRewrite(path: string, bytes: Uint8Array): Record<string, unknown> | undefined {
  const settings = parseHostSettings(path, bytes);
  let level: unknown[] = [settings];
  for (let depth = 0; depth <= LIMITS.jsonDepth && level.length > 0; depth++)
    level = level.flatMap((value) => (typeof value === 'object' && value !== null ? Object.values(value) : []));
  return level.length === 0 ? settings : undefined;
}

function formatSettings(path: string, settings: Record<string, unknown>): Uint8Array {
  return utf8(isToml(path) ? formatToml(settings) : `${JSON.stringify(settings, null, 2)}\n`);
}

/** The table without `keys`. The others are sorted, since a host writes them back in an order of its own. */
function omit(table: Record<string, unknown>, lead: string, keys: readonly string[]): Record<string, unknown> {
  const kept = Object.keys(table)
    .sort()
    .flatMap((name): [string, unknown][] => {
      const [key, value] = [lead + name.replaceAll('.', '\\.'), table[name]];
      if (keys.includes(key)) return [];
      if (!isTable(value)) return [[name, sorted(value)]];
      const inner = omit(value, `${key}.`, keys);
      // A host adds empty `deny` and `ask` lists when it first writes `allow`.
      const isParent = keys.some((it) => it.startsWith(`${key}.`));
      const left = Object.entries(inner).filter(([, it]) => !(isParent && Array.isArray(it) && it.length === 0));
      return isParent && left.length === 0 ? [] : [[name, Object.fromEntries(left)]];
    });
  return Object.fromEntries(kept);
}

function sorted(value: unknown): unknown {
  return Array.isArray(value) ? value.map(sorted) : isTable(value) ? omit(value, '', []) : value;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof Date);
}

function isToml(path: string): boolean {
  return /\.toml$/i.test(path);
}

/** A TOML file, or else strict JSON. Undefined if it is not that, or is past the limit. */
export function parseHostSettings(path: string, bytes: Uint8Array): Record<string, unknown> | undefined {
  if (bytes.length > LIMITS.hostSettingsBytes) return undefined;
  try {
    const text = plainText(bytes);
    const settings = isToml(path) ? parseToml(text, { maxDepth: LIMITS.jsonDepth }) : parseJson(text);
    return isRecord(settings) ? settings : undefined;
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}
