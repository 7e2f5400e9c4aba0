/** Tells, without running git, that no loose ref has moved. `headStamp` covers the packed ones. */
import fs from 'node:fs';
import { sha256 } from '#crypto';
import { ifPresent, ifWritable } from '../../disk/atomic-file.ts';
import { stampOf } from '../../disk/change-stamp.ts';

/** With more loose refs than this, listing them saves little over asking git. */
const MOST_ENTRIES = 1000;

/**
 * Git moves a ref by renaming a file into its folder, so the folders' stamps are enough. Undefined where a change
 * could go unnoticed.
 */
export function refsStamp(commonDir: string): string | undefined {
  const folders = ['refs'];
  const stamps: string[] = [];
  let entries = 0;
  for (const folder of folders) {
    const stamp = stampOf(commonDir, folder);
    const list = (): fs.Dirent[] => fs.readdirSync(`${commonDir}/${folder}`, { withFileTypes: true });
    const listed = stamp && ifWritable(() => ifPresent(list));
    if (!listed || listed.some((entry) => entry.isSymbolicLink())) return undefined;
    entries += listed.length;
    if (entries > MOST_ENTRIES) return undefined;
    stamps.push(stamp);
    for (const entry of listed) if (entry.isDirectory()) folders.push(`${folder}/${entry.name}`);
  }
  return sha256(stamps.join(' ')).slice(0, 32);
}
