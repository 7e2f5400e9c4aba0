/** Lets versions through the guard on this machine. It needs no key, and changes no verdict. */

import { resolve } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { workTreeTop } from '../../git/repository.ts';
import { selection } from '../../memory/selection.ts';
import { describeFile } from '../../report/file-wording.ts';
import { noTrackedFile } from '../../report/not-tracked.ts';
import { homeOf, noTrail, openWorkspace } from '../../workspace/find-trail.ts';
import { trailAt } from '../../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import { guardTrail } from './concerns.ts';
import { addPermits, allowedVersions, withKeys } from './state.ts';

export interface Allowed {
  paths: string[];
  /** What is wrong with the trail itself, and was let through. */
  findings: string[];
}

/** The nearest trail; or the repository's top, since a branch from before `init` has none. */
export function workspaceToAllowIn(folder: string, options: WorkspaceOptions): Workspace {
  try {
    return openWorkspace(folder, options);
  } catch (error) {
    const top = error instanceof MnemaError && error.code === 'no-trail' ? workTreeTop(folder) : undefined;
    if (top === undefined) throw error;
    return new Workspace(top, options);
  }
}

/** Allows the present versions of the files at or under `paths`. With no paths, of all files, and the trail's findings. */
export async function allowVersions({ root, home, options }: Workspace, paths?: readonly string[]): Promise<Allowed> {
  const { concerns, checked } = await guardTrail(trailAt(root, options), {}, options);
  const failure = checked ? undefined : concerns[0]?.words;
  if (failure) throw new MnemaError('unchecked', `nothing was allowed: ${failure.message}`, failure.remedy);
  if (!checked) throw noTrail(root);
  const stray = paths?.find((path) => !checked.files.some((file) => selection([path], false)(file.path)));
  if (stray !== undefined) throw noTrackedFile(stray);

  const isChosen = selection(paths, false);
  const chosen = concerns.filter(({ file, level }) => (file ? isChosen(file.path) : !paths && level !== 'notice'));
  const unread = chosen.find(({ exact, level }) => !exact && level === 'block')?.file;
  const words = unread && describeFile({ ...unread, state: 'unknown', reason: unread.found?.problem ?? unread.reason });
  if (words) throw new MnemaError('bad-input', `nothing was allowed: ${words.message}`, words.remedy);
  const exact = chosen.filter((concern) => concern.exact);
  await allowedVersions(home, root).change((keys) =>
    withKeys(
      keys,
      exact.map(({ key }) => key),
    ),
  );
  return {
    paths: exact.flatMap(({ file }) => file?.path ?? []),
    findings: exact.flatMap(({ words }) => words?.message ?? []),
  };
}

export function forgetAllowed({ home, root }: Workspace): Promise<void> {
  return allowedVersions(home, root).change(() => []);
}

/** Lets an agent write each of these files once, where its host cannot ask. */
export function permitWrites(folder: string, files: readonly string[], options: WorkspaceOptions): Promise<void> {
  return addPermits(
    homeOf(options),
    files.map((file) => realPath(resolve(folder, file))),
  );
}
