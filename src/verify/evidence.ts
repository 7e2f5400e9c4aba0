/**
 * All that the verifier knows beyond a tree's bytes. Git and the machine's home reach it only
 * through these interfaces, and nothing can be written through any of them. A bundle has neither.
 */

import type { Certificate } from '../auth/certificate.ts';
import type { Project } from '../auth/project.ts';
import type { Tree, Unreadable } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { Pin } from '../chain/pin.ts';
import type { ContentChange } from '../memory/combine.ts';
import type { ArchiveMemory } from './archive-tree.ts';
import type { ProjectKeys } from './authority.ts';
import type { WriteStep } from './contents.ts';
import type { Inspection } from './inspect.ts';
import type { LocalPaths } from './test-outcomes.ts';
import type { Knowledge } from './trail.ts';
import type { TrustPin } from './trust.ts';

export interface Evidence {
  /** Ids that a person gave for this run. Each is a project's, or that of one of its rotations. */
  trusted: readonly string[];
  /** The keys of the branch that the tree is to join. Its rotations and revocations are in force here too. */
  base?: ProjectKeys;
  history?: TrailHistory;
  commits?: Commits;
  machine?: Machine;
  /** Set where segments can be parked: in a working folder, and in a commit that is being made. */
  isUncommitted?: (name: string) => boolean;
  /** Called as segments are read. */
  onProgress?: (done: number, total: number) => void;
}

/** A trail file that a tip or one of its ancestors holds. `commit` took it away; without one, a tip still has it. */
export interface PastFile {
  path: string;
  oid: string;
  commit?: string;
}

/** Git's side: the trail files in the ancestry of the commits that the tree succeeds. */
export interface TrailHistory {
  readonly shallow: boolean;
  /** True once git has lacked an object that was asked for. */
  readonly incomplete: boolean;
  files(wanted: (file: PastFile) => boolean): PastFile[];
  /** The wanted files with their text. One that is larger than `limit` is left out. */
  texts(wanted: (file: PastFile) => boolean, limit: number): [PastFile, string][];
  /** The same for the files in archives, but for the archives at these paths. */
  archivedTexts(except: readonly string[], wanted: (file: PastFile) => boolean): [PastFile, string][];
  hasContent(file: PastFile, content: string | Uint8Array): boolean;
  subjectOf(commit: string): string;
}

/** Git's side: the commits that the tree succeeds, called its tips, their ancestors, and the clone's other branches. */
export interface Commits {
  /** The commit that git has prepared and not made yet, as in a merge, a squash or a revert. */
  prepared(): CommitDescription | undefined;
  describe(commit: string): CommitDescription;
  isAncestor(commit: string, of: string): boolean;
  /** A tracked file in each tip. `source` is where its content is, with links resolved. */
  inTips(source: string): (Uint8Array | Unreadable)[];
  /** The file in each stash that changes it. */
  inStashes(source: string): (Uint8Array | Unreadable)[];
  /** The latest changes that the tips and their ancestors made to it, newest first. */
  changesTo(source: string): Iterable<ContentChange>;
  /** The file in each ancestor that holds all these segments while none of its parents does. */
  whereMet(source: string, segments: readonly string[]): (Uint8Array | Unreadable)[];
  /** The trail of each branch, local or remote, that has a segment with one of these roots. */
  branchesWith(roots: readonly string[]): Iterable<Tree>;
  /** Each version of these trail files that any ref, reflog or stash still reaches. */
  everHeld(wanted: (path: string) => boolean): [path: string, bytes: Uint8Array][];
  /** What `answer` gives, or gave before for the same tips. `question` must name all else that it depends on. */
  recall(question: readonly string[], answer: () => string | undefined): string | undefined;
}

export interface CommitDescription {
  message: string;
  isMerge: boolean;
}

/** The home's side: what this machine has pinned and kept. */
export interface Machine {
  folderPin?: TrustPin;
  archives?: ArchiveMemory;
  remotePin(): TrustPin | undefined;
  /** The project whose secret was handed to this run in `MNEMA_SECRET`. */
  givenProject(): string | undefined;
  memoryOf(project: string): ProjectMemory;
}

export interface ProjectMemory {
  /** The HMAC keys that this machine holds. None for a stranger. */
  keys: readonly HmacKey[];
  known(): Knowledge;
  /** The founding key, if this machine has seen it certify anyone. */
  project(): Project | undefined;
  /** What `inspect` gives for each segment. The machine may answer from a cache, or use a second thread. */
  inspect(tree: Tree, names: readonly string[]): Map<string, Inspection>;
  /** A segment as this machine sealed it. */
  ownCopy(name: string): StoredSegment | undefined;
  /** Set if the tree is a working folder. */
  folder?: WorkingFolder;
}

export interface StoredSegment {
  segment: Uint8Array;
  attestation: Uint8Array;
}

/** What a working folder has and a commit has not. */
export interface WorkingFolder {
  pins: Pins;
  journal(): Iterable<JournalBatch>;
  local: LocalRecords;
  git?: FolderInGit;
  localPaths: LocalPaths;
  /** Bytes that this machine kept under a digest. */
  keptContent(path: string, digest: string): Uint8Array | undefined;
  /** Whether the file system keeps the executable bit. */
  keepsModes(): boolean;
}

export interface JournalBatch {
  path: string;
  /** The fingerprint of the HMAC key of its lines. */
  hmac: string;
  bytes: Uint8Array;
}

/** The signatures and logged writes of files that only this working folder has. */
export interface LocalRecords {
  /** Each with what `inspect` gives for it. */
  segments(): { name: string; bytes: Uint8Array; inspection: Inspection }[];
  steps(): WriteStep[];
  /** The certificates that this machine holds or has issued. */
  certificates(): Certificate[];
}

export interface Pins {
  /** Segments that were seen in the folder and on no branch, each with the inode that the folder had then. */
  loose: ReadonlyMap<Pin, string>;
  /** The inode that the folder has now. */
  inode: string;
  ofBranch(branch: string): BranchPin;
}

export interface BranchPin {
  /** The commit at which the branch was last seen. */
  tip: string;
  /** The segments that have been seen on the branch's upstream. */
  pushed: readonly Pin[];
  unpushed: readonly Pin[];
}

export interface FolderInGit {
  /** The names of the segments in HEAD. */
  committed: ReadonlySet<string>;
  locations: SegmentLocations;
  /** Which of these paths git's index holds. */
  indexed(paths: readonly string[]): Set<string>;
}

export interface BranchTip {
  /** A full ref name. */
  branch: string;
  tip: string;
}

/** Where else in a clone git has a segment. */
export interface SegmentLocations {
  /** The full name of the current branch; undefined on a detached HEAD. */
  readonly branch?: string;
  readonly head?: string;
  otherBranches(): BranchTip[];
  otherTipWith(pin: Pin): BranchTip | undefined;
  /** Those that the current branch's upstream has, and those of the `missing` that it once had. */
  pushedAmong(pins: readonly Pin[], missing: ReadonlySet<Pin>): Pin[];
  isStashed(pin: Pin): boolean;
  isOnRemoteBranch(pin: Pin): boolean;
  hasRemote(): boolean;
  hasUpstream(): boolean;
  isOnDefaultBranch(): boolean;
  /** Whether a commit in the reflog of `ref` holds it. */
  wasOn(ref: string, pin: Pin): boolean;
  /** Whether the branch was deleted, and its name given to a new one, since it stood at `pinnedTip`. */
  isCreatedAnew(branch: string, pinnedTip: string): boolean;
  hasObject(content: Uint8Array): boolean;
}
