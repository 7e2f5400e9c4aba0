/** What the machine's home holds about a project's anchors. */
import fs from 'node:fs';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';
import { KeyedCache } from './cache/keyed-cache.ts';
import type { ProjectStore } from './project-store.ts';

export function anchorFolder({ folder }: ProjectStore): string {
  return pathIn(folder, 'anchors');
}

/** Held while one working folder stamps. */
export function stampLock({ stateFolder }: ProjectStore): Lock {
  return new Lock(pathIn(stateFolder, 'stamp.lock'));
}

export function queuePath({ stateFolder }: ProjectStore): string {
  return pathIn(stateFolder, 'anchor-queue.json');
}

/** An empty queue is `[]`. */
export function hasQueuedStamps(store: ProjectStore): boolean {
  return (fs.statSync(queuePath(store), { throwIfNoEntry: false })?.size ?? 0) > '[]'.length;
}

/** Raise this when a check of receipts becomes stricter. */
const EDITION = 2;

/** What checking receipts has established, by digests of all that it rested on. */
export class ReceiptCache extends KeyedCache {
  constructor(store: ProjectStore) {
    super(pathIn(store.folder, 'cache', `receipts-${EDITION}`));
  }
}
