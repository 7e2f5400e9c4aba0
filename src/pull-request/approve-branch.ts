/** Approves a branch that is not checked out. Its files are read from git's objects, and never written to a disk where an agent could load them. */
import { mendingOf } from '../approve/mend.ts';
import { chooseSignatures, signEvents } from '../approve/record.ts';
import { Review } from '../approve/review.ts';
import { MnemaError } from '../base/errors.ts';
import { type Checked, checkCommit } from '../check/check.ts';
import { CommitDraft, moveRef, requireCommitter } from '../git/add-commit.ts';
import { type NamedBranch, tipOf } from '../git/find-branch.ts';
import type { Repository } from '../git/repository.ts';
import { requireMember } from '../identity/credentials.ts';
import { openReader } from '../query/trail-reader.ts';
import { requireRepository } from '../workspace/clone.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import { type Approval, type Approved, type Mended, mendedBy, requireMendable, withoutSecrets } from './approval.ts';
import { renewedKeyFiles } from './renewed-key.ts';

export class BranchApproval implements Approval {
  readonly inFolder = false;
  readonly branch: NamedBranch;
  private readonly workspace: Workspace;
  private readonly repository: Repository;
  private readonly message?: string;
  private readonly draft: CommitDraft;

  constructor(workspace: Workspace, branch: NamedBranch, message: string | undefined) {
    this.workspace = workspace;
    this.repository = requireRepository(workspace);
    this.branch = branch;
    this.message = message;
    requireCommitter(this.repository);
    this.draft = new CommitDraft(this.repository, branch.tip);
  }

  mend(): Promise<Mended> {
    const { workspace, draft } = this;
    return whileSealing(workspace, async () => {
      let checked = await this.check();
      const { identity } = await sealerFor(workspace, checked.basis ?? requireMendable(checked));
      requireMember(identity, 'approve');
      const keyFiles = checked.basis ? renewedKeyFiles(checked.basis.trail, identity) : [];
      draft.add(keyFiles);
      if (keyFiles.length > 0) checked = await this.check();
      const basis = requireMendable(checked);
      const { files, events } = mendingOf(basis);
      draft.add([...files]);
      if (events.length > 0) draft.add((await (await sealerFor(workspace, basis)).apart(events, basis.tree)).files);
      return mendedBy(basis, keyFiles.length);
    });
  }

  async review(): Promise<Review> {
    const { workspace, draft, message } = this;
    const reader = await openReader(workspace, {}, await this.check());
    const basis = requireMendable(reader);
    const sealer = await sealerFor(workspace, basis);
    return Review.of({
      openReader: async () => ({ reader, identity: sealer.identity }),
      noRestoring: 'an approval changes no file of another branch: skip it, and ask its author',
      carryOut: async (_, __, exactly) => {
        const { signatures, ...recorded } = await chooseSignatures(workspace, basis, sealer.identity, {
          exactly,
          message,
        });
        await whileSealing(workspace, async () => {
          for (const events of signEvents(signatures.shared)) draft.add((await sealer.apart(events, basis.tree)).files);
        });
        return { ...recorded, sealed: [], restored: [] };
      },
    });
  }

  async commit(message: string, push: boolean): Promise<Approved> {
    const { settings } = requireMendable(await this.check());
    const commit = this.draft.finish(withoutSecrets(message, settings));
    const checked = await this.check(commit ?? this.branch.tip);
    requireMendable(checked);
    return { commit, checked, onBranch: commit && this.keep(commit, push) };
  }

  close(): void {
    this.draft.discard();
  }

  /**
   * Puts the commit on a local branch, and returns its name. A remote's branch gets a new local one if the
   * commit is not pushed at once. A local branch that merely has the same name is never moved.
   */
  private keep(commit: string, push: boolean): string | undefined {
    const { name, tip, isLocal } = this.branch;
    const ref = `refs/heads/${name}`;
    if (!isLocal && (push || tipOf(this.repository, ref))) return undefined;
    moveRef(this.repository, ref, commit, isLocal ? tip : undefined);
    return name;
  }

  private async check(commit: string = this.draft.preview()): Promise<Checked> {
    const checked = await withFolderLock(this.workspace, () => checkCommit(this.workspace, commit));
    if (checked) return checked;
    throw new MnemaError(
      'no-trail',
      `there is no trail on ${this.branch.name}`,
      'Merge the default branch into it first',
    );
  }
}
