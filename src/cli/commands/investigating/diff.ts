import fs from 'node:fs';
import { resolve } from 'node:path';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { isSeriousFlag } from '../../../memory/flags/names.ts';
import { diffFiles, type FileDiff } from '../../../query/diff.ts';
import { stateOf as fileAt, openReader } from '../../../query/trail-reader.ts';
import { leftItsLoggedVersion, namesVersion } from '../../../query/version-names.ts';
import { stateOf } from '../../../report/summary.ts';
import { command, flag, json, text, trust } from '../../command.ts';
import { diffText, flagsText } from '../../print/diff.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { out } from '../../terminal.ts';
import { namedPath, placeOf } from '../../trail-places.ts';

type Sides = { from?: string; to?: string };

/** As in git, one or two operands can name the versions. */
function sidesFrom({ event, from, to }: Sides & { event?: string }, operands: readonly string[]): Sides {
  const ways = [event, from ?? to, operands[0]].filter((way) => way !== undefined);
  if (ways.length > 1 || operands.length > 2)
    throw new MnemaError(
      'usage',
      'the versions are named more than once',
      'Give --event, or --from and --to, or one or two versions as operands',
    );
  return event === undefined ? { from: from ?? operands[0], to: to ?? operands[1] } : { from: `${event}^`, to: event };
}

export const diff = command({
  summary: 'Show what changed since the signed version, or between any two versions',
  operands: '[paths..]',
  options: {
    from: text(
      'The earlier version: signed (the default), working, an event, <event>^ for the one before it, or a git commit',
    ),
    to: text('The later version (default: working)'),
    event: text('Show what this event changed'),
    stat: flag('Print the summary only'),
    trust,
    json,
  },
  examples: [
    ['mnema diff', 'See what a signature would approve'],
    ['mnema diff --event 3f2a1c9e', 'See what one write did'],
    ['mnema diff MEMORY.md 3f2a1c9e signed', 'Compare two earlier versions'],
  ],
  async run(context, flags, operands) {
    const isThere = (operand: string): boolean => fs.existsSync(resolve(context.folder, operand));
    // An operand that is not there may name a version or a deleted file, and it takes every file to tell which.
    const named = operands.every(isThere) ? context.openWithPaths(operands).paths : undefined;
    const workspace = context.open(operands.slice(0, 1).find((it) => context.isTrail(it)));
    const reader = await openReader(workspace, { paths: named });
    const isVersion = (operand: string): boolean => !isThere(operand) && namesVersion(reader, operand);
    const versions = operands.filter(isVersion);
    const given: string[] = [];
    for (const operand of operands)
      if (!versions.includes(operand)) given.push(await namedPath(context, workspace, operand));
    const paths = given.length > 0 && !given.includes('') ? given : undefined;
    const only = paths?.length === 1 ? fileAt(reader, paths[0] ?? '') : undefined;
    const sides = sidesFrom(flags, versions);
    const sinceLogged = sides.from === undefined && !!only && leftItsLoggedVersion(only);
    const { from = sinceLogged ? 'logged' : 'signed', to = 'working' } = sides;
    const states = new Map(to === 'working' ? reader.files.map((file) => [file.path, file]) : []);
    const files = diffFiles(reader, { paths, from, to }).map((file) => {
      const { state, reason } = states.get(file.path) ?? {};
      return { state, reason, ...file };
    });

    if (flags.json) out.json({ from, to, files });
    else if (files.length === 0)
      out.say('note', `no tracked file${paths ? ` at ${paths.join(', ')}` : ''} differs between ${from} and ${to}`);
    else {
      const counted = ({ added, removed, withheld }: FileDiff): string => (withheld ? '?' : `+${added} -${removed}`);
      out.write(flagsText(out, files));
      const { command, argument } = placeOf(workspace.root);
      const serious = files.find((file) => file.flags.some((line) => line.flags.some(isSeriousFlag)));
      if (serious && to === 'working') out.line(`  Find who wrote it: ${command} blame ${argument(serious.path)}`);
      out.table(
        files.map(({ state, ...file }) => [
          `  ${file.change}`,
          counted(file),
          file.path,
          state ? stateOf({ ...file, state }) : '',
        ]),
      );
      out.line(`  ${plural(files.length, 'file')} changed from ${from} to ${to}`);
      if (sinceLogged)
        out.say('note', 'the logged version is not signed. For all that a signature would approve, add: --from signed');
      for (const file of flags.stat ? [] : files) if (!(await out.send(diffText(out, file)))) break;
    }
    return printTrailProblems(reader.findings);
  },
});
