import { EventLog } from '../../../query/event-log.ts';
import { matches } from '../../../query/filter.ts';
import { RAPID_MINUTES, skillStats as tally } from '../../../query/skill-churn.ts';
import { skillChanges } from '../../../query/skills.ts';
import { toSecond } from '../../../report/event-wording.ts';
import { command, json, trust } from '../../command.ts';
import { eventOptions, filterFrom, period, periodFrom } from '../../event-options.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { out } from '../../terminal.ts';

const { actor, agent, session } = eventOptions;

export const skillStats = command({
  summary: 'Show how often each skill was created, patched and deleted, most churned first',
  operands: '[folder]',
  options: { actor, agent, session, ...period, trust, json },
  examples: [['mnema skill-stats --since 7d', 'Find the skills that an agent keeps rewriting']],
  async run(context, flags, [folder]) {
    const log = await EventLog.open(context.open(folder));
    const filter = { ...(await filterFrom(context, log, flags)), ...periodFrom(flags) };
    const skills = tally(skillChanges(log, (event) => matches(filter, event)));
    if (flags.json) out.json({ skills });
    else if (skills.length === 0) out.say('note', 'no event changes anything under a skills/ folder');
    else {
      const rows = skills.map(({ path, creations, patches, deletions, churn, rapid, last }) =>
        [path, creations, patches, deletions, churn.toFixed(1), rapid, toSecond(last)].map(String),
      );
      out.table([['skill', 'creations', 'patches', 'deletions', 'churn', 'rapid', 'last change'], ...rows]);
      out.say(
        'note',
        `churn: patches per creation. rapid: patches within ${RAPID_MINUTES} minutes of the change before`,
      );
    }
    return printTrailProblems(log.findings);
  },
});
