import { canLog, type RestoredFile } from '../../../approve/restore-file.ts';
import { carryOutUndo, type LeftAlone, planUndo, type UndoPlan } from '../../../approve/undo.ts';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import type { Words } from '../../../findings/finding.ts';
import { flaggedWrites } from '../../../query/flagged-writes.ts';
import { openReader } from '../../../query/trail-reader.ts';
import { describeAuthor } from '../../../report/event-wording.ts';
import { command, flag, json, text } from '../../command.ts';
import { confirm, hasTerminal } from '../../confirm.ts';
import type { Context } from '../../context.ts';
import { sessionAsLogged } from '../../event-options.ts';
import { EXIT } from '../../exit.ts';
import { diffText, flagsText } from '../../print/diff.ts';
import { err, out } from '../../terminal.ts';
import { namedPath, openRelatedLogs, placeOf } from '../../trail-places.ts';
import { NOT_LOGGED } from '../signing/restore.ts';

function describeLeft(left: LeftAlone, root: string): Words {
  const { command, argument, name } = placeOf(root);
  const { path, event } = left;
  const see = (id: string): string => `${command} diff --event ${id}`;
  const stays = `${name(path)} is left as it is`;
  switch (left.why) {
    case 'overlap': {
      const { later } = left;
      if (!later)
        return {
          message: `${stays}: what ${event.id} changed was changed again, by an edit or a merge that no event tells of`,
          remedy: `See it:   ${command} diff ${argument(path)} --from ${event.id}\nThen take the lines out by hand`,
        };
      return {
        message: `${stays}: what ${event.id} changed was changed again by ${later.id} (${describeAuthor(later)})`,
        remedy: `See them:  ${see(event.id)}; ${see(later.id)}\nUndo both: ${command} undo ${event.id} ${later.id}`,
      };
    }
    case 'missing':
      return {
        message: `${stays}: undoing ${event.id} needs text that is not on this machine, nor in git`,
        remedy: `Run this on the machine that wrote it, which was that of ${event.signer ?? event.actor}`,
      };
    case 'uncertain':
      return {
        message: `write ${event.id} of ${name(path)} is kept: calls overlapped, and it was by ${describeAuthor(event)}`,
        remedy: `See it:   ${see(event.id)}\nUndo it:  ${command} undo ${event.id}`,
      };
    case 'renamed':
      return {
        message: `${stays}: it may hold the lines of ${name(left.from)}, which cannot come back`,
        remedy: `Take it out all the same: ${command} undo ${event.id}`,
      };
    case 'refused':
      return { message: `${stays}: ${left.problem}`, remedy: left.remedy };
  }
}

function printPlan({ reader, files }: UndoPlan): void {
  const { name } = placeOf(reader.workspace.root);
  const diffs = files.map(({ diff }) => ({ ...diff, path: name(diff.path) }));
  out.write(flagsText(out, diffs));
  out.table(diffs.map(({ change, added, removed, path }) => [`  ${change}`, `+${added} -${removed}`, path]));
  for (const diff of diffs) out.write(diffText(out, diff));
}

function printUndone({ reader, files }: UndoPlan, written: readonly RestoredFile[]): void {
  const { command, argument, name } = placeOf(reader.workspace.root);
  for (const { plan, undone } of files) {
    const { path, after, file } = plan;
    if (!written.some((it) => it.path === path)) {
      err.problem('bad', {
        message: `${name(path)} changed meanwhile, and is left as it is`,
        remedy: 'Run this again',
      });
      continue;
    }
    out.say(
      'good',
      `took ${plural(undone.length, 'change')} out of ${name(path)}${after === null ? ', and removed it' : ''}`,
    );
    const isSigned = file?.live.length ? file.live.every(({ digest }) => digest === after) : after === null;
    if (!isSigned && (!canLog(reader) || reader.basis.settings.policy.classOf(path) === 'critical'))
      out.hint(`  It is not signed as it is now. Keep it: ${command} record ${argument(path)}`);
  }
  if (!canLog(reader)) out.say('note', NOT_LOGGED);
  const events = written.flatMap(({ event }) => event ?? []);
  if (events.length > 0) out.line(`  Get it back: ${command} undo ${events.join(' ')}`);
}

async function flaggedIn(context: Context, operand: string): Promise<string[]> {
  const workspace = context.open();
  const path = await namedPath(context, workspace, operand);
  return flaggedWrites(await openReader(workspace, { paths: [path] }), path);
}

async function isWanted(count: number): Promise<boolean> {
  if (!hasTerminal())
    throw new MnemaError('usage', 'there is no terminal to ask on, so nothing was changed', 'Run it again with --yes');
  return confirm(`Change ${plural(count, 'file')} as shown?`);
}

export const undo = command({
  summary: 'Take out the changes of one session, or of some events, and keep all others',
  operands: '[events..]',
  options: {
    session: text('Undo all that this session wrote, in every related trail. The start of its id is enough'),
    flagged: text("Undo the writes that put this file's flagged lines there"),
    yes: { ...flag('Do not ask'), alias: 'y' },
    'dry-run': flag('Show what would change, and change nothing'),
    json,
  },
  examples: [
    ['mnema undo --session 7c1e4b9a', 'Take out what one session wrote'],
    ['mnema undo --flagged MEMORY.md', 'Take out the writes that hid text, ran a download or left a secret'],
    ['mnema undo 3f2a1c9e --dry-run', 'See what a file would be without one write'],
  ],
  async run(context, flags, events) {
    if ([events[0], flags.session, flags.flagged].filter((it) => it !== undefined).length !== 1)
      throw new MnemaError(
        'usage',
        'name either events or a session, or a file with --flagged',
        'Find an event with mnema blame <file>, or a session with mnema session',
      );
    const logs = await openRelatedLogs(context);
    const named = flags.flagged === undefined ? events : await flaggedIn(context, flags.flagged);
    const plans = await planUndo(
      logs,
      flags.session === undefined ? { events: named } : { session: await sessionAsLogged(logs, flags.session) },
    );
    const count = plans.reduce((sum, { files }) => sum + files.length, 0);
    const left = plans.flatMap(({ reader: { workspace }, left }) =>
      left.map((it) => ({ ...it, root: workspace.root })),
    );
    if (!flags.json) for (const plan of plans) printPlan(plan);
    for (const it of left) err.problem('bad', describeLeft(it, it.root));
    if (count + left.length === 0 && !flags.json) out.say('good', 'nothing to undo: no file holds these changes');

    const isDue = count > 0 && !flags['dry-run'];
    if (isDue && !flags.yes && !(await isWanted(count))) {
      err.say('note', 'nothing was changed');
      return EXIT.failed;
    }
    const files = [];
    for (const plan of plans) {
      const written = isDue ? await carryOutUndo(plan) : [];
      if (isDue && !flags.json) printUndone(plan, written);
      for (const { diff, undone } of plan.files) {
        const done = written.find(({ path }) => path === diff.path);
        files.push({ root: plan.reader.workspace.root, ...diff, undone, written: !!done, event: done?.event });
      }
    }
    if (flags.json) {
      const ids = (it: (typeof left)[number]): object => ({
        event: it.event.id,
        later: it.why === 'overlap' ? it.later?.id : undefined,
      });
      out.json({ files, left: left.map((it) => ({ ...it, ...ids(it) })) });
    }
    return left.length > 0 || (isDue && files.some(({ written }) => !written)) ? EXIT.failed : undefined;
  },
});
