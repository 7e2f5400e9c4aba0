/** The stamps that one working folder still owes. Each is noted before it is tried, so no outage or crash loses one. */
import * as v from 'valibot';
import { StateFile } from '../disk/state-file.ts';
import { Position } from '../verify/anchors/statement.ts';
import { queuePath } from './anchor-files.ts';
import type { ProjectStore } from './project-store.ts';

const Waiting = v.object({
  /** The provider's id. */
  provider: v.string(),
  position: Position,
  since: v.string(),
  /** Why the last try failed. */
  problem: v.optional(v.string()),
});
export type Waiting = v.InferOutput<typeof Waiting>;

const Queue = v.array(Waiting);

export class StampQueue {
  private readonly file: StateFile<typeof Queue>;

  constructor(store: ProjectStore) {
    this.file = new StateFile(queuePath(store), Queue, []);
  }

  read(): Waiting[] {
    return this.file.read();
  }

  /** A branch's newer heads take the place of its older ones, which they cover. */
  put(stamp: Waiting): Promise<void> {
    return this.file.change((queue) => {
      const since = queue.find((other) => isSameTarget(other, stamp))?.since ?? stamp.since;
      return [...queue.filter((other) => !isSameTarget(other, stamp)), { ...stamp, since }];
    });
  }

  remove(stamp: Waiting): Promise<void> {
    return this.file.change((queue) => queue.filter((other) => !isSameTarget(other, stamp)));
  }
}

function isSameTarget(a: Waiting, b: Waiting): boolean {
  return a.provider === b.provider && a.position.branch === b.position.branch;
}
