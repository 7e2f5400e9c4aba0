import { type Recorded, record as recordFiles, type SignedFile } from '../../../approve/record.ts';
import { addCommand, toStage } from '../../../approve/to-commit.ts';
import type { UnseenChange } from '../../../approve/unseen.ts';
import { listSome } from '../../../base/list-some.ts';
import { plural } from '../../../base/visible.ts';
import { stageCaseRenames } from '../../../workspace/case-renames.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import { addTrailToSparseCheckout } from '../../../workspace/sparse-trail.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { flagsText } from '../../print/diff.ts';
import { err, out } from '../../terminal.ts';

export function printRecorded({
  signed,
  needMember,
  heldForFlags = [],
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
  const why = (path: string): string => `${path} ${heldForFlags.includes(path) ? 'has flagged lines' : 'is critical'}`;
  if (declined) {
    for (const path of needMember) err.say('bad', `${why(path)}, and was not signed`);
    err.problem('bad', declined);
    return;
  }
  for (const path of needMember) {
    err.problem('bad', {
      message: `${why(path)}, and an agent's key may not sign it`,
      remedy: 'Ask a member to run: mnema record',
    });
  }
}

/** Past this many, files that were left out share one remedy. */
const FEW = 3;

function printLeftOut(remedies: Remedies, left: UnseenChange): void {
  const warn = (message: string, remedy: string): void => err.problem('warn', remedies.words({ message, remedy }));
  if (left.why === 'publisher') {
    const folder = remedies.path(left.folder);
    const steps = `See it:   mnema diff ${folder}\nUndo it:  mnema review ${folder}\nKeep it:  mnema record ${folder}`;
    warn(`left out ${left.folder}: ${left.problem}`, steps);
    return;
  }
  const isFew = left.files.length <= FEW;
  for (const file of left.files) {
    const message = `left out ${file.path}: it has an unsigned change from someone else's commit`;
    err.problem('warn', { message, remedy: (isFew && remedies.ofFile(file)?.remedy) || '' });
  }
  if (!isFew)
    warn(
      'these need a reading first',
      'See them: mnema diff\nUndo or keep each: mnema review\nKeep all: mnema record --all',
    );
}

/** Git stages nothing outside a sparse checkout's cone. */
export function bringTrailIntoCheckout(workspace: Workspace): void {
  if (addTrailToSparseCheckout(workspace))
    err.say('note', 'added .mnema to the sparse checkout, so that the signature can be committed');
}

export function printWhatToCommit(workspace: Workspace, files: readonly Pick<SignedFile, 'path' | 'local'>[]): void {
  const paths = toStage(workspace, files);
  if (!paths) return;
  const remedies = new Remedies(workspace);
  const add = addCommand(workspace, paths, (path) => remedies.path(path));
  out.line(
    remedies.commands(`Next: ${[...stageCaseRenames(workspace, files, remedies), add, 'git commit'].join(' && ')}`),
  );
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
    bringTrailIntoCheckout(workspace);
    const recorded = await recordFiles(workspace, { paths, all: flags.all, message: flags.message });
    if (flags.json) out.json(recorded);
    else {
      printRecorded(recorded);
      for (const left of recorded.leftOut ?? []) printLeftOut(new Remedies(workspace), left);
      printWhatToCommit(workspace, recorded.signed);
    }
    return recorded.needMember.length > 0 ? EXIT.failed : undefined;
  },
});
