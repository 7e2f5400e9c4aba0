import type { LaunchCheck } from '../../../hosts/guard/launch.ts';
import { checkLaunch } from '../../../hosts/guard/launch.ts';
import { runCommand } from '../../../hosts/run-command.ts';
import { command } from '../../command.ts';
import { Context } from '../../context.ts';
import { EXIT } from '../../exit.ts';
import { isInteractive } from '../../load-views.ts';
import { clearProgress, err } from '../../terminal.ts';

export const run = command({
  summary: 'Start a command only if all that an agent would load here is approved',
  operands: '<command..>',
  examples: [['mnema run -- claude', 'Check first, so that not even a planted hook or MCP server starts']],
  async run({ folder, options }, _, words) {
    const check = async (): Promise<LaunchCheck> => {
      const checked = await checkLaunch(words[0] ?? '', folder, options);
      if (checked.text) err.write(`${checked.text}\n`);
      return checked;
    };
    let checked = await check();
    if (checked.reviewable.length > 0 && isInteractive() && (await wantsReview())) {
      const { review } = await import('../signing/review.ts');
      for (const root of checked.reviewable)
        await review.run(new Context({ folder: root, actor: options.actor }), {}, []);
      checked = await check();
    }
    if (checked.refusal) return EXIT[checked.refusal];

    clearProgress();
    const { status, signal, failure } = await runCommand(words, { cwd: folder });
    if (failure) err.problem('bad', { message: failure, remedy: 'Check its name and your PATH' });
    // The caller sees the command's end as it was. Node takes these two signals for itself.
    if (signal && signal !== 'SIGPIPE' && signal !== 'SIGUSR1') process.kill(process.pid, signal);
    return status;
  },
});

async function wantsReview(): Promise<boolean> {
  const lines = (await import('node:readline/promises')).createInterface({
    input: process.stdin,
    output: process.stderr,
  });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('no')));
  const answer = await Promise.race([lines.question('Review these changes now? [Y/n] ').catch(() => 'no'), closed]);
  lines.close();
  return /^(y|yes)?$/i.test(answer.trim());
}
