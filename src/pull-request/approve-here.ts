/** Approves the branch that is checked out, with the files in the working folder. */

import { mendingOf } from '../approve/mend.ts';
import { Review } from '../approve/review.ts';
import { type CheckedTrail, checkCommit, checkFolder } from '../check/check.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import { CommitDraft, moveRef, requireCommitter } from '../git/add-commit.ts';
import { currentBranch, type NamedBranch } from '../git/find-branch.ts';
import { everHadTrail } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';
import { changeIndex, isMidOperation } from '../git/staging.ts';
import { preCommit } from '../git-hooks/pre-commit.ts';
import { identityFor, requireMember } from '../identity/credentials.ts';
import { isDrift } from '../memory/state.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import { type Approval, type Approved, type Mended, mendedBy, requireMendable, withoutSecrets } from './approval.ts';
import { renewedKeyFiles } from './renewed-key.ts';

export class FolderApproval implements Approval {
  readonly inFolder = true;
  readonly branch?: NamedBranch;
  private readonly workspace: Workspace;
  private readonly message?: string;

  constructor(workspace: Workspace, message: string | undefined) {
    this.workspace = workspace;
    this.message = message;
    this.branch = workspace.repository && currentBranch(workspace.repository);
    if (workspace.repository) requireCommitter(workspace.repository);
  }

  mend(): Promise<Mended> {
    const { workspace } = this;
    return whileSealing(workspace, async () => {
      let checked = await checkFolder(workspace, { trailOnly: true });
      const keyFiles = checked.basis ? await this.addRenewedKey(checked.basis) : 0;
      if (keyFiles > 0) checked = await checkFolder(workspace, { trailOnly: true });
      const basis = requireMendable(checked);
      // This also puts the recovered files back.
      const sealer = await sealerFor(workspace, basis);
      const { events } = mendingOf(basis);
      if (events.length > 0) await sealer.authority(events);
      return mendedBy(basis, keyFiles);
    });
  }

  review(): Promise<Review> {
    return Review.open(this.workspace, { message: this.message });
  }

  async commit(message: string): Promise<Approved> {
    const { workspace } = this;
    const made = workspace.repository
      ? await this.commitTrail(workspace.repository, message)
      : { uncommitted: 'no-git' as const };
    const checked = await checkFolder(workspace);
    const head = made.uncommitted === 'git-is-busy' ? undefined : workspace.repository?.state().head;
    const inHead = head === undefined ? undefined : checkCommit(workspace, head);
    return { ...made, checked, driftInHead: inHead?.files.filter(isDrift).map(({ path }) => path) };
  }

  close(): void {
    // Nothing is held open between the steps.
  }

  private async addRenewedKey(basis: CheckedTrail): Promise<number> {
    const { workspace } = this;
    if (basis.trust.finding) return 0;
    const identity = await identityFor(workspace, basis.store, basis.trail);
    requireMember(identity, 'approve');
    const absent = renewedKeyFiles(basis.trail, identity).filter(([path]) => !existsInFolder(workspace.root, path));
    for (const [path, text] of absent) writeInFolder(workspace.root, path, text);
    return absent.length;
  }

  /** The trail files are chosen as the pre-commit hook would for a commit that changes nothing else. What is staged stays staged. */
  private async commitTrail(repository: Repository, message: string): Promise<Omit<Approved, 'checked'>> {
    const { head } = repository.state();
    if (!head || !everHadTrail(repository, head)) return { uncommitted: 'no-trail-in-head' };
    if (isMidOperation(repository)) return { uncommitted: 'git-is-busy' };
    const draft = new CommitDraft(repository, head);
    try {
      const { outcome } = await preCommit(this.workspace, draft.indexFile);
      if (!('add' in outcome)) return { uncommitted: 'refused' };
      const commit = draft.finish(withoutSecrets(message, await settingsInForce(this.workspace)));
      if (!commit) return {};
      changeIndex(repository, undefined, outcome);
      moveRef(repository, 'HEAD', commit, head);
      return { commit, onBranch: this.branch?.name };
    } finally {
      draft.discard();
    }
  }
}
