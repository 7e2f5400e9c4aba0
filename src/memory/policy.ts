import picomatch from 'picomatch/posix.js';
import { MnemaError } from '../base/errors.ts';
import { isSettings, POLICY, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';

export type FileClass = 'critical' | 'normal';

/** Which files are tracked, and how strictly. Paths are NFC and relative to the trail's folder. */
export interface Policy {
  classOf(path: string): FileClass | undefined;
  /** Whether nothing in the folder can be tracked. */
  skips(folder: string): boolean;
  /** Whether a pattern spells the folder out, or one above it. A pattern for any depth names none. */
  names(folder: string): boolean;
}

export const EVERY_MARKDOWN_FILE = '**/*.md';

type Rules = Record<FileClass | 'excluded', string[]>;

export function parsePolicy(text: string): Policy {
  const rules = parseRules(text);
  if (rules.critical.length + rules.normal.length === 0) rules.critical.push(EVERY_MARKDOWN_FILE);
  const [critical, normal, excluded] = [matcher(rules.critical), matcher(rules.normal), matcher(rules.excluded)];
  // The folders before a pattern's first special character.
  const reach = [...rules.critical, ...rules.normal].map(
    (glob) => `${glob.replace(/(^|\/)[^/]*[*?[{\\].*/s, '').toLowerCase()}/`,
  );
  const anywhere = reach.includes('/');
  const names = (folder: string): boolean => {
    const lead = `${folder.toLowerCase()}/`;
    return reach.some((base) => base.startsWith(lead) || lead.startsWith(base));
  };
  return {
    classOf(path) {
      if (isSettings(path)) return 'critical';
      const fileClass = critical(path) ? 'critical' : normal(path) ? 'normal' : undefined;
      return fileClass && !path.startsWith(`${TRAIL}/`) && !excluded(path) ? fileClass : undefined;
    },
    skips: (folder) => excluded(folder) || !(anywhere || names(folder)),
    names,
  };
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
  };
}

function parseRules(text: string): Rules {
  const rules: Rules = { critical: [], normal: [], excluded: [] };
  let section: FileClass = 'critical';
  let patterns = 0;
  let cost = 0;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const refuse = (problem: string, remedy: string): never => {
      throw new MnemaError('bad-input', `${POLICY}, line ${index + 1}: ${problem}`, remedy);
    };
    const line = raw.replace(/(^|\s)#.*/s, '').trim();
    const heading = /^\[\s*(\w+)\s*\]$/.exec(line)?.[1]?.toLowerCase();
    if (heading === 'critical' || heading === 'normal') section = heading;
    else if (heading) refuse(`[${heading}] is not a class`, 'Use [critical] or [normal]');
    else if (line !== '') {
      if (++patterns > LIMITS.patterns) refuse(`more than ${LIMITS.patterns} patterns`, 'Name folders, not files');
      const exclusion = line.startsWith('!');
      const glob = parseGlob(exclusion ? line.slice(1).trim() : line, refuse);
      cost += costOf(glob);
      if (cost > LIMITS.patternCost)
        refuse('too many wildcards and braces, which could take long to match', 'Use fewer or simpler patterns');
      rules[exclusion ? 'excluded' : section].push(glob);
    }
  }
  return rules;
}

/** All that is not a glob is escaped, so that no pattern is a regular expression. */
function parseGlob(written: string, refuse: (problem: string, remedy: string) => never): string {
  if (written.length > LIMITS.patternLength) refuse(`longer than ${LIMITS.patternLength} characters`, 'Shorten it');
  const glob = written
    .normalize('NFC')
    .replace(/^(\.?\/)+/, '')
    .replace(/(?<=.)(\/\*\*|\/)+$/, '');
  const unescaped = glob.replace(/\\[\\*?[\]{}!# ]/g, '_');
  if (unescaped.includes('\\') || glob.includes('\0')) {
    refuse('a backslash or a NUL character in a pattern', 'Separate folders with /, and save the file as UTF-8');
  }
  if (glob === '' || glob.split('/').includes('..')) {
    refuse('the pattern names nothing inside this folder', 'Memory that is kept elsewhere needs `mnema init` there');
  }
  if (/[[\]{}]/.test(unescaped.replace(/\[[^[\]{}/*]+\]|\{[^[\]{}*]*\}/g, '')) || hasBackwardRange(unescaped)) {
    refuse(
      '[…] or {…} is not closed, or holds what it cannot',
      'Use [a-z] or {one,two}, and \\[ for a bracket in a name',
    );
  }
  return glob.replace(/[()|+^$"]/g, '\\$&');
}

function hasBackwardRange(glob: string): boolean {
  const ranges = (glob.match(/\[.*?\]/gs) ?? []).flatMap((set) => [...set.slice(1, -1).matchAll(/(?=(.)-(.))/gs)]);
  return ranges.some(([, from = '', to = '']) => from > to);
}

/** A match is tried again for each choice in braces, and at each place for a further `**`, or `*` in one name. */
function costOf(glob: string): number {
  const places = 100;
  const braces = /\{.*?\}/gs;
  const unescaped = glob.replace(/\\./gs, '_');
  const names = unescaped.replace(braces, '_').split('/');
  const further = (count: number): number => Math.max(count - 1, 0);
  const stars = names.reduce((sum, name) => sum + further(name.match(/\*+/g)?.length ?? 0), 0);
  const depths = further(names.filter((name) => name.includes('**')).length);
  const choices = (unescaped.match(braces) ?? []).map((group) => group.split(',').length);
  return choices.reduce((product, count) => product * count, places ** (stars + depths));
}

/** A plain path, or a plain name at any depth, needs no glob library; most policies have nothing else. */
const PLAIN = /^(\*\*\/)?([\w ./@-]+)$/;

/** A pattern that names a folder takes in all that is under it. */
function matcher(globs: readonly string[]): (path: string) => boolean {
  const options = { dot: true, noextglob: true, nonegate: true, posix: true, fastpaths: false };
  const [fromTop, atAnyDepth, others]: [string[], string[], string[]] = [[], [], []];
  for (const glob of globs) {
    const [, anyDepth, plain] = PLAIN.exec(glob) ?? [];
    if (plain) (anyDepth ? atAnyDepth : fromTop).push(plain.replaceAll('.', '\\.'));
    else others.push(picomatch.makeRe(`${glob}/**`, options).source);
  }
  // Names share their lead, so that most places in a path are passed over in one step.
  const after = (lead: string, names: string[]): string[] =>
    names.length > 0 ? [`${lead}(?:${names.join('|')})(?:/|$)`] : [];
  const [named, globbed] = [[...after('^', fromTop), ...after('(?:^|/)', atAnyDepth)], others].map((sources) =>
    sources.length > 0 ? new RegExp(sources.join('|'), 'is') : undefined,
  );
  return (path) => !!(named?.test(path) || globbed?.test(`${path}/`));
}

/** A path as a pattern that matches nothing else. */
export function literalPattern(path: string): string {
  return path.replace(/[\\*?[\]{}!#]|^ /g, '\\$&');
}
