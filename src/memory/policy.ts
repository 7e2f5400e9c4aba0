import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { isSettings, POLICY, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isOrdinaryWord, litterOn } from './loaded/litter.ts';
import { ofAllTools, outsideToolState, WHOLE_FOLDER } from './loaded/tools.ts';
import { generatedExclusions, IGNORED_HEADING } from './old-policy.ts';
import { costOf, matcherOf, parseGlob } from './patterns.ts';

export type FileClass = 'critical' | 'normal';

/** Which files are tracked, and how strictly. Paths are NFC and relative to the trail's folder. */
export interface Policy {
  classOf(path: string): FileClass | undefined;
  /** Whether nothing in the folder can be tracked. */
  skips(folder: string): boolean;
  /** Whether a pattern spells the folder out, or one above it. A pattern for any depth names none. */
  names(folder: string): boolean;
  /** Whether a person's exclusion takes the path out. */
  excludes?(path: string): boolean;
  /** The generated folder or file on the path, unless a pattern asks for it by name. */
  litterOn?(path: string): string | undefined;
  /** The patterns that it tracks because a tracked file includes them. */
  includes?: ReadonlySet<string>;
  /** Whether a tool could load a file that the policy neither tracks nor leaves out on purpose. */
  hasGaps?(): boolean;
  /** True if the folder is a user's home, where hosts rewrite other settings than in a project. */
  inHome?: boolean;
}

export const EVERY_MARKDOWN_FILE = '**/*.md';

export interface PolicyRules extends Record<FileClass, string[]> {
  excluded: string[];
  /** The exclusions that release 0.1 wrote by itself. They hold, and are not on purpose. */
  generated: string[];
  /** `[only]` and `[home]` say that whatever no pattern names is left out on purpose. */
  scope?: 'only' | 'home';
}

/** One run asks for the same few policies several times, and each has expressions that are compiled at first use. */
const parsed = new Map<string, Policy>();
const MOST_REMEMBERED = 32;

/** `founding` is the text of the trail's first policy, which tells what `init` wrote from what was added. */
export function parsePolicy(text: string, founding?: string): Policy {
  const key = text.includes(IGNORED_HEADING) ? `${text}\0${founding}` : text;
  const policy = parsed.get(key) ?? policyOf(parseRules(text, founding));
  if (parsed.size >= MOST_REMEMBERED) parsed.clear();
  parsed.set(key, policy);
  return policy;
}

function policyOf(rules: PolicyRules): Policy {
  const isEmpty = rules.critical.length + rules.normal.length === 0;
  const isMarkdown = isEmpty || rules.critical.includes(EVERY_MARKDOWN_FILE);
  const critical = takesIn(isEmpty ? [EVERY_MARKDOWN_FILE] : rules.critical);
  const [normal, onPurpose] = [takesIn(rules.normal), matcherOf(rules.excluded)];
  const excluded = rules.generated.length > 0 ? matcherOf([...rules.excluded, ...rules.generated]) : onPurpose;
  const globs = [...rules.critical, ...rules.normal].map((glob) => glob.toLowerCase());
  // The folders before a pattern's first special character.
  const bases = globs.map((glob) => `${glob.replace(/(^|\/)[^/]*[*?[{\\].*/s, '')}/`);
  const anywhere = isMarkdown || bases.includes('/');
  const meets = (path: string, base: string): boolean => base.startsWith(path) || path.startsWith(base);
  const names = (folder: string): boolean => bases.some((base) => meets(`${folder.toLowerCase()}/`, base));
  const afterWildcards = new Set(
    globs.flatMap((glob, index) => glob.slice((bases[index]?.length ?? 1) - 1).split('/')),
  );
  const isAskedFor = (litter: string, path: string): boolean => {
    const [lead, whole] = [`${litter.toLowerCase()}/`, `${path.toLowerCase()}/`];
    if (isOrdinaryWord(litter) && litter.includes('/') && (isMarkdown || normal(litter))) return true;
    const name = lead.split('/').at(-2) ?? '';
    return afterWildcards.has(name) || bases.some((base) => base.startsWith(lead) && meets(whole, base));
  };
  return {
    classOf(path) {
      if (isSettings(path)) return 'critical';
      const fileClass = critical(path) ? 'critical' : normal(path) ? 'normal' : undefined;
      return fileClass && !path.startsWith(`${TRAIL}/`) && !excluded(path) ? fileClass : undefined;
    },
    skips: (folder) => excluded(folder) || !(anywhere || names(folder)),
    names,
    excludes: onPurpose,
    litterOn: (path) => litterOn(path, (litter) => isAskedFor(litter, path)),
    hasGaps: () => !rules.scope && (rules.generated.length > 0 || lackedPatterns(rules, toolRules()).length > 0),
    inHome: rules.scope === 'home',
  };
}

