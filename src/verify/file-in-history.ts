/** What git, the home or a bundle holds of one tracked file, in the form that its rules ask for. */

import { isSettings, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import type { Unreadable } from '../base/tree.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import type { ContentChange } from '../memory/combine.ts';
import { Combiner } from '../memory/combine.ts';
import type { FilePast } from '../memory/judge-version.ts';
import type { RunTip } from '../memory/runs.ts';
import { contentDigest } from '../memory/version.ts';
import type { FolderInGit } from './evidence.ts';
import type { JudgedSegments } from './judge-segments.ts';

/** In a bundle, the folder that holds the versions that files were merged from, each named by its digest. */
export const BUNDLED_VERSIONS = `${TRAIL}/versions`;

/** Nothing is read until a rule asks, and no rule asks about a file with one live signature and no writes. */
export class FileInHistory implements FilePast {
  private readonly segments: JudgedSegments;
  private readonly path: string;
  private readonly source: string;
  private combiner?: Combiner;

  constructor(segments: JudgedSegments, path: string, source: string) {
    this.segments = segments;
    this.path = path;
    this.source = source;
  }

  get mergedFrom(): ReadonlyMap<string, Uint8Array> | undefined {
    return this.combiner?.used;
  }

  /** Two policies or configs can merge cleanly into one that nobody meant, so those always need a signature. */
  combine(sides: readonly RunTip[]): string | undefined {
    if (isSettings(this.path)) return undefined;
    this.combiner ??= new Combiner(this.path, { kept: (digest) => this.kept(digest), changes: () => this.changes() });
    return this.combiner.combine(sides);
  }

  whereMet(roots: readonly string[]): (string | null)[] {
    const names = roots.flatMap((root) => this.nameOf(root) ?? []);
    return this.segments.commits?.whereMet(this.source, names).flatMap((bytes) => this.digestOf(bytes)) ?? [];
  }

  get uncommitted(): FilePast['uncommitted'] {
    const { commits, folder } = this.segments;
    const git = folder?.git;
    if (!git || !commits) return undefined;
    return {
      isCommitted: (root) => this.isCommitted(root, git),
      inHead: () =>
        git.locations.head ? commits.inTips(this.source).flatMap((it) => this.digestOf(it))[0] : undefined,
      inStashes: () => commits.inStashes(this.source).flatMap((bytes) => this.digestOf(bytes)),
    };
  }

  /** What a revert took away was committed once, and stays so. */
  private isCommitted(root: string, { committed }: FolderInGit): boolean {
    const name = this.nameOf(root) ?? '';
    return (
      committed.has(name) || this.segments.recovered.segments.some((it) => it.name === name && it.cause === 'reverted')
    );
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
