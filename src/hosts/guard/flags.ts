/** The flags of unsigned lines, found afresh in the content: a write's event has only its writer's word for them. */

import { join } from 'node:path';
import type { Checked } from '../../check/check.ts';
import { KeyedCache } from '../../home/cache/keyed-cache.ts';
import type { FlaggedLine } from '../../memory/flags/flags.ts';
import { isSeriousFlag } from '../../memory/flags/names.ts';
import { type FileState, isSignedByAgent } from '../../memory/state.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { versionKey } from './state.ts';

/** The lines that hide text, run a download or hold a secret, by path. A version that had none is not searched again. */
export async function seriousFlags(
  workspace: Workspace,
  { basis, files }: Checked,
): Promise<Map<string, FlaggedLine[]>> {
  const unsigned = files.filter(
    (file) =>
      file.state === 'unreviewed' ||
      (file.state === 'suspect' ? file.reason !== 'uncovered' : file.state !== 'unknown' && isSignedByAgent(file)),
  );
  if (!basis?.settings.config.flagsAreDrift || unsigned.length === 0) return new Map();
  const clean = new KeyedCache(join(basis.store.folder, 'cache', 'unflagged'));
  const keyOf = ({ path, version, live }: FileState): string => versionKey(String(live[0]?.digest), path, version);
  const due = unsigned.filter((file) => clean.get(keyOf(file)) === undefined);
  if (due.length === 0) return new Map();

  const all = (await import('../../query/unsigned-flags.ts')).unsignedFlags(workspace, basis, due);
  const serious = [...all].map(
    ([path, lines]) => [path, lines.filter(({ flags }) => flags.some(isSeriousFlag))] as const,
  );
  const flagged = new Map(serious.filter(([, lines]) => lines.length > 0));
  for (const file of due) if (!flagged.has(file.path)) clean.set(keyOf(file), '');
  clean.save();
  return flagged;
}
