import { resolve } from 'node:path';
import { MnemaError, systemCode } from '../../base/errors.ts';
import { TRAIL } from '../../base/layout.ts';
import { plural } from '../../base/visible.ts';
import { type CommitCheck, preCommit } from '../../git-hooks/pre-commit.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { err } from '../terminal.ts';

/** A commit that simply takes what was logged is passed in silence. */
export async function mayCommit(workspaces: readonly Workspace[]): Promise<boolean> {
  const indexFile = process.env.GIT_INDEX_FILE && resolve(process.env.GIT_INDEX_FILE);
  let passed = true;
  for (const workspace of workspaces) {
    await logRunningCommand(workspace);
    let check = await preCommit(workspace, indexFile);
    if (
      'drift' in check.outcome &&
      (await (await import('./offer-to-sign.ts')).offerToSign(workspace, check.outcome))
    ) {
      printNotes(check, '');
      check = await preCommit(workspace, indexFile);
    }
    const { outcome, mendedByAdding } = check;
    printNotes(check, workspace.repository?.prefix ?? '');
    if ('add' in outcome) {
      if (outcome.waitingFor.length > 0)
        (await import('../print/objections.ts')).printCaseRenames(workspace, outcome.waitingFor);
      continue;
    }
    passed = false;
    const { printObjections, remediesInHook } = await import('../print/objections.ts');
    const remedies = remediesInHook(workspace);
    printObjections(workspace, outcome, mendedByAdding);
    err.line(
      outcome.findings.length > 0
        ? `mnema refuses this commit: its trail would not verify. Once it is mended here, stage that: ${remedies.commands(`git add -A ${remedies.path(TRAIL)}`)}`
        : 'mnema refuses this commit: it would add drift, a change that nobody has signed.',
    );
  }
  return passed;
}

/** An agent may write a file and commit it in one command, before the hook that would log the write has run. */
async function logRunningCommand(workspace: Workspace): Promise<void> {
  const session = workspace.env.CLAUDE_CODE_SESSION_ID;
  try {
    if (session) await (await import('../../observe/tool-calls.ts')).catchUp(workspace, session);
  } catch (error) {
    // The check that follows says what is wrong with the trail, and refuses what was not logged.
    if (!(error instanceof MnemaError) && !systemCode(error)) throw error;
  }
}

function printNotes({ outcome, unsealed, restored, logged }: CommitCheck, prefix: string): void {
  if (unsealed)
    err.problem('warn', { message: `mnema: events stay pending: ${unsealed.message}`, remedy: unsealed.remedy });
  if (restored.length > 0) {
    const what = `${plural(restored.length, 'trail file')} that this branch's history holds`;
    const record = logged ? 'The repair is logged' : 'This machine cannot log the repair';
    err.say('note', `mnema put back ${what}. ${record}`);
  }
  if ('add' in outcome && outcome.heldBack.length > 0) {
    const [first, ...more] = outcome.waitingFor;
    const files = `${prefix}${first?.path}${more.length > 0 ? ` and ${plural(more.length, 'more file')}` : ''}`;
    const commit = first ? `the commit that has ${files}` : 'the next commit, since a rebase would drop this merge';
    err.say('note', `mnema keeps ${plural(outcome.heldBack.length, 'trail file')} for ${commit}`);
  }
}
