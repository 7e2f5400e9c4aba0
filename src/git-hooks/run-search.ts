import { POLICY } from '../base/layout.ts';
import type { FileHistory, Reaches } from '../memory/history.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import type { Contents } from '../verify/contents.ts';
import type { JudgedSegment } from '../verify/trail.ts';

/**
 * The next length, below that of `run`, at which these files might be no drift; undefined if there
 * is none. Only a file that the dropped segment speaks of is judged again, by its own history alone.
 */
export function shorterRun(
  run: readonly JudgedSegment[],
  drift: readonly FileState[],
  reaches: Reaches,
): number | undefined {
  const files = new Map(drift.map((file) => [file.path, file]));
  const amiss = new Set(files.keys());
  const dropped = new Set<string | undefined>();
  const kept = ({ signatures, steps }: FileHistory): FileHistory => ({
    signatures: signatures.filter(({ segment }) => !dropped.has(segment)),
    steps: steps.filter(({ segment }) => !dropped.has(segment)),
  });
  for (const [length, { sound }] of [...run.entries()].reverse()) {
    if (!sound || concernsEveryFile(sound.contents)) return length;
    dropped.add(sound.root);
    const { signs = [], steps = [] } = sound.contents;
    for (const path of new Set([...signs.map((sign) => sign.path), ...steps.map(([stepped]) => stepped)])) {
      const file = files.get(path);
      if (file?.version === undefined) continue;
      if (isDrift({ ...file, ...judgeVersion(kept(file.history), file.version, reaches) })) amiss.add(path);
      else amiss.delete(path);
    }
    if (amiss.size === 0) return length;
  }
  return undefined;
}

function concernsEveryFile({ signs, revokes, rotates, accepts }: Contents): boolean {
  return !!(revokes || rotates || accepts || signs?.some(({ path }) => path === POLICY));
}
