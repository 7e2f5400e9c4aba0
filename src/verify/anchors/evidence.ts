/** What the anchors witness is told. Providers, git and the home reach it only through these. */

import * as v from 'valibot';
import type { Tree } from '../../base/tree.ts';
import type { Finding } from '../../findings/finding.ts';
import type { ProviderConfig } from '../../memory/providers.ts';
import type { SegmentLocations } from '../evidence.ts';
import type { KnownProvider } from './known-providers.ts';
import type { ReceiptFiles } from './receipts.ts';
import { AnchorStatement } from './statement.ts';

export interface Anchor {
  /** A commit on a witness, or the id of a statement that has a receipt. */
  id: string;
  statement: AnchorStatement;
  /**
   * Every anchor can show that heads are missing. Only a `verified` one vouches for those that are
   * here: a `pending` one waits for its proof, and an `unverified` one could not be checked.
   */
  standing: 'verified' | 'pending' | 'unverified';
  /** Set if it is verified. */
  at?: string;
}

export type Reach = 'online' | 'offline';

export interface Reading {
  anchors: Anchor[];
  findings: Finding[];
  /** This is all that a witness holds, so an anchor that is not among them was taken away. */
  complete?: boolean;
}

/** An anchor that this machine has seen. */
export const PinnedAnchor = v.object({ id: v.string(), statement: AnchorStatement });

export type PinnedAnchor = v.InferOutput<typeof PinnedAnchor>;

/** A provider or a remote could not be reached, or answered wrongly. */
export interface Outage {
  outage: string;
}

export interface AnchorEvidence {
  /** `offline` checks only the receipts in the trail and the times that they prove, and is no witness. */
  reach: Reach;
  known: readonly KnownProvider[];
  /** The witnesses that the verifier knows of from outside the trail. */
  named: readonly ProviderConfig[];
  /** As they were before any provider was asked, so that a stamp made meanwhile does not read as lost. */
  pins: readonly PinnedAnchor[];
  /** The subjects of accepted findings that a person on this machine has confirmed. */
  confirmed: readonly string[];
  tree: Tree;
  receipts(): ReceiptFiles[];
  read(provider: KnownProvider): Promise<Reading | Outage>;
  /** Whether the working folder has gained the segment since the trail was read. Always false for a commit. */
  hasGained(head: string): boolean;
  git?: AnchorsInGit;
}

export interface AnchorsInGit {
  branches: BranchFacts;
  locations: SegmentLocations;
  /** The commit that is verified, if not the working folder. */
  commit?: string;
  askRemote(wanted: readonly string[]): Promise<Tips | Outage>;
}

/** A set of branches, each with the commit at its tip. */
export interface Tips {
  tips: Map<string, string>;
  defaultName?: string;
}

/** What its reflog says of a local branch. */
export interface BranchPast {
  /** Names it by how it began in this clone, which a rename keeps and a new branch does not share. */
  birth: string;
  /** Newest first. */
  formerNames: string[];
  /** The repository's first commit was made on it. */
  isFirst: boolean;
  isBegunHere: boolean;
}

/** The branches of a clone and of its remote, without `refs/heads/`. `git/branches.ts` describes each member. */
export interface BranchFacts {
  readonly current?: string;
  readonly remote?: string;
  local(): Map<string, string>;
  tracked(): Map<string, string>;
  names(): string[];
  defaultName(): string | undefined;
  remoteId(): string | undefined;
  remoteIds(): (string | undefined)[];
  past(name: string | undefined): BranchPast | undefined;
  ownBirth(name: string): string | undefined;
  holds(commit: string | undefined, names: readonly string[]): boolean;
  trailId(commit: string | undefined): string;
}
