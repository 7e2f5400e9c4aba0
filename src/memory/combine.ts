/**
 * Works out the version that several branches of a file merge to. Content may come from anywhere,
 * since each version is checked against the digest that the trail gives it.
 */

import { sha256 } from '#crypto';
import { exactText, utf8 } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import type { Lines } from './line-diff.ts';
import { linesOf } from './line-diff.ts';
import { type Effort, mergeLines } from './merge.ts';
import { contentDigest, contentOf, formatVersion, parseVersion } from './version.ts';

/** A version in a file's history, signed or logged, with those that it took the place of. */
export interface VersionNode {
  version: string | null;
  follows: readonly VersionNode[];
}

/** A commit's change to a file. A side is undefined where the file is absent or too large. */
export interface ContentChange {
  before?: Uint8Array;
  after?: Uint8Array;
}

/** Where the content of one file's versions may be found. */
export interface ContentSources {
  kept(digest: string): Uint8Array | undefined;
  /** Newest first. */
  changes(): Iterable<ContentChange>;
}

/** More sides than this, or merges of merges nested deeper, are not combined. */
const MOST_MERGES = 200;

/** Anyone can add commits, so the search for content ends after this many bytes, and this much comparing. */
const MOST_BYTES = 256 * 1024 * 1024;
const MOST_EFFORT = 200_000_000;

/** A side is rebuilt from this many of the latest changes. The few come first, since they nearly always do. */
const CHANGES_TRIED = [4, 16, 64, Number.POSITIVE_INFINITY];

/** Each change is applied to this many of the versions that earlier ones have led to. */
const VERSIONS_TRIED = 4;

/** Failing all else, a side is rebuilt from the versions that this many of the latest changes left. */
const COMMITS_TRIED = 64;

interface Text {
  version: string;
  lines: Lines;
}

export class Combiner {
  /** The content of each version that a merge rested on, by digest. A bundle has to carry these. */
  readonly used: Map<string, Uint8Array> = new Map();
  private readonly path: string;
  private readonly sources: ContentSources;
  private readonly changes: ContentChange[] = [];
  private readonly seen = new Map<string, Uint8Array>();
  private unread?: Iterator<ContentChange>;
  private bytesRead = 0;
  /** These three are of one call of `combine`, so that no answer depends on what was asked before. */
  private merges = 0;
  private readonly effort: Effort = { spent: 0 };
  private readonly texts = new Map<string, Lines>();

  constructor(path: string, sources: ContentSources) {
    this.path = path;
    this.sources = sources;
  }

  /** Undefined if the sides conflict, have no base in common, or have content that is not at hand. */
  combine(sides: readonly VersionNode[]): string | undefined {
    this.merges = 0;
    this.effort.spent = 0;
    this.texts.clear();
    return this.merged(sides)?.version;
  }

  /** Each side in turn is merged into those before it. Where several bases are equally near, their merge is the base. */
  private merged(sides: readonly VersionNode[], from?: Text): Text | undefined {
    const [first, second] = sides;
    if (!first) return undefined;
    if (!second) return this.textOf(first, from);
    let result: Text | undefined;
    for (const [index, side] of sides.entries()) {
      if (index === 0) continue;
      if (++this.merges > MOST_MERGES) return undefined;
      const base = this.merged(nearestBases(sides.slice(0, index), side));
      const [ours, theirs] = base ? [result ?? this.textOf(first, base), this.textOf(side, base)] : [];
      result = base && ours && theirs && this.mergeTexts(base, ours, theirs);
      if (!result) return undefined;
    }
    return result;
  }

  private mergeTexts(base: Text, ours: Text, theirs: Text): Text | undefined {
    const [was, left, right] = [parseVersion(base.version), parseVersion(ours.version), parseVersion(theirs.version)];
    const lines = left.link === right.link ? mergeLines(base.lines, ours.lines, theirs.lines) : undefined;
    const executable = left.executable === was.executable ? right.executable : left.executable;
    return lines && { lines, version: formatVersion({ digest: this.digestOf(lines), executable, link: left.link }) };
  }

  private textOf(node: VersionNode, base: Text | undefined): Text | undefined {
    const { version } = node;
    const { digest } = parseVersion(version ?? '');
    if (!version || !digest) return undefined;
    const lines = this.texts.get(digest) ?? this.linesOf(this.find(digest)) ?? this.rebuild(node, digest, base);
    if (!lines) return undefined;
    this.texts.set(digest, lines);
    this.used.set(digest, utf8(lines.join('')));
    return { version, lines };
  }

