import { plural, shellWord } from '../../../base/visible.ts';
import {
  listSessions,
  type SessionStory,
  type SessionSummary,
  type SessionWrite,
  tellSession,
} from '../../../query/session.ts';
import { describeCandidates, describeSource, toSecond } from '../../../report/event-wording.ts';
import { command, json, trust } from '../../command.ts';
import { sessionAsLogged } from '../../event-options.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { out } from '../../terminal.ts';
import { openRelatedLogs, placeOf, type TrailPlace } from '../../trail-places.ts';

const MOST_LINES = 10;

function printList(sessions: readonly SessionSummary[]): void {
  const rows = sessions.map(({ id, last, agents, actors, writes, sources, flags }) => [
    id,
    toSecond(last),
    (agents.length > 0 ? agents : actors).join(', '),
    String(writes),
    sources.join(', '),
    flags.join(', '),
  ]);
  if (rows.length > 0) out.table([['session', 'last event', 'agent', 'writes', 'read', 'flags'], ...rows]);
  else out.advise('note', 'no event names a session. Set up the hooks that log them: mnema agent install');
}

function printWrite(write: SessionWrite, { name }: TrailPlace): void {
  const { at, event, path, change, added, removed, flags, candidates, remaining, byText, mayBeMore } = write;
  const verb = { new: 'made ', changed: 'wrote', deleted: 'deleted' }[change];
  const counts = added === undefined ? '' : ` +${added} -${removed}`;
  const flagged = flags.length > 0 ? ` [${flags.join(', ')}]` : '';
  out.say(flags.length > 0 ? 'warn' : 'note', `${toSecond(at)} ${event} ${verb} ${name(path)}${counts}${flagged}`);
  if (candidates) out.line(`    Calls overlapped, so this was ${describeCandidates(candidates)}`);
  const there = byText ? 'still there, or written again' : 'still there';
  for (const line of remaining.slice(0, MOST_LINES))
    out.line(`    ${there}${line.path === path ? '' : ` in ${name(line.path)}`}, line ${line.line}: ${line.text}`);
  if (remaining.length > MOST_LINES) out.line(`    and ${plural(remaining.length - MOST_LINES, 'more line')}`);
  if (mayBeMore && remaining.length < (added ?? 0))
    out.line('    not all of its lines can be followed: a later version is not on this machine, or is not text');
  else if (remaining.length === 0 && added)
    out.line(`    none of its lines is ${byText ? 'in that file' : 'there'} now`);
}

function printStory({ id, actors, agents, parent, transcript, steps }: SessionStory, reach: string): void {
  out.line(`session ${id}, by ${[actors.join(', '), agents.join(', ')].filter(Boolean).join(' via ')}`);
  if (parent !== undefined) out.line(`started by session ${parent}`);
  out.line(`transcript: ${transcript ?? 'not known on this machine'}`);
  const places = new Map([...new Set(steps.map(({ root }) => root))].map((root) => [root, placeOf(root)]));
  for (const step of steps) {
    if (step.kind === 'write') printWrite(step, places.get(step.root) ?? placeOf(step.root));
    else out.say('note', `${toSecond(step.at)} ${step.event} read  ${describeSource(step.source)}`);
  }
  if (steps.some(({ kind }) => kind === 'write')) out.line(`Undo it:  ${reach} undo --session ${shellWord(id)}`);
}

export const session = command({
  summary: "List agents' sessions, or tell what one read and wrote",
  operands: '[id]',
  options: { trust, json },
  examples: [
    ['mnema session', 'List the sessions, latest first'],
    ['mnema session 7c1e4b9a', 'See what one read, what it wrote, and which of its lines are still there'],
  ],
  async run(context, flags, [id]) {
    const logs = await openRelatedLogs(context);
    if (id === undefined) {
      const sessions = listSessions(logs);
      if (flags.json) out.json({ sessions });
      else printList(sessions);
    } else {
      const story = tellSession(logs, await sessionAsLogged(logs, id));
      if (flags.json) out.json(story);
      else printStory(story, logs[0] ? placeOf(logs[0].workspace.root).command : 'mnema');
    }
    return printTrailProblems(logs.flatMap(({ findings }) => findings));
  },
});
