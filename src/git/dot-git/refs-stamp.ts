/** Tells, without running git, that no loose ref has moved. `headStamp` covers the packed ones. */
import { sha256 } from '#crypto';
import { isUnreadable } from '../../base/tree.ts';
import { stampOf } from '../../disk/change-stamp.ts';
import { DiskTree } from '../../disk/disk-tree.ts';

/** With more loose refs than this, listing them saves little over asking git. */
const MOST_ENTRIES = 1000;

/**
 * Git moves a ref by renaming a file into its folder, so the folders' stamps are enough. Undefined where a change
 * could go unnoticed.
 */
export function refsStamp(commonDir: string): string | undefined {
  const tree = new DiskTree(commonDir);
  const folders = ['refs'];
  const stamps: string[] = [];
  let entries = 0;
  for (const folder of folders) {
    const stamp = stampOf(commonDir, folder);
    const listed = tree.list(folder);
    if (!stamp || isUnreadable(listed) || listed.some(({ type }) => type === 'link')) return undefined;
    entries += listed.length;
    if (entries > MOST_ENTRIES) return undefined;
    stamps.push(stamp);
    for (const { name, type } of listed) if (type === 'folder') folders.push(`${folder}/${name}`);
  }
  return sha256(stamps.join(' ')).slice(0, 32);
}
