import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { EventLog } from '../../../query/event-log.ts';
import { query, searchPattern } from '../../../query/query.ts';
import type { FoundEvent } from '../../../query/search.ts';
import { command, flag, text } from '../../command.ts';
import { countFrom, eventOptions, filterFrom, formatFrom, period, periodFrom } from '../../event-options.ts';
import { printDoubts } from '../../print/doubts.ts';
import { EVENT_FORMATS, printEvents } from '../../print/events.ts';
import { err, out } from '../../terminal.ts';

const USUAL_LIMIT = 50;

export const log = command({
  summary: 'List events, newest first',
  operands: '[path]',
  options: {
    ...eventOptions,
    ...period,
    grep: text('Only events with this text in a changed line or a payload, in any case'),
    regex: { ...flag('Take --grep as a regular expression'), implies: 'grep' },
    orphans: flag('Only intents that have no result'),
    limit: { ...text(`How many to print; 0 prints all (default: ${USUAL_LIMIT})`), alias: 'n' },
  },
  examples: [
    ['mnema log --grep bud', 'Find the write that added or removed a word'],
    ['mnema log --agent claude-code --since 2d', 'See what one agent did in the last two days'],
    ['mnema log --limit 0 --format csv', 'Export every event'],
  ],
  async run(context, flags, [operand]) {
    const [folder, path] = operand !== undefined && context.isTrail(operand) ? [operand] : [undefined, operand];
    if (path !== undefined && flags.path !== undefined)
      throw new MnemaError('usage', 'the path is named twice', 'Leave out --path');
    const workspace = context.open(folder);
    const format = formatFrom(flags);
    const limit = countFrom('limit', flags.limit, USUAL_LIMIT) || Number.POSITIVE_INFINITY;
    const question = {
      ...filterFrom(context, workspace, { ...flags, path: flags.path ?? path }),
      ...periodFrom(flags),
      grep: flags.grep === undefined ? undefined : searchPattern(flags.grep, flags.regex),
      orphans: flags.orphans,
    };
    const eventLog = await EventLog.open(workspace);
    const answer = await query(eventLog, question);

    let found = 0;
    function* limited(): Generator<FoundEvent> {
      for (const event of answer.events) {
        if (++found > limit) return;
        yield event;
      }
    }
    out.write(format.heading);
    if (await printEvents(limited(), format)) {
      if (found > limit) err.say('note', `cut at the newest ${plural(limit, 'event')}. See all: --limit 0`);
      if (found === 0 && format === EVENT_FORMATS.text) err.say('note', 'no event matches');
      if (answer.unsearched() > 0)
        err.say(
          'unsure',
          `${plural(answer.unsearched(), 'event')} not searched: the content is not here, or is not text`,
        );
    }
    return printDoubts(eventLog.findings);
  },
});
