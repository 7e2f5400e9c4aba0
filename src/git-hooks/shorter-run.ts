import { POLICY } from '../base/layout.ts';
import type { FileHistory } from '../memory/history.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import type { Contents } from '../verify/contents.ts';
import { FileInHistory } from '../verify/file-in-history.ts';
import type { JudgedSegment } from '../verify/trail.ts';
import type { SignedTrail } from '../verify/verify.ts';

/**
 * How many of the new segments in `run` to try next, after all of them left `drift`: the most with which
 * those files might be no drift. Undefined if no number will do. It only saves attempts, and decides no verdict.
 */
export function shorterRun(
  run: readonly JudgedSegment[],
  drift: readonly FileState[],
  basis: SignedTrail,
): number | undefined {
  const files = new Map(drift.map((file) => [file.path, file]));
  const drifted = new Set(files.keys());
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
      const past = new FileInHistory(basis, path, file.found?.source ?? path);
      const judgement = judgeVersion(
        kept(file.history.inFull?.() ?? file.history),
        file.version,
        basis.ledger.reaches,
        past,
      );
      if (isDrift({ class: file.class, ...judgement })) drifted.add(path);
      else drifted.delete(path);
    }
    if (drifted.size === 0) return length;
  }
  return undefined;
}

function concernsEveryFile({ signs, revokes, rotates, accepts }: Contents): boolean {
  return !!(revokes || rotates || accepts || signs?.some(({ path }) => path === POLICY));
}
