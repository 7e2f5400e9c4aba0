import { liveSignatures } from '../memory/history.ts';
import type { Ledger } from '../memory/ledger.ts';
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
  whole: Ledger,
): Restatement['signs'][number] | undefined {
  const { signatures } = whole.history(file.path, file.class);
  const live = liveSignatures(signatures);
  if (!live.every(({ digest, stored }) => file.version === (stored ?? digest))) return undefined;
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
