import { join } from 'node:path';
import { Lock } from '../disk/lock.ts';
import { addToFolder, existsInFolder } from '../disk/safe-write.ts';
import { replaceSpool } from '../home/spool-files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { GrowingSegment } from './growing-segment.ts';
import type { Sealer } from './sealer.ts';

/** A spool is made again at every append, mostly of the same lines. */
const readers = new WeakMap<Workspace, GrowingSegment>();

/** Keeps all that is pending in the trail's folder too, where it outlives this home. Returns the size of what is kept. */
export function writeSpool(workspace: Workspace, sealer: Sealer): Promise<number> {
  const store = workspace.store();
  const folder = workspace.sealInto ?? workspace.root;
  const growing = readers.get(workspace) ?? new GrowingSegment();
  readers.set(workspace, growing);
  return new Lock(join(store.stateFolder, 'spool.lock')).hold(async () => {
    const spool = await sealer.provisional(growing.read);
    for (const [path, text] of sealer.keyFiles())
      if (!existsInFolder(workspace.root, path)) addToFolder(folder, path, text);
    replaceSpool(folder, store, spool);
    return spool.reduce((size, { segment }) => size + segment.length, 0);
  });
}
