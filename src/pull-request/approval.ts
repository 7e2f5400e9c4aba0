/** What `approve` does to a branch, in steps, so that a person can choose between them. */

import { mendingOf } from '../approve/mend.ts';
import type { Review } from '../approve/review.ts';
import { plural } from '../base/visible.ts';
import type { Checked, CheckedTrail } from '../check/check.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import type { NamedBranch } from '../git/find-branch.ts';
import { refusal } from '../report/refusal.ts';
import type { Settings } from '../verify/signed.ts';
import { Redactor } from '../write/redact.ts';

/** What an approval does before any file is signed. */
export interface Mended {
  /** Trail files that a revert or a reset took away. */
  putBack: number;
  /** Cherry-picked segments whose missing parents are acknowledged. */
  picked: number;
  /** Key files that earlier segments of this machine need since a rotation. */
  keyFiles: number;
}

export interface Approved {
  /** Undefined if there was nothing to commit, or `uncommitted` says why it could not be. */
  commit?: string;
  uncommitted?: 'no-git' | 'no-trail-in-head' | 'git-is-busy' | 'refused';
  /** The local branch that has the commit. */
  onBranch?: string;
  /** Where the working folder was approved: the files that are drift in its last commit all the same. */
  driftInHead?: string[];
  /** The verification of the result: the working folder, or the other branch's new tip. */
  checked: Checked;
}

export interface Approval {
  /** Undefined on a detached HEAD, and with no git. */
  readonly branch?: NamedBranch;
  /** Whether the files are the working folder's, as opposed to another branch's. */
  readonly inFolder: boolean;
  /** Puts back and acknowledges what honest git took away. It refuses, and writes nothing, on any other finding. */
  mend(): Promise<Mended>;
  review(): Promise<Review>;
  /** Makes one commit that holds only trail files. */
  commit(message: string, push: boolean): Promise<Approved>;
  close(): void;
}

/** The trail, unless a finding remains that an approval does not mend. */
export function requireMendable({ basis, findings }: Checked): CheckedTrail {
  const remaining = findings.filter(leavesFilesInDoubt);
  if (!basis || remaining.length > 0) throw refusal(basis ? remaining : findings);
  return basis;
}

export function mendedBy(basis: CheckedTrail, keyFiles: number): Mended {
  return { putBack: mendingOf(basis).files.size, picked: basis.trail.waiting.size, keyFiles };
}

const MOST_LISTED = 20;

export function commitMessage(signed: readonly { path: string }[], why: string | undefined): string {
  const subject = signed.length > 0 ? `Approve ${plural(signed.length, 'agent file')}` : 'Mend the mnema trail';
  const listed = signed.slice(0, MOST_LISTED).map(({ path }) => `- ${JSON.stringify(path).slice(1, -1)}\n`);
  return [`${why?.trim() || subject}\n`, listed.join('')].filter(Boolean).join('\n');
}

/** A commit's message goes into the repository as the trail's events do, so it loses the same secrets. */
export function withoutSecrets(message: string, { config }: Settings): string {
  return new Redactor(config.redact).redact(message);
}