  private find(digest: string): Uint8Array | undefined {
    const kept = this.seen.get(digest) ?? this.sources.kept(digest);
    if (kept && contentDigest(this.path, kept) === digest) return kept;
    this.unread ??= this.sources.changes()[Symbol.iterator]();
    while (!this.seen.has(digest) && this.bytesRead < MOST_BYTES) {
      const { done, value } = this.unread.next();
      if (done) break;
      this.changes.push(value);
      this.bytesRead += (value.before?.length ?? 0) + (value.after?.length ?? 0);
      for (const bytes of [value.before, value.after]) if (bytes) this.seen.set(contentDigest(this.path, bytes), bytes);
    }
    return this.seen.get(digest);
  }

  /**
   * After a squash or a rebase no commit holds a side itself, but commits still made its changes.
   * So they are applied to a version before it: the base, the nearest at hand, or the merge that it began from.
   */
  private rebuild(node: VersionNode, digest: string, base: Text | undefined): Lines | undefined {
    const ancestors = [...ancestorsOf([node])];
    const lineage = new Set(ancestors.map(({ version }) => contentOf(version)));
    const nearest = [...lineage].find((it) => it !== null && this.seen.has(it));
    const join = ancestors.find(({ follows }) => follows.length > 1);
    const starts = [
      () => base?.lines,
      once(() =>
        nearest === contentOf(base?.version ?? null) ? undefined : this.linesOf(this.seen.get(nearest ?? '')),
      ),
      once(() => this.merged(join?.follows ?? [])?.lines),
    ];
    for (const count of CHANGES_TRIED) {
      for (const startOf of starts) {
        const start = startOf();
        const lines = start && this.replay(this.changes.slice(0, count), start, digest, lineage);
        if (lines) return lines;
      }
      if (count >= this.changes.length) break;
    }
    return this.replayFromCommits(digest, lineage);
  }

  /** A side may have begun at a version that it does not follow, such as a logged one that its signature settled. */
  private replayFromCommits(digest: string, lineage: ReadonlySet<string | null>): Lines | undefined {
    const tried = new Set<string>();
    for (const [index, { after }] of this.changes.slice(0, COMMITS_TRIED).entries()) {
      const start = this.linesOf(after);
      if (!start || tried.has(this.digestOf(start))) continue;
      tried.add(this.digestOf(start));
      const lines = this.replay(this.changes.slice(0, index), start, digest, lineage);
      if (lines || this.effort.spent > MOST_EFFORT) return lines;
    }
    return undefined;
  }

  /** Applies each change, oldest first, to the start and to the latest versions of `lineage` that this has led to. */
  private replay(
    changes: readonly ContentChange[],
    start: Lines,
    digest: string,
    lineage: ReadonlySet<string | null>,
  ): Lines | undefined {
    const reached = new Map([[this.digestOf(start), start]]);
    for (const change of changes.toReversed()) {
      const [before, after] = [this.linesOf(change.before), this.linesOf(change.after)];
      if (!before || !after) continue;
      for (const known of new Set([start, ...[...reached.values()].slice(-VERSIONS_TRIED)])) {
        if (this.effort.spent > MOST_EFFORT) return undefined;
        const next = mergeLines(before, after, known, this.effort);
        const nextDigest = next && this.digestOf(next);
        if (nextDigest === digest) return next;
        if (nextDigest && lineage.has(nextDigest)) reached.set(nextDigest, next);
      }
    }
    return reached.get(digest);
  }

  /** Only text is merged. Bytes that are not UTF-8 would not come back the same. */
  private linesOf(bytes: Uint8Array | undefined): Lines | undefined {
    if (!bytes || bytes.includes(0) || exactText(bytes) === undefined) return undefined;
    const lines = linesOf(this.path, bytes);
    return typeof lines === 'string' ? undefined : lines;
  }

  /** The lines are canonical already. */
  private digestOf(lines: Lines): string {
    return sha256(lines.join(''));
  }
}

/** Names all that the merge of these sides follows from, but for which content is at hand. */
export function digestOfSides(sides: readonly VersionNode[]): string {
  const indexes = new Map(Array.from(ancestorsOf(sides), (node, index) => [node, index]));
  const nodes = Array.from(indexes.keys(), ({ version, follows }) => [version, follows.map((it) => indexes.get(it))]);
  return sha256(JSON.stringify([sides.length, nodes]));
}

/** These nodes and all that they follow, nearest first. */
function ancestorsOf(nodes: Iterable<VersionNode>): Set<VersionNode> {
  const found = new Set(nodes);
  for (const node of found) for (const earlier of node.follows) found.add(earlier);
  return found;
}

/** The versions that both sides follow, but for those that another of them follows. */
function nearestBases(ours: readonly VersionNode[], theirs: VersionNode): VersionNode[] {
  const left = ancestorsOf(ours);
  const common = [...ancestorsOf([theirs])].filter((node) => left.has(node));
  const older = ancestorsOf(common.flatMap(({ follows }) => follows));
  return common.filter((node) => !older.has(node));
}
