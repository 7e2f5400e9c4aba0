/** Lets audited calls that name the same file take turns, across processes, so that each write is credited to the right one. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '#crypto';
import { Lock } from '../disk/lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** One call may be waiting for the other. Past this it runs anyway, and its writes name both as candidates. */
const PATIENCE_MS = 30_000;
const PAUSE_MS = 8;

/** The locks of the calls that the present one is made within. */
const outer = new AsyncLocalStorage<readonly string[]>();

/** `work` is told whether it has these files to itself. */
export function withFileLocks<Value>(
  workspace: Workspace,
  paths: readonly string[],
  work: (exclusive: boolean) => Promise<Value>,
): Promise<Value> {
  // Paths share 256 lock files, which are always taken in the same order.
  const folder = join(workspace.store().stateFolder, 'file-locks');
  const wanted = [...new Set(paths.map((path) => join(folder, sha256(path.toLowerCase()).slice(0, 2))))].sort();
  const held = outer.getStore() ?? [];
  const deadline = Date.now() + PATIENCE_MS;
  const take = async ([next, ...rest]: readonly string[], exclusive: boolean): Promise<Value> => {
    if (next === undefined) return outer.run([...held, ...wanted], work, exclusive);
    while (!held.includes(next) && Date.now() < deadline) {
      const done = await new Lock(next).holdIfFree(async () => ({ value: await take(rest, exclusive) }));
      if (done) return done.value;
      await sleep(Math.random() * PAUSE_MS);
    }
    return take(rest, false);
  };
  return take(wanted, true);
}
