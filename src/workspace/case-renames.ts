/** Where the disk ignores case, `git add` keeps a name as the index has it. Only `git mv` stages a change of case. */
import { otherCases } from '../disk/spelling.ts';
import type { Remedies } from './remedies.ts';
import type { Workspace } from './workspace.ts';

export function hasChangedCase({ root }: Pick<Workspace, 'root'>, path: string): boolean {
  return otherCases(root, path).length > 0;
}

/** The commands that stage such renames among these files, which must include the old names. Mostly there are none. */
export function stageCaseRenames(
  { root, repository }: Workspace,
  files: readonly { path: string }[],
  remedies: Remedies,
): string[] {
  const renamed = files.map(({ path }) => path).filter((path) => hasChangedCase({ root }, path));
  const commands = [...(repository?.indexed(renamed) ?? [])]
    .flatMap((path) => otherCases(root, path))
    .flatMap(({ asked, actual, isFolder }) => {
      const move = (from: string, to: string): string => `git mv ${remedies.path(from)} ${remedies.path(to)}`;
      // In one step, git would move a folder into itself.
      return isFolder ? `${move(asked, `${asked}.tmp`)} && ${move(`${asked}.tmp`, actual)}` : move(asked, actual);
    });
  return [...new Set(commands)];
}
