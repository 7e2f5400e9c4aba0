import { type Finding, findingId } from '../../../findings/finding.ts';
import { EventLog } from '../../../query/event-log.ts';
import { follow, type Update } from '../../../query/tail.ts';
import { findingReport } from '../../../report/report.ts';
import { findingTone } from '../../../report/summary.ts';
import { command, text } from '../../command.ts';
import { countFrom, eventOptions, filterFrom, formatFrom } from '../../event-options.ts';
import { isInteractive, loadViews } from '../../load-views.ts';
import { EVENT_FORMATS, printEvents } from '../../print/events.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { out } from '../../terminal.ts';

const USUAL_LIMIT = 10;

export const tail = command({
  summary: 'Follow events as they come, from every process',
  operands: '[folder]',
  options: {
    ...eventOptions,
    limit: { ...text(`How many earlier events to start with (default: ${USUAL_LIMIT})`), alias: 'n' },
  },
  examples: [
    ['mnema tail', 'Watch what the agents write'],
    ['mnema tail --kind write -n 0 --json', 'Hand each new write to another program'],
  ],
  async run(context, flags, [folder]) {
    const workspace = context.open(folder);
    const format = formatFrom(flags);
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
    const updates = follow(workspace, {
      filter: await filterFrom(context, await EventLog.open(workspace), flags),
      last: countFrom('limit', flags.limit, USUAL_LIMIT),
      signal: stop.signal,
    });
    let standing: Finding[] = [];
    const newIn = ({ findings }: Update): Finding[] => {
      const told = new Set(standing.map(findingId));
      standing = findings;
      return findings.filter((finding) => !told.has(findingId(finding)));
    };

    if (format === EVENT_FORMATS.text && isInteractive()) {
      const print = (update: Update): string =>
        update.events.map(format.line).join('') +
        newIn(update)
          .map((finding) => out.marked(findingTone(finding), findingReport(finding).message))
          .join('');
      await (await loadViews()).showTail({ updates, print }).finally(() => stop.abort());
    } else {
      out.write(format.heading);
      for await (const update of updates) {
        printTrailProblems(newIn(update));
        if (!(await printEvents(update.events, format))) break;
      }
    }
    return printTrailProblems(standing);
  },
});
