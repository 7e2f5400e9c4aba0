/** What the machine's home holds about a project's anchors. */
import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseAs } from '../base/json.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import type { ProjectStore } from './project-store.ts';

export function anchorFolder({ folder }: ProjectStore): string {
  return join(folder, 'anchors');
}

/** Held while one working folder stamps. */
export function stampLock({ stateFolder }: ProjectStore): Lock {
  return new Lock(join(stateFolder, 'stamp.lock'));
}

export function queuePath({ stateFolder }: ProjectStore): string {
  return join(stateFolder, 'anchor-queue.json');
}

/** An empty queue is `[]`. */
export function hasQueuedStamps(store: ProjectStore): boolean {
  return (fs.statSync(queuePath(store), { throwIfNoEntry: false })?.size ?? 0) > '[]'.length;
}

/** Raise this when a check of receipts becomes stricter. */
const EDITION = 1;

/** What checking receipts has established, by digests of all that it rested on. */
export class ReceiptCache {
  private readonly path: string;
  private readonly facts: Map<string, string>;
  private changed = false;

  constructor(store: ProjectStore) {
    this.path = join(store.folder, 'cache', `receipts-${EDITION}`);
    this.facts = new Map(parseAs(v.array(v.tuple([v.string(), v.string()])), readText(this.path) ?? ''));
  }

  get(key: string): string | undefined {
    return this.facts.get(key);
  }

  set(key: string, fact: string): void {
    this.changed ||= this.facts.get(key) !== fact;
    this.facts.set(key, fact);
  }

  save(): void {
    if (this.changed) ifWritable(() => writeFile(this.path, JSON.stringify([...this.facts]), { durable: false }));
    this.changed = false;
  }
}
