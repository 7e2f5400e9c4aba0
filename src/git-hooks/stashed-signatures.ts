/**
 * A plain `git stash` takes signed text and leaves its signature, which every later segment then follows. A commit
 * of those must take it along, replaced. A copy of it then waits for the commit that has the stashed text.
 */

import { type CheckedTrail, checkFolder } from '../check/check.ts';
import type { Signature } from '../memory/history.ts';
import { type FileState, hasStashedSignature } from '../memory/state.ts';
import { stashedWorkOf } from '../observe/stashed-writes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Restatement } from './choose-staged.ts';
import { restate } from './restate.ts';

type Copy = Restatement['signs'][number];

/**
 * If this drift is only that stashes hold the files' signed text, signs HEAD's versions again in its place. This
 * machine's own key must have given both signatures of each file. Otherwise it gives the drift, with those files marked.
 */
export async function replaceStashedSignatures(
  workspace: Workspace,
  drift: readonly FileState[],
): Promise<'signed' | FileState[]> {
  const paths = drift.flatMap(({ path, reason }) => (reason === 'rolled-back' || reason === 'merged' ? path : []));
  const checked = paths.length > 0 ? await checkFolder(workspace, { paths }) : undefined;
  const signs: Copy[] = [];
  const marked = drift.map((staged): FileState => {
    const file = checked?.files.find(({ path, version }) => path === staged.path && version === staged.version);
    if (!checked?.basis || !file?.version || !hasStashedSignature(file)) return staged;
    const copy = signatureOfHead(checked.basis, file);
    if (copy) signs.push(copy);
    return { ...staged, setAside: 'stashed' };
  });
  return signs.length > 0 && signs.length === drift.length && (await restate(workspace, { signs })) ? 'signed' : marked;
}

function signatureOfHead(basis: CheckedTrail, file: FileState): Copy | undefined {
  const { state, version, live, history } = file;
  const inHead = history.signatures.findLast(({ digest }) => digest === version);
  const [stashed, other] = live.filter(({ digest }) => digest !== version);
  if (state !== 'verified' || !inHead || !stashed || other) return undefined;
  if (!stashedWorkOf(basis, file)?.versions().includes(stashed.digest)) return undefined;
  const copy = copyOf(basis, { ...inHead, replaces: live.map(({ id }) => id) }, [stashed.digest]);
  return copy?.key === keyOf(basis, stashed) ? copy : undefined;
}

/** A copy of the stashed signature that this file's live one replaced, if a pop needs it. */
export function stashedSignature(basis: CheckedTrail, file: FileState): Copy | undefined {
  const { state, setAside, version, local } = file;
  if (state !== 'verified' || setAside || !version || local) return undefined;
  const signature = stashedWorkOf(basis, file)?.replacedSignature(version);
  // Naming the file's version keeps that green if the commit is given up after the hook has run.
  return signature && copyOf(basis, signature, [version]);
}

function keyOf({ trail }: CheckedTrail, { segment }: Signature): string | undefined {
  return trail.graph.get(segment)?.key;
}

function copyOf(basis: CheckedTrail, signature: Signature, stashed: Signature['stashed']): Copy | undefined {
  const { id: _id, at: _at, segment: _segment, signer: _signer, role: _role, ...data } = signature;
  const key = keyOf(basis, signature);
  return key === undefined ? undefined : { key, data: { ...data, stashed } };
}
