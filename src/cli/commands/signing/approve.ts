import type { SignedFile } from '../../../approve/record.ts';
import type { Review } from '../../../approve/review.ts';
import { toStage } from '../../../approve/to-commit.ts';
import { MnemaError } from '../../../base/errors.ts';
import { POLICY } from '../../../base/layout.ts';
import { listSome } from '../../../base/list-some.ts';
import { plural } from '../../../base/visible.ts';
import { isDrift, needsAttention } from '../../../memory/state.ts';
import { type Approval, type Approved, commitMessage, type Mended } from '../../../pull-request/approval.ts';
import { howToPush, openApproval, pushApproved } from '../../../pull-request/approve.ts';
import { describeFile } from '../../../report/file-wording.ts';
import { toReport } from '../../../report/report.ts';
import { stateOf } from '../../../report/summary.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, text, trust } from '../../command.ts';
import { EXIT, exitFor } from '../../exit.ts';
import { isInteractive, loadViews } from '../../load-views.ts';
import { printFindings, printReport, printTrust, printVerdict } from '../../print/report.ts';
import { printReviewItems } from '../../print/review.ts';
import { err, out } from '../../terminal.ts';
import { bringTrailIntoCheckout, printWhatToCommit } from './record.ts';
import { printRestored } from './restore.ts';

const UNCOMMITTED: Record<NonNullable<Approved['uncommitted']>, string | undefined> = {
  'no-git': undefined,
  'no-trail-in-head': 'nothing was committed: the trail has no first commit yet',
  'git-is-busy': 'nothing was committed: finish the merge, pick or revert, and take .mnema along',
  refused: 'nothing was committed: the signatures fit your files, and not the last commit',
};

function printMended({ putBack, picked, keyFiles }: Mended): void {
  if (putBack > 0) out.say('good', `put back ${plural(putBack, 'trail file')} that git had taken away`);
  if (picked > 0)
    out.say('good', 'acknowledged the cherry-pick: this branch no longer needs the one that it came from');
  if (keyFiles > 0) out.say('good', 'added your renewed key, so that what you signed here counts again');
}

/** With nobody to choose, only what stands in the way of green is signed. */
async function signDrift(review: Review): Promise<void> {
  const items = review.items.filter(isDrift);
  printReviewItems(out, items);
  const barOf = ({ barred, skill }: (typeof items)[number]): string | undefined =>
    barred.sign ?? (skill?.fails ? `${skill.text}. To sign it all the same, leave out --yes` : undefined);
  for (const item of items) if (barOf(item)) err.say('bad', `${item.path} is not signed: ${barOf(item)}`);
  if (!(await review.sign(items.filter((item) => !barOf(item)))))
    throw new MnemaError('busy', 'a file changed while it was being signed', 'Run this again');
}

/** Returns what was signed, or undefined if the person quit. */
async function choose(workspace: Workspace, approval: Approval, yes: boolean): Promise<SignedFile[] | undefined> {
  const review = await approval.review();
  if (review.items.length === 0) return [];
  try {
    if (yes) await signDrift(review);
    else await (await loadViews()).showReview(review);
  } finally {
    printRestored(review.outcome, workspace.root);
  }
  const { signed } = review.outcome;
  if (!review.concluded) return undefined;
  // A new policy can track more files, which have not been shown yet.
  return signed.some(({ path }) => path === POLICY)
    ? [...signed, ...((await choose(workspace, approval, yes)) ?? [])]
    : signed;
}

function printCommitted({ branch }: Approval, { commit, onBranch, uncommitted }: Approved): void {
  const why = uncommitted && UNCOMMITTED[uncommitted];
  if (why) out.say('warn', why);
  if (commit) out.say('good', `committed ${commit.slice(0, 7)} ${onBranch ? 'on' : 'for'} ${branch?.name ?? 'HEAD'}`);
  else if (!uncommitted) out.say('note', 'there was nothing to commit');
}

/** Returns the exit code. The branch is not green while its last commit has drift, whatever the folder holds. */
function printResult(
  workspace: Workspace,
  { checked, uncommitted, driftInHead = [] }: Approved,
  signed: readonly SignedFile[],
): number {
  const report = toReport(checked);
  if (!checked.basis?.folder) {
    // The usual remedies for a file would act on the branch that is checked out.
    for (const file of report.files.filter(needsAttention))
      out.say('bad', `${describeFile(file)?.message} [${stateOf(file)}]`);
    printFindings(out, report);
    printVerdict(report);
    printTrust(report);
    return exitFor(report.verdict, true);
  }
  printReport(report, { remedies: new Remedies(workspace) });
  const mendedHere = report.verdict === 'intact' ? driftInHead : [];
  if (mendedHere.length > 0) out.say('warn', `the last commit still has ${listSome(mendedHere)} unsigned`);
  const waiting = [...signed, ...mendedHere.map((path) => ({ path, local: false }))];
  if (uncommitted || mendedHere.length > 0 || (toStage(workspace, waiting)?.length ?? 0) > 1)
    printWhatToCommit(workspace, waiting);
  return mendedHere.length > 0 ? EXIT.drift : exitFor(report.verdict, true);
}

export const approve = command({
  summary: 'Take a branch to green: read its unsigned changes, sign them, and commit that',
  operands: '[branch]',
  options: {
    push: flag('Send the commit to the remote'),
    yes: { ...flag('Sign every change that fails the check, without asking'), alias: 'y' },
    remote: text('The remote, or the address of the fork, that has the branch'),
    message: { ...text('Why; it goes into the trail and the commit'), alias: 'm' },
    trust,
  },
  examples: [
    ['mnema approve', 'After a merge, a revert or a cherry-pick on this branch'],
    ['mnema approve origin/fix-typo --push', "Approve someone's branch without checking it out"],
    ['mnema approve fix-typo --remote <address of the fork> --push', 'The same for a pull request from a fork'],
  ],
  async run(context, { push = false, yes = false, remote, message }, [branch]) {
    const workspace = context.open();
    if (!yes && !isInteractive()) {
      const remedy = 'Run it in one, to read the changes first. To sign them unread, add --yes';
      throw new MnemaError('usage', 'approve needs a terminal', remedy);
    }
    const approval = openApproval(workspace, { branch, remote, push, message, attended: !yes });
    try {
      if (approval.inFolder) bringTrailIntoCheckout(workspace);
      const mended = await approval.mend();
      const signed = await choose(workspace, approval, yes);
      if (!signed) {
        out.say('note', 'no file was signed, and nothing was committed');
        return EXIT.failed;
      }
      printMended(mended);
      const approved = await approval.commit(commitMessage(signed, message), push);
      printCommitted(approval, approved);
      const exit = printResult(workspace, approved, signed);
      const next = howToPush(approval.branch, approved);
      if (push && pushApproved(workspace, approval.branch, approved))
        out.say('good', `pushed ${approval.branch?.name}`);
      else if (next) out.line(new Remedies(workspace).commands(`Next: ${next}`));
      return exit;
    } finally {
      approval.close();
    }
  },
});
