/** The changes that `record` signs only where a person names them. */

import { isSettings } from '../base/layout.ts';
import type { CheckedTrail } from '../check/check.ts';
import { selection } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import { type FileReport, fileReport } from '../report/report.ts';
import { publishedSkills } from '../skills/published.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { changedByOthers } from './others-changes.ts';

export type UnseenChange = { paths: string[] } & (
  | { why: 'others-commit'; files: FileReport[] }
  /** `problem` is what is wrong with the signature of the skill in `folder`. */
  | { why: 'publisher'; folder: string; problem: string }
);

/** `due` are the files that would be signed. `paths` are those that the person named. */
export async function unseenChanges(
  workspace: Workspace,
  basis: CheckedTrail,
  due: readonly FileState[],
  { paths, all }: { paths?: readonly string[]; all?: boolean },
): Promise<UnseenChange[]> {
  const isNamed = (folder: string): boolean => paths?.some(selection([folder], false)) ?? false;
  const failing = (await publishedSkills(basis.tree, basis.settings.config.publishers, due))
    .filter(({ fails, folder }) => fails && !isNamed(folder))
    .map(
      ({ paths: inSkill, folder, text }): UnseenChange => ({ why: 'publisher', paths: inSkill, folder, problem: text }),
    );
  if (paths || all || isFirstRecord(basis)) return failing;
  const inSkills = new Set(failing.flatMap((it) => it.paths));
  const others = changedByOthers(
    workspace,
    basis,
    due.filter(({ path, state }) => state !== 'verified' && !inSkills.has(path)),
  );
  const files = due.filter(({ path }) => others.has(path)).map(fileReport);
  return others.size > 0 ? [...failing, { why: 'others-commit', paths: [...others], files }] : failing;
}

/** A project takes in what its repository already holds, whoever committed that. */
function isFirstRecord({ trail }: CheckedTrail): boolean {
  return trail.attested.every(({ contents }) => (contents.signs ?? []).every(({ path }) => isSettings(path)));
}
