import { listSome } from '../../../base/list-some.ts';
import { plural } from '../../../base/visible.ts';
import { runTest } from '../../../behaviour/run-test.ts';
import { INCONCLUSIVE } from '../../../report/test-wording.ts';
import { command, flag, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { err } from '../../terminal.ts';

export const test = command({
  summary: "Run your test of the agent's behaviour, and log on which files it passed or failed",
  operands: '<command..>',
  options: {
    name: { ...text('What to call the test'), default: 'default' },
    strict: flag('Exit 3 if the command exits 0 and the run vouches for nothing'),
  },
  examples: [['mnema test --name evals -- npx promptfoo eval --no-cache', 'Exits as the command does']],
  async run(context, flags, words) {
    const run = await runTest(context.open(), flags.name, words, context.folder);
    if ('notStarted' in run) {
      err.problem('bad', {
        message: `${run.notStarted.failure}; nothing was logged`,
        remedy: 'Check the command after --',
      });
      return run.notStarted.status;
    }
    const { name, outcome, reason, end, files, affected } = run;
    const on = `on ${plural(files, 'tracked file')}, and that is logged`;
    if (reason) {
      err.problem('unsure', {
        message: `test "${name}" vouches for nothing: ${INCONCLUSIVE[reason]}${affected.length > 0 ? ` (${listSome(affected)})` : ''}`,
        remedy: 'See the files: mnema status. Then run the test again',
      });
    } else if (outcome === 'passed') err.say('good', `test "${name}" passed ${on}`);
    else {
      const remedy = 'To find the change that broke it, give the same command to mnema bisect';
      err.problem('bad', { message: `test "${name}" failed with exit ${end.status} ${on}`, remedy });
    }
    return flags.strict && reason && end.status === 0 ? EXIT.unknown : end.status;
  },
});
