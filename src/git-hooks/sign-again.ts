import type { CheckedTrail } from '../check/check.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import { liveSignatures, type Signature } from '../memory/history.ts';
import { unclearedFlags } from '../memory/judge-version.ts';
import type { FileState } from '../memory/state.ts';
import type { SoundSegment } from '../verify/segment.ts';
import type { Restatement } from './choose-staged.ts';

/**
 * A copy of the signature that one of the `waiting` segments has for this staged version. Signatures of
 * one version agree, so the two stand side by side once the first is committed. `whole` includes the waiting ones.
 */
export function signAgain(
  file: FileState,
  waiting: readonly SoundSegment[],
  { ledger: whole, settings }: CheckedTrail,
): Restatement['signs'][number] | undefined {
  const history = whole.history(file.path, file.class);
  const { signatures } = history;
  const live = liveSignatures(signatures);
  if (!live.every(({ digest, stored }) => file.version === (stored ?? digest))) return undefined;
  // Apart from the write that carries the flags, an agent's signature would pass flagged lines.
  const isFlagged = ({ role, digest }: Signature): boolean =>
    role === 'agent' && unclearedFlags(history, digest, whole.reaches).some(isSeriousFlag);
  if (settings.config.flagsAreDrift && live.some(isFlagged)) return undefined;
  for (const { key, contents } of waiting) {
    const sign = contents.signs?.find(({ id }) => live.some((it) => it.id === id));
    if (!sign) continue;
    const { id: _id, at: _at, ...data } = sign;
    // The first may replace the committed signature only by way of others that wait too.
    const isWaiting = ({ id }: { id: string }): boolean => !file.history.signatures.some((it) => it.id === id);
    const replaced = [...file.live, ...signatures.filter((it) => isWaiting(it) && !live.includes(it))];
    return { key, data: { ...data, replaces: [...new Set([...data.replaces, ...replaced.map(({ id }) => id)])] } };
  }
  return undefined;
}
