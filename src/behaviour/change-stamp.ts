import fs from 'node:fs';
import { ifPresent } from '../disk/atomic-file.ts';

/** Differs after any write to the file, even one that puts the same bytes and the same modification time back. */
export function changeStamp(file: string): string {
  const stats = ifPresent(() => fs.lstatSync(file, { bigint: true, throwIfNoEntry: false }));
  return `${stats?.ino}:${stats?.size}:${stats?.ctimeNs}`;
}
