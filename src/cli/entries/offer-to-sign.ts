import { MnemaError } from '../../base/errors.ts';
import { plural } from '../../base/visible.ts';
import type { Objections } from '../../git-hooks/added-drift.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { confirm, hasTerminal } from '../confirm.ts';
import { err } from '../terminal.ts';

/** Agent hosts set these for the commands that they run. A terminal that an agent drives is no person's. */
const AGENT_MARKS = [
  'CLAUDECODE',
  'CLAUDE_CODE_SESSION_ID',
  'CODEX_THREAD_ID',
  'COPILOT_CLI',
  'CURSOR_AGENT',
  'GEMINI_CLI',
  'OPENCODE',
];

/**
 * Shows a member the unsigned changes that stop their commit, and signs them on a yes. It offers
 * nothing unless every file is staged as it is in the folder, so that what is shown is what is committed.
 */
export async function offerToSign(workspace: Workspace, { findings, drift }: Objections): Promise<boolean> {
  if (findings.length > 0 || !hasTerminal() || AGENT_MARKS.some((name) => workspace.env[name])) return false;
  const [{ Review }, { printReviewItems }] = await Promise.all([
    import('../../approve/review.ts'),
    import('../print/review.ts'),
  ]);
  try {
    const review = await Review.open(workspace, { paths: drift.map(({ path }) => path) });
    const staged = new Map(drift.map(({ path, version }) => [path, version]));
    const items = review.items.filter(({ path, diff, barred }) => staged.get(path) === diff.after && !barred.sign);
    if (!review.byMember || items.length < drift.length) return false;
    err.say('warn', `this commit has ${plural(items.length, 'change')} to agent files that nobody has signed`);
    printReviewItems(err, items);
    if (!(await confirm(`\nSign ${items.length === 1 ? 'it' : 'them'} and commit?`)) || !(await review.sign(items)))
      return false;
    err.say('good', `signed ${plural(review.outcome.signed.length, 'file')}`);
    return true;
  } catch (error) {
    // Someone who cannot sign gets the usual refusal.
    if (error instanceof MnemaError) return false;
    throw error;
  }
}
