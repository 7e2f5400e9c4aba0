/** Lets versions through the guard on this machine. It needs no key, and changes no verdict. */

import { resolve } from 'node:path';
import { emptyPath, MnemaError } from '../../base/errors.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { workTreeTop } from '../../git/repository.ts';
import { selection } from '../../memory/selection.ts';
import type { FileState } from '../../memory/state.ts';
import { describeFile } from '../../report/file-wording.ts';
import { noTrackedFile } from '../../report/not-tracked.ts';
import { homeOf, noTrail } from '../../workspace/find-trail.ts';
import { relatedTrails, trailAt } from '../../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import { branchWithTrail } from './before-init.ts';
import { type Concern, guardTrail } from './concerns.ts';
import { addPermits, allowedVersions, forgetPermits, withKeys } from './state.ts';

export interface Allowed {
  workspace: Workspace;
  paths: string[];
  /** What is wrong with the trail itself, and was let through. */
  findings: string[];
}

/** The trails that can stop an agent in a folder, nearest first. A branch from before `init` has its own at the top. */
function workspacesAround(folder: string, options: WorkspaceOptions): Workspace[] {
  const related = relatedTrails(folder, options).map(({ root }) => root);
  const top = workTreeTop(folder);
  const isBeforeInit = top !== undefined && !related.includes(top) && branchWithTrail(new Workspace(top, options));
  const roots = isBeforeInit ? [top, ...related] : related;
  if (roots.length === 0) throw noTrail(folder);
  return roots.map((root) => new Workspace(root, options));
}

/**
 * Allows the present versions of the files at or under `operands`, in each trail that has them. With none, it allows
 * all files and findings of the nearest trail, and in the others what stops an agent.
 */
export async function allowVersions(
  folder: string,
  operands: readonly string[],
  options: WorkspaceOptions,
): Promise<Allowed[]> {
  if (operands.some((operand) => operand.trim() === '')) throw emptyPath();
  const strays = new Set(operands);
  const chosen = new Map<Workspace, Concern[]>();
  for (const [index, workspace] of workspacesAround(folder, options).entries()) {
    const named = operands.flatMap((operand) => {
      const path = workspace.pathOf(resolve(folder, operand));
      return path === undefined ? [] : [{ operand, isWhole: path === '', has: selection([path], false) }];
    });
    if (operands.length > 0 && named.length === 0) continue;
    const { concerns, files } = await checkedTrail(workspace, realPath(folder));
    for (const { operand, isWhole, has } of named)
      if (isWhole || files.some(({ path }) => has(path))) strays.delete(operand);
    const isWhole = operands.length === 0 ? index === 0 : named.some((it) => it.isWhole);
    const isChosen = ({ file, level }: Concern): boolean => {
      if (isWhole) return file !== undefined || level !== 'notice';
      return operands.length === 0 ? level === 'block' : named.some(({ has }) => file && has(file.path));
    };
    chosen.set(workspace, concerns.filter(isChosen));
  }
  for (const stray of strays) throw noTrackedFile(stray);
  const unread = [...chosen.values()].flat().find(({ exact, level }) => !exact && level === 'block')?.file;
  const words = unread && describeFile({ ...unread, state: 'unknown', reason: unread.found?.problem ?? unread.reason });
  if (words) throw new MnemaError('bad-input', `nothing was allowed: ${words.message}`, words.remedy);

  const allowed: Allowed[] = [];
  for (const [workspace, concerns] of chosen) {
    const exact = concerns.filter((concern) => concern.exact);
    if (exact.length === 0) continue;
    const added = exact.map(({ key }) => key);
    await allowedVersions(workspace.home, workspace.root).change((keys) => withKeys(keys, added));
    allowed.push({
      workspace,
      paths: exact.flatMap(({ file }) => file?.path ?? []),
      findings: exact.flatMap(({ words }) => words?.message ?? []),
    });
  }
  return allowed;
}

async function checkedTrail(
  { root, options }: Workspace,
  folder: string,
): Promise<{ concerns: Concern[]; files: FileState[] }> {
  const { concerns, checked } = await guardTrail(trailAt(root, options), { folder }, options);
  const failure = checked ? undefined : concerns[0]?.words;
  if (failure) throw new MnemaError('unchecked', `nothing was allowed: ${failure.message}`, failure.remedy);
  return { concerns, files: checked?.files ?? [] };
}

/** Takes back all that was allowed in the trails around a folder, and every permit to write. It gives the trails' folders. */
export async function forgetAllowed(folder: string, options: WorkspaceOptions): Promise<string[]> {
  const workspaces = workspacesAround(folder, options);
  for (const { home, root } of workspaces) await allowedVersions(home, root).change(() => []);
  await forgetPermits(homeOf(options));
  return workspaces.map(({ root }) => root);
}

/** Lets an agent write each of these files once, where its host cannot ask. */
export function permitWrites(folder: string, files: readonly string[], options: WorkspaceOptions): Promise<void> {
  if (files.some((file) => file.trim() === '')) throw emptyPath();
  return addPermits(
    homeOf(options),
    files.map((file) => realPath(resolve(folder, file))),
  );
}
