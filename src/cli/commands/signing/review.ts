import { Review } from '../../../approve/review.ts';
import { MnemaError } from '../../../base/errors.ts';
import { command, text } from '../../command.ts';
import { isInteractive, loadViews } from '../../load-views.ts';
import { out } from '../../terminal.ts';
import { bringTrailIntoCheckout, printWhatToCommit } from './record.ts';
import { exitAfter, printRestored } from './restore.ts';

export const review = command({
  summary: 'Look at each changed file, and sign, restore or skip it',
  operands: '[paths..]',
  options: { message: { ...text('Why; it goes into the trail'), alias: 'm' } },
  examples: [['mnema review', 'Go through the suspect and unreviewed files, critical ones first']],
  async run(context, flags, operands) {
    const { workspace, paths } = context.openWithPaths(operands);
    if (!isInteractive())
      throw new MnemaError(
        'usage',
        'review needs a terminal',
        'Without one, use mnema diff, mnema record and mnema restore',
      );
    bringTrailIntoCheckout(workspace);
    const opened = await Review.open(workspace, { paths, message: flags.message });
    if (opened.items.length === 0) {
      out.say('good', 'nothing to review: no tracked file has changed');
      return undefined;
    }
    const { outcome } = opened;
    try {
      await (await loadViews()).showReview(opened);
    } finally {
      printRestored(outcome, workspace.root);
    }
    printWhatToCommit(workspace, outcome.signed);
    if (outcome.restored.length + outcome.signed.length === 0) out.say('note', 'nothing was signed or restored');
    return exitAfter(outcome);
  },
});
