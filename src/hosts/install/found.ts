/** The files that were there before a host was set up. */
import { join } from 'node:path';
import { checkFolder } from '../../check/check.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { readTracked } from '../../memory/scan.ts';
import type { FileState } from '../../memory/state.ts';
import { parseVersion } from '../../memory/version.ts';
import { KnownFiles } from '../../observe/known-files.ts';
import { ObservedEvents } from '../../observe/observed-events.ts';
import { requireSound } from '../../report/refusal.ts';
import { localPaths } from '../../workspace/local-paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/**
 * Logs a write of each new file that was not `trackedBefore`, and gives their number. They become `unreviewed`: nobody has
 * read them. A new name for a critical file that is in doubt is left out, or the change would pass the guard under it.
 */
export async function logAsFound(workspace: Workspace, trackedBefore: readonly FileState[] = []): Promise<number> {
  const known = new Set(trackedBefore.map(({ path }) => path));
  const placeOf = ({ path }: FileState): string => realPath(join(workspace.root, path));
  const isInDoubt = (file: FileState): boolean =>
    file.class === 'critical' && (file.state === 'suspect' || file.state === 'unknown');
  const inDoubt = new Set(trackedBefore.filter(isInDoubt).map(placeOf));
  const checked = await checkFolder(workspace);
  const { settings, store } = requireSound(checked);
  const files = checked.files.filter(
    (file) => file.reason === 'new' && file.version && !known.has(file.path) && !inDoubt.has(placeOf(file)),
  );
  const found = files.flatMap((file) => file.found ?? []);
  // The content is what `diff` and `restore` go back to after a silent change.
  if (settings.config.capture !== 'off') {
    readTracked(workspace.tree, found, ({ path, version = '' }, bytes) => {
      const { digest } = parseVersion(version);
      if (digest) store.content.add(digest, bytes, path);
    });
  }
  const local = localPaths(workspace, found);
  const events = new ObservedEvents(workspace, { calls: [], held: [], files: new KnownFiles([]) }, settings);
  const openedAt = Date.now();
  const call = {
    id: `found-${openedAt}`,
    operation: 'found',
    agent: 'mnema',
    openedAt,
    policy: '',
    unread: [],
    stashes: [],
  };
  for (const { path, aliases = [], version = null } of files) {
    for (const name of [path, ...aliases])
      events.addWrite({ path: name, before: null, after: version, local: local.has(path) || undefined }, call, []);
  }
  await (await events.append())?.settle();
  return files.length;
}
