import { type Recorded, record as recordFiles } from '../../../approve/record.ts';
import { toStage } from '../../../approve/to-commit.ts';
import type { LeftOut } from '../../../approve/unseen.ts';
import { TRAIL } from '../../../base/layout.ts';
import { listSome } from '../../../base/list-some.ts';
import { plural } from '../../../base/visible.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { flagsText } from '../../print/diff.ts';
import { err, out } from '../../terminal.ts';
import { typedPath } from '../../typed-path.ts';

export function printRecorded({
  signed,
  needMember,
  declined,
  leftOut = [],
  uncovered = [],
  flagged = [],
}: Recorded): void {
  out.write(flagsText(out, flagged));
  out.table(
    signed.map((file) => [`  ${file.change}`, file.class, `${file.path}${file.local ? ' (this folder only)' : ''}`]),
  );
  if (signed.length > 0) out.say('good', `signed ${plural(signed.length, 'file')}`);
  else if (needMember.length + leftOut.length + uncovered.length === 0)
    out.say('good', 'nothing to sign: no tracked file has changed');
  if (uncovered.length > 0) {
    err.problem('warn', {
      message: `agents also load ${listSome(uncovered)}, which the policy does not track`,
      remedy: 'See why:  mnema coverage\nTrack it: mnema policy-init --update && mnema record',
    });
  }
  if (declined) {
    for (const path of needMember) err.say('bad', `${path} is critical, and was not signed`);
    err.problem('bad', declined);
    return;
  }
  for (const path of needMember) {
    err.problem('bad', {
      message: `${path} is critical, and an agent's key may not sign it`,
      remedy: 'Ask a member to run: mnema record',
    });
  }
}

function printLeftOut(workspace: Workspace, from: string, leftOut: readonly LeftOut[]): void {
  const typed = (path: string): string => typedPath(workspace, from, path);
  const choices = (path: string): string =>
    `See it:   mnema diff ${typed(path)}\nUndo it:  mnema review ${typed(path)}\nKeep it:  mnema record ${typed(path)}`;
  for (const left of leftOut) {
    if (left.why === 'publisher') {
      err.problem('warn', { message: `left out ${left.folder}: ${left.problem}`, remedy: choices(left.folder) });
      continue;
    }
    for (const path of left.paths)
      err.problem('warn', {
        message: `left out ${path}: it has an unsigned change from someone else's commit`,
        remedy: choices(path),
      });
  }
}

/** `withTrail` is false where the signatures are committed already, as far as they can be. */
export function printWhatToCommit(workspace: Workspace, from: string, { signed }: Recorded, withTrail = true): void {
  const paths = signed.some(({ local }) => !local) ? toStage(workspace, signed) : undefined;
  if (!paths || (paths.length === 0 && !withTrail)) return;
  const words = [...paths, TRAIL].map((path) => typedPath(workspace, from, path));
  out.line(`Next: git add ${words.join(' ')} && git commit`);
}

export const record = command({
  summary: 'Sign the present state of tracked files',
  operands: '[paths..]',
  options: {
    all: flag("Also sign unsigned changes that came in other people's commits"),
    message: { ...text('Why; it goes into the trail'), alias: 'm' },
    json,
  },
  examples: [
    ['mnema record', 'Sign the tracked files that you have changed'],
    ['mnema record CLAUDE.md -m "Prefer tabs"', 'Sign one file, and say why'],
  ],
  async run(context, flags, operands) {
    const { workspace, paths } = context.openWithPaths(operands);
    const recorded = await recordFiles(workspace, { paths, all: flags.all, message: flags.message });
    if (flags.json) out.json(recorded);
    else {
      printRecorded(recorded);
      printLeftOut(workspace, context.folder, recorded.leftOut ?? []);
      printWhatToCommit(workspace, context.folder, recorded);
    }
    return recorded.needMember.length > 0 ? EXIT.failed : undefined;
  },
});
