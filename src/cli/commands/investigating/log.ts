import { resolve } from 'node:path';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { SOURCE_KINDS, type SourceKind } from '../../../chain/write-details.ts';
import { Cursor } from '../../../query/cursor.ts';
import { EventLog } from '../../../query/event-log.ts';
import { type Query, query, searchPattern } from '../../../query/query.ts';
import type { FoundEvent } from '../../../query/search.ts';
import { command, flag, text } from '../../command.ts';
import { countFrom, eventOptions, filterFrom, formatFrom, period, periodFrom } from '../../event-options.ts';
import { EVENT_FORMATS, printEvents } from '../../print/events.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { err, out } from '../../terminal.ts';

const USUAL_LIMIT = 50;

function sourceKinds(lists: readonly string[]): SourceKind[] {
  return lists
    .flatMap((list) => list.split(','))
    .map((given) => {
      const kind = SOURCE_KINDS.find((it) => it === given.trim().toLowerCase());
      if (kind) return kind;
      throw new MnemaError('usage', `--after takes web, mcp or skill, not "${given}"`, 'For a time, use --since');
    });
}

export const log = command({
  summary: 'List events, newest first',
  operands: '[path]',
  options: {
    ...eventOptions,
    ...period,
    grep: text('Only events with this text in a changed line or a payload, in any case'),
    regex: { ...flag('Take --grep as a regular expression'), implies: 'grep' },
    after: {
      ...text('Only writes that a session made after it had read from: web, mcp or skill'),
      array: true,
      conflicts: 'orphans',
    },
    reverse: flag('Oldest first'),
    cursor: {
      ...text('Print each event once, oldest first, and keep in this file how far that has got'),
      conflicts: ['limit', 'orphans'],
    },
    orphans: flag('Only intents that have no result'),
    limit: { ...text(`How many to print; 0 prints all (default: ${USUAL_LIMIT})`), alias: 'n' },
  },
  examples: [
    ['mnema log --grep bud', 'Find the write that added or removed a word'],
    ['mnema log --grep bud --reverse -n 1', 'Find the first write that brought it'],
    ['mnema log --after web', 'List what sessions wrote after they had read the web'],
    ['mnema log --cursor mnema.cursor --json', 'Hand what is new to a log pipeline'],
    ['mnema log --agent claude-code --since 2d', 'See what one agent did in the last two days'],
    ['mnema log --limit 0 --format csv', 'Export every event'],
  ],
  async run(context, flags, [operand]) {
    const [folder, path] = operand !== undefined && context.isTrail(operand) ? [operand] : [undefined, operand];
    if (path !== undefined && flags.path !== undefined)
      throw new MnemaError('usage', 'the path is named twice', 'Leave out --path');
    const workspace = context.open(folder);
    const format = formatFrom(flags);
    const eventLog = await EventLog.open(workspace);
    const cursorFile = flags.cursor === undefined ? undefined : resolve(context.folder, flags.cursor);
    const cursor = cursorFile === undefined ? undefined : Cursor.load(cursorFile, eventLog);
    const limit = countFrom('limit', flags.limit, cursor ? 0 : USUAL_LIMIT) || Number.POSITIVE_INFINITY;
    const question: Query = {
      ...(await filterFrom(context, eventLog, { ...flags, path: flags.path ?? path })),
      ...periodFrom(flags),
      grep: flags.grep === undefined ? undefined : searchPattern(flags.grep, flags.regex),
      orphans: flags.orphans,
      after: flags.after && sourceKinds(flags.after),
      order: flags.reverse ? 'oldest-first' : 'newest-first',
    };
    const answer = await query(eventLog, question, cursor && ((filter) => cursor.advance(eventLog, filter)));

    let found = 0;
    function* limited(): Generator<FoundEvent> {
      for (const event of answer.events) {
        if (++found > limit) return;
        yield event;
      }
    }
    out.write(format.heading);
    if (await printEvents(limited(), format)) {
      // Only once the reader has taken them all, so that no event is lost.
      if (cursorFile !== undefined) cursor?.save(cursorFile, eventLog);
      if (found > limit)
        err.say(
          'note',
          `cut at the ${flags.reverse ? 'oldest' : 'newest'} ${plural(limit, 'event')}. See all: --limit 0`,
        );
      if (found === 0 && format === EVENT_FORMATS.text) err.say('note', 'no event matches');
      if (answer.unsearched() > 0)
        err.say(
          'unsure',
          `${plural(answer.unsearched(), 'event')} not searched: the content is not here, or is not text`,
        );
    }
    return printTrailProblems(eventLog.findings);
  },
});
