/** A trail with no git has no commit to wait for, so it archives by itself. */
import { join } from 'node:path';
import { MnemaError, systemCode } from '../base/errors.ts';
import { ATTEST } from '../base/layout.ts';
import { ifWritable, listFolder, readText, writeFile } from '../disk/atomic-file.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** From this many loose segments on, archiving is worth it. */
export const MANY_LOOSE = 1000;

/** Larger segments gain little, and packing a thousand of them would hold a writer up. */
const MOST_EVENTS = 100;

/** For after a seal, outside the folder's lock. If it fails, nothing is lost, and the seal stands. */
export async function archiveIfDue(workspace: Workspace): Promise<void> {
  if (workspace.repository) return;
  const loose = listFolder(join(workspace.root, ATTEST)).length;
  if (loose < MANY_LOOSE) return;
  // How many stayed loose at the last try, so that a trail that cannot be archived is not verified at every seal.
  const note = join(workspace.store().stateFolder, 'left-loose');
  const noteLeft = (count: number): unknown => ifWritable(() => writeFile(note, String(count), { durable: false }));
  if (loose < Number(readText(note) ?? 0) + MANY_LOOSE) return;
  noteLeft(loose);
  try {
    noteLeft((await (await import('./pack.ts')).archiveSegments(workspace, { mostEvents: MOST_EVENTS })).loose);
  } catch (error) {
    if (!(error instanceof MnemaError) && !systemCode(error)) throw error;
  }
}
