import { type Restored, restore as restoreFiles } from '../../../approve/restore.ts';
import { pathArgument, shellWord } from '../../../base/visible.ts';
import { command, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { err, out } from '../../terminal.ts';
import { namedPath, placeOf } from '../../trail-places.ts';
import { printRecorded } from './record.ts';

export const NOT_LOGGED = "this machine does not hold the project's secret, so nothing was logged or signed";

/** `root` is the trail's folder. Without it the commands are printed as they work from there. */
export function printRestored(outcome: Restored, root?: string): void {
  const { command, argument, name } =
    root === undefined ? { command: 'mnema', argument: pathArgument, name: String } : placeOf(root);
  for (const { path, before, after, event } of outcome.restored) {
    out.say('good', `${after === null ? 'removed' : 'restored'} ${name(path)}`);
    if (before === null) continue;
    const [see, back] = event
      ? [`--event ${event}`, `--before ${event}`]
      : [`${argument(path)} --from ${shellWord(before)}`, `--to ${shellWord(before)}`];
    out.line(`  What was there is kept. See it: ${command} diff ${see}`);
    out.line(`  Get it back: ${command} restore ${argument(path)} ${back}`);
  }
  if (outcome.unlogged) out.say('note', NOT_LOGGED);
  if (outcome.signed.length + outcome.needMember.length > 0) printRecorded(outcome);
  for (const path of outcome.moved) {
    err.problem('bad', {
      message: `${name(path)} is not at the version that was chosen, and was not signed`,
      remedy: `It changed meanwhile, or what it links to did. See it: ${command} diff ${argument(path)}`,
    });
  }
}

export function exitAfter({ moved, needMember }: Restored): number {
  return moved.length + needMember.length > 0 ? EXIT.failed : EXIT.intact;
}

export const restore = command({
  summary: 'Put back the last signed version of a file, or another, keeping what it overwrites',
  operands: '<paths..>',
  options: {
    to: text(
      'The version that this event or git commit left; logged is the last logged one, and none removes the file',
    ),
    before: { ...text('The version from just before this event'), conflicts: 'to' },
    message: { ...text('Why; it goes into the trail with a signature'), alias: 'm' },
    json,
  },
  examples: [
    ['mnema restore CLAUDE.md', 'Undo every change that nobody has signed'],
    ['mnema restore MEMORY.md --before 3f2a1c9e', 'Go back to before one write, and sign that version'],
  ],
  async run(context, flags, operands) {
    const workspace = context.open();
    const paths: string[] = [];
    for (const operand of operands) paths.push(await namedPath(context, workspace, operand));
    const to = flags.before === undefined ? flags.to : `${flags.before}^`;
    const outcome = await restoreFiles(workspace, paths, { to, message: flags.message });
    if (flags.json) out.json(outcome);
    else if (outcome.restored.length + outcome.signed.length > 0 || exitAfter(outcome) !== EXIT.intact)
      printRestored(outcome, workspace.root);
    else out.say('good', 'nothing to restore: that version is there already');
    return exitAfter(outcome);
  },
});
