/** Advice on what has grown large: the trail's loose files, and the machine's home. */

import { MANY_LOOSE } from '../archive/auto-archive.ts';
import { plural } from '../base/visible.ts';
import type { Checked, CheckedTrail } from '../check/check.ts';
import { folderSizes } from '../home/cache/folder-sizes.ts';
import type { Advice } from '../report/report.ts';
import { ArchiveTree } from '../verify/archive-tree.ts';
import type { Workspace } from '../workspace/workspace.ts';

const MB = 1_000_000;
const LARGE_HOME = 100 * MB;
const DAY_MS = 86_400_000;

/** It names the command that would pack most of them, and is silent if none would. */
export async function manyLoose(workspace: Workspace, basis: CheckedTrail, { findings }: Checked): Promise<Advice[]> {
  const { tree, trail } = basis;
  if (findings.length > 0 || !(tree instanceof ArchiveTree) || tree.looseCount < MANY_LOOSE) return [];
  const { archivable, USUAL_AGE_DAYS } = await import('../archive/archivable.ts');
  const packs = (before?: string): boolean =>
    archivable(workspace, { trail }, { before }).filter(({ name }) => !tree.sourceOf(name)).length >= MANY_LOOSE / 2;
  const isOld = packs(new Date(Date.now() - USUAL_AGE_DAYS * DAY_MS).toISOString());
  if (!isOld && !packs()) return [];
  return [
    {
      code: 'archive',
      message: `the trail has ${plural(2 * tree.looseCount, 'loose file')}, which slow git and mnema down`,
      remedy: `Pack them: mnema audit archive${isOld ? '' : ' --all'}`,
    },
  ];
}

export function largeHome(_: Workspace, { store }: CheckedTrail): Advice[] {
  const [versions = 0, payloads = 0] = folderSizes(store.folder, ['content', 'payloads']);
  if (versions + payloads < LARGE_HOME) return [];
  const inMb = (bytes: number): string => `${Math.round(bytes / MB)} MB`;
  return [
    {
      code: 'large-home',
      message: `${store.folder} is large: forgetting all would free ${inMb(versions)} of file versions and ${inMb(payloads)} of payloads`,
      remedy: 'Free the older part: mnema forget --older-than 90d. Or all of it: mnema forget --all',
    },
  ];
}
