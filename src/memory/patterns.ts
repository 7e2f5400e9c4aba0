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
  const [fromTop, atAnyDepth] = [new LiteralPaths(), new LiteralPaths()];
  const [starred, others]: [string[], string[]] = [[], []];
  for (const glob of globs) {
    const whole = glob.endsWith('/') ? glob.slice(0, -1) : glob;
    const parts = PLAIN.exec(whole);
    const anyDepth = !!parts?.[1];
    const plain = parts?.[2]?.toLowerCase();
    if (!plain) others.push(picomatch.makeRe(`${whole}/**`, options).source);
    else if (!plain.includes('*')) (anyDepth ? atAnyDepth : fromTop).add(plain);
    else starred.push(`${anyDepth ? '(?:^|/)' : '^'}${plain.replaceAll('.', '\\.').replace('*', '[^/]*')}(?:/|$)`);
  }
  const either = (sources: string[], flags: string): RegExp | undefined =>
    sources.length > 0 ? new RegExp(sources.join('|'), flags) : undefined;
  const [named, globbed] = [either(starred, ''), either(others, 'is')];
  return (path) => {
    const lower = path.toLowerCase();
    const names = lower.split('/');
    if (fromTop.hasAt(names, 0) || names.some((_, at) => atAnyDepth.hasAt(names, at))) return true;
    return !!(named?.test(lower) || globbed?.test(`${path}/`));
  };
}

/** Paths as a tree of their names. Compiling a hundred into one expression would take a hook longer than all its matching. */
class LiteralPaths {
  private readonly under = new Map<string, LiteralPaths>();
  private isWhole = false;

  add(path: string): void {
    let node: LiteralPaths = this;
    for (const name of path.split('/')) {
      const next = node.under.get(name) ?? new LiteralPaths();
      node.under.set(name, next);
      node = next;
    }
    node.isWhole = true;
  }

  /** Whether the names from `at` on begin with one of the paths. */
  hasAt(names: readonly string[], at: number): boolean {
    return this.isWhole || (at < names.length && !!this.under.get(names[at] ?? '')?.hasAt(names, at + 1));
  }
}

/** A path as a pattern that matches nothing else. */
export function literalPattern(path: string): string {
  return path.replace(/[\\*?[\]{}!#]|^ /g, '\\$&');
}
