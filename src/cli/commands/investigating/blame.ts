import { pathArgument, plural, visible } from '../../../base/visible.ts';
import { type BlamedLine, blame as blameFile } from '../../../query/blame.ts';
import { openReader } from '../../../query/trail-reader.ts';
import { describeNoLines } from '../../../report/diff-wording.ts';
import { describeCandidates, describeSources, toSecond } from '../../../report/event-wording.ts';
import { command, json, text, trust } from '../../command.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { err, out } from '../../terminal.ts';
import { namedPath } from '../../trail-places.ts';

/** One long name must not push every line of the file off the screen. */
const WIDEST = 40;

function credits({
  origin,
  event,
  at,
  status,
  signer,
  agent,
  actor,
  session,
  operation,
  candidates,
}: BlamedLine): string[] {
  const by = origin === 'sign' ? 'signed' : origin === 'unattributed' ? 'nobody known' : (agent ?? actor);
  const caller = candidates ? [describeCandidates(candidates), '', ''] : [by, session, operation];
  return [event ?? `(${origin})`, at && toSecond(at), signer ?? status, ...caller].map((cell) => visible(cell ?? ''));
}

export const blame = command({
  summary: 'Show for each line of a file which event and session put it there, and what that session had read',
  operands: '<file>',
  options: { at: text('Blame another version: signed, an event or a git commit'), trust, json },
  examples: [['mnema blame MEMORY.md', 'Find which write taught it that']],
  async run(context, flags, [operand = '']) {
    const workspace = context.open();
    const path = await namedPath(context, workspace, operand);
    const reader = await openReader(workspace, { paths: [path] });
    const answer = blameFile(reader, path, flags.at);
    const { lines, gaps } = answer;
    if (flags.json) out.json(answer);
    else {
      const rows = lines.map((line) => [...credits(line), visible(describeSources(line.sources, 1))]);
      const widths = (rows[0] ?? []).map((_, column) =>
        rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
      );
      const printed = rows.map((row, index) => {
        const [event = '', ...rest] = row.flatMap((cell, column) =>
          widths[column] ? cell.padEnd(Math.min(widths[column], WIDEST)) : [],
        );
        const number = String(index + 1).padStart(String(rows.length).length);
        const tone = lines[index]?.event ? 'yellow' : 'red';
        return `${out.paint(tone, event)} ${out.paint('dim', [...rest, number, '│'].join(' '))} ${visible(lines[index]?.text ?? '')}\n`;
      });
      out.write(printed.join(''));
    }
    const count = (origin: BlamedLine['origin']): number => lines.filter((line) => line.origin === origin).length;
    if (count('unlogged') > 0) err.say('warn', `${plural(count('unlogged'), 'line')} unlogged: changed with no event`);
    if (count('unknown') > 0) {
      const why = gaps[0] ? describeNoLines(gaps[0].why) : 'differs too much to be compared';
      err.problem('unsure', {
        message: `${plural(count('unknown'), 'line')} of unknown origin: an earlier version ${why}`,
        remedy: `See the events that could have written them: mnema log --path ${pathArgument(operand)}`,
      });
    }
    return printTrailProblems(reader.findings);
  },
});
