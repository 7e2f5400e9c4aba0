/** The patterns of a policy: how one is read, what it may cost, and how paths are matched. */
import picomatch from 'picomatch/posix.js';
import { once } from '../base/collections.ts';
import { LIMITS } from '../base/limits.ts';

/**
 * A plain path, or a plain name at any depth, needs no glob library; most policies have nothing else. It may end in `*`,
 * or be `*` and an extension.
 */
const PLAIN = /^(\*\*\/)?([\w ./@-]*[\w @-]\*|[\w ./@-]+|\*\.\w+)$/;

/** All that is not a glob is escaped, so that no pattern is a regular expression. */
export function parseGlob(written: string, refuse: (problem: string, remedy: string) => never): string {
  if (written.length > LIMITS.patternLength) refuse(`longer than ${LIMITS.patternLength} characters`, 'Shorten it');
  const glob = written
    .normalize('NFC')
    .replace(/^(\.?\/)+/, '')
    .replace(/(?<=.)(\/\*\*|\/)+$/, '');
  if (PLAIN.test(glob) && !glob.includes('..')) return glob;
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
export function costOf(glob: string): number {
  if (PLAIN.test(glob)) return 1;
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

/** A pattern that names a folder takes in all that is under it. */
export function matcherOf(globs: readonly string[]): (path: string) => boolean {
  const compiled = once(() => compile(globs));
  return (path) => compiled()(path);
}

function compile(globs: readonly string[]): (path: string) => boolean {
  const options = { dot: true, noextglob: true, nonegate: true, posix: true, fastpaths: false };
  const [fromTop, atAnyDepth, others]: [string[], string[], string[]] = [[], [], []];
  for (const glob of globs.map((it) => it.replace(/\/$/, ''))) {
    const [, anyDepth, plain] = PLAIN.exec(glob) ?? [];
    if (plain) (anyDepth ? atAnyDepth : fromTop).push(plain.toLowerCase().replaceAll('.', '\\.').replace('*', '[^/]*'));
    else others.push(picomatch.makeRe(`${glob}/**`, options).source);
  }
  // Names share their lead, and hidden ones their dot, so that most places in a path are passed over in one step.
  const after = (lead: string, names: string[]): string[] => {
    const hidden = names.flatMap((name) => (name.startsWith('\\.') ? name.slice(2) : []));
    const choices = [
      ...(hidden.length > 0 ? [`\\.(?:${hidden.join('|')})`] : []),
      ...names.filter((name) => !name.startsWith('\\.')),
    ];
    return names.length > 0 ? [`${lead}(?:${choices.join('|')})(?:/|$)`] : [];
  };
  const either = (sources: string[], flags: string): RegExp | undefined =>
    sources.length > 0 ? new RegExp(sources.join('|'), flags) : undefined;
  // An expression that ignores case takes several times as long to compile, and every hook compiles this one.
  const named = either([...after('^', fromTop), ...after('(?:^|/)', atAnyDepth)], '');
  const globbed = either(others, 'is');
  return (path) => !!(named?.test(path.toLowerCase()) || globbed?.test(`${path}/`));
}

/** A path as a pattern that matches nothing else. */
export function literalPattern(path: string): string {
  return path.replace(/[\\*?[\]{}!#]|^ /g, '\\$&');
}
