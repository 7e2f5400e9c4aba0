/** What git, the home or a bundle holds of one tracked file, in the form that its rules ask for. */

import * as v from 'valibot';
import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import { isSettings, segmentPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import type { Unreadable } from '../base/tree.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import type { ContentChange } from '../memory/combine.ts';
import { Combiner, digestOfSides } from '../memory/combine.ts';
import type { FilePast } from '../memory/judge-version.ts';
import type { RunTip } from '../memory/runs.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest } from '../memory/version.ts';
import type { Commits, FolderInGit } from './evidence.ts';
import type { JudgedSegments, RecoveredSegment } from './judge-segments.ts';
import { awaitedParents } from './witnesses/links.ts';

/** In a bundle, the folder that holds the versions that files were merged from, each named by its digest. */
export const BUNDLED_VERSIONS = `${TRAIL}/versions`;

const Digests = v.array(v.nullable(v.string()));

/** Nothing is read until a rule asks, and no rule asks about a file with one live signature and no writes. */
export class FileInHistory implements FilePast {
  private readonly segments: JudgedSegments;
  private readonly path: string;
  private readonly source: string;
  private combiner?: Combiner;
  /** The sides that were asked about, by their digest, with what they merge to. */
  private merges?: Map<string, { sides: readonly RunTip[]; version: string | undefined }>;

  constructor(segments: JudgedSegments, path: string, source: string) {
    this.segments = segments;
    this.path = path;
    this.source = source;
  }

  get mergedFrom(): FileState['mergedFrom'] {
    return this.merges && { [Symbol.iterator]: () => this.contentOfMerges().entries() };
  }

  combine(sides: readonly RunTip[]): string | undefined {
    // Two policies or configs can merge cleanly into one that nobody meant, so those always need a signature.
    if (isSettings(this.path)) return undefined;
    // No commit holds the content of a filtered file, so only a working folder could accept its merge.
    if (sides.some(({ signature }) => signature?.stored)) return undefined;
    this.merges ??= new Map();
    const digest = digestOfSides(sides);
    const merge = this.merges.get(digest) ?? { sides, version: this.recallMerge(sides, digest) };
    this.merges.set(digest, merge);
    return merge.version;
  }

  whereMet(roots: readonly string[]): (string | null)[] {
    const { commits, trail } = this.segments;
    if (!commits) return [];
    const names = [...new Set([...roots, ...awaitedParents(trail, roots)])].flatMap((root) => this.nameOf(root) ?? []);
    let digests: (string | null)[] = [];
    const recalled = commits.recall(['met', this.path, this.source, ...names], () => {
      const files = commits.whereMet(this.source, names);
      digests = files.flatMap((bytes) => this.digestOf(bytes));
      // Git may have an object tomorrow that it lacks today.
      return digests.length === files.length ? JSON.stringify(digests) : undefined;
    });
    return parseAs(Digests, recalled ?? '') ?? digests;
  }

  isRecovered(root: string): boolean {
    return this.recoveredAs(root) !== undefined;
  }

  get uncommitted(): FilePast['uncommitted'] {
    const { commits, folder } = this.segments;
    const git = folder?.git;
    if (!git || !commits) return undefined;
    return {
      isCommitted: (root) => this.isCommitted(root, git),
      inHead: once(() => (git.locations.head ? this.digestInTip(commits) : undefined)),
      inStashes: () => commits.inStashes(this.source).flatMap((bytes) => this.digestOf(bytes)),
    };
  }

  /** Only a digest is recalled: a blob that is missing now may come with a fetch. */
  private digestInTip(commits: Commits): string | null | undefined {
    const read = once(() => commits.inTips(this.source).flatMap((it) => this.digestOf(it))[0]);
    return commits.recall(['digest', this.path, this.source], () => read() ?? undefined) ?? read();
  }

  private recallMerge(sides: readonly RunTip[], digest: string): string | undefined {
    const { commits, folder, tree } = this.segments;
    const merge = (): string | undefined => this.combinerOf().combine(sides);
    if (!commits) return merge();
    // The tree's own file is a source of content too, and so is the home for a working folder.
    const inTree = tree.contentId?.(this.source) ?? sha256(readOne(tree, this.source, LIMITS.comparedBytes) ?? '');
    return commits.recall(['merge', this.path, this.source, folder ? 'folder' : 'git', inTree, digest], merge);
  }

  /** A merge that was recalled has read no content, so each is made again. */
  private contentOfMerges(): ReadonlyMap<string, Uint8Array> {
    const combiner = this.combinerOf();
    for (const { sides } of this.merges?.values() ?? []) combiner.combine(sides);
    return combiner.used;
  }

  private combinerOf(): Combiner {
    this.combiner ??= new Combiner(this.path, { kept: (digest) => this.kept(digest), changes: () => this.changes() });
    return this.combiner;
  }

  /** What a revert took away stays committed, also once it has been put back into the folder. */
  private isCommitted(root: string, { committed }: FolderInGit): boolean {
    const name = this.nameOf(root) ?? '';
    if (committed.has(name) || this.recoveredAs(root) === 'reverted') return true;
    const file = segmentPath(name);
    return !!this.segments.history?.files(({ path }) => path === file).length;
  }

  private recoveredAs(root: string): RecoveredSegment['cause'] | undefined {
    return this.segments.recovered.segments.find((it) => it.root === root)?.cause;
  }

  private nameOf(root: string): string | undefined {
    return this.segments.trail.graph.get(root)?.name;
  }

  /** A commit is judged from git alone, so that the hooks and a stranger agree. */
  private kept(digest: string): Uint8Array | undefined {
    const { folder, commits, tree } = this.segments;
    if (folder) return folder.keptContent(this.path, digest);
    return commits ? undefined : readOne(tree, `${BUNDLED_VERSIONS}/${digest}`, LIMITS.comparedBytes);
  }

  /** The step from the tips to the tree itself comes first: a merge or a squash may not be committed yet. */
  private *changes(): Generator<ContentChange> {
    const { commits, tree } = this.segments;
    const after = readOne(tree, this.source, LIMITS.comparedBytes);
    yield { after };
    for (const before of commits?.inTips(this.source) ?? []) if (!isUnreadable(before)) yield { before, after };
    yield* commits?.changesTo(this.source) ?? [];
  }

  /** None for a blob that could not be read. */
  private digestOf(bytes: Uint8Array | Unreadable): (string | null)[] {
    if (!isUnreadable(bytes)) return [contentDigest(this.path, bytes)];
    return bytes.unreadable === 'missing' ? [null] : [];
  }
}