/** As `matcherOf`, but a pattern for a tool's whole folder leaves out the state and the memory that the tool keeps there. */
function takesIn(globs: readonly string[]): (path: string) => boolean {
  const all = matcherOf(globs);
  if (!globs.some((glob) => WHOLE_FOLDER.test(glob))) return all;
  const others = matcherOf(globs.filter((glob) => !WHOLE_FOLDER.test(glob)));
  const folders = matcherOf(globs.filter((glob) => WHOLE_FOLDER.test(glob)));
  return (path) => {
    if (!all(path)) return false;
    const parts = outsideToolState(path);
    return parts.length === 1 || others(path) || parts.some(folders);
  };
}

const toolRules = once((): PolicyRules => {
  const globs = (patterns: string[]): string[] => patterns.map((pattern) => pattern.replace(/\/$/, ''));
  const [critical, normal] = [ofAllTools(({ loads }) => loads), ofAllTools(({ memory }) => memory)];
  return { critical: globs(critical), normal: globs(normal), excluded: [], generated: [] };
});

/** The policy that tracks exactly what the tools load from any project. */
export const toolPolicy: () => Policy = once(() => policyOf(toolRules()));

/** The patterns of `wanted` that `rules` has in neither class. */
export function lackedPatterns(rules: PolicyRules, wanted: Record<FileClass, readonly string[]>): string[] {
  const present = new Set([...rules.critical, ...rules.normal].map((glob) => glob.toLowerCase()));
  return [...wanted.critical, ...wanted.normal].filter((glob) => !present.has(glob.replace(/\/$/, '').toLowerCase()));
}

/** After a merge several policies can be in force at once, and the strictest decides. */
export function allOf(policies: readonly Policy[]): Policy {
  if (policies.length === 1 && policies[0]) return policies[0];
  return {
    classOf(path) {
      const classes = policies.map((policy) => policy.classOf(path));
      return classes.includes('critical') ? 'critical' : classes.find(Boolean);
    },
    skips: (folder) => policies.every((policy) => policy.skips(folder)),
    names: (folder) => policies.some((policy) => policy.names(folder)),
    excludes: (path) => policies.every((policy) => policy.excludes?.(path)),
    litterOn: (path) => policies.map((policy) => policy.litterOn?.(path)).reduce((all, one) => all && one),
    hasGaps: () => policies.some((policy) => policy.hasGaps?.()),
    inHome: policies.every(({ inHome }) => inHome),
  };
}

export function parseRules(text: string, founding?: string): PolicyRules {
  const rules: PolicyRules = { critical: [], normal: [], excluded: [], generated: [] };
  const lines = text.split(/\r\n?|\n/);
  const generated = generatedExclusions(lines, founding);
  let section: FileClass = 'critical';
  let patterns = 0;
  let cost = 0;
  for (const [index, raw] of lines.entries()) {
    const refuse = (problem: string, remedy: string): never => {
      throw new MnemaError('bad-input', `${POLICY}, line ${index + 1}: ${problem}`, remedy);
    };
    const line = raw.replace(/(^|\s)#.*/s, '').trim();
    const heading = /^\[\s*(\w+)\s*\]$/.exec(line)?.[1]?.toLowerCase();
    if (heading === 'critical' || heading === 'normal') section = heading;
    else if (heading === 'only' || heading === 'home') rules.scope = rules.scope === 'home' ? 'home' : heading;
    else if (heading) refuse(`[${heading}] is not a class`, 'Use [critical] or [normal]');
    else if (line !== '') {
      if (++patterns > LIMITS.patterns) refuse(`more than ${LIMITS.patterns} patterns`, 'Name folders, not files');
      const exclusion = line.startsWith('!');
      const glob = parseGlob(exclusion ? line.slice(1).trim() : line, refuse);
      cost += costOf(glob);
      if (cost > LIMITS.patternCost)
        refuse('too many wildcards and braces, which could take long to match', 'Use fewer or simpler patterns');
      rules[generated.has(index) ? 'generated' : exclusion ? 'excluded' : section].push(glob);
    }
  }
  return rules;
}
