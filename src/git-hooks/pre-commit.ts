/**
 * The pre-commit hook. It seals the journal, puts back what the commit would lose, and adds the trail
 * files that belong to what is staged. A signature of a file that is not staged waits.
 */

import fs from 'node:fs';
import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import { checkFolder } from '../check/check.ts';
import type { Words } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { changeIndex } from '../git/staging.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import { isAt } from '../observe/discards.ts';
import type { SoundSegment } from '../verify/segment.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { restoreRecovered } from '../write/restore-recovered.ts';
import { CommitChecker, type Objections } from './added-drift.ts';
import { StagedTrail, type StagingChoice } from './choose-staged.ts';

export interface CommitCheck {
  outcome: StagingChoice | Objections;
  /** Files of the drift that are no drift in the working folder, so that staging them mends it. */
  mendedByAdding: ReadonlySet<string>;
  /** Why events are still pending. It stops no commit. */
  unsealed?: Words;
  restored: string[];
  /** Whether the repair is on the record. A stranger's cannot be. */
  logged: boolean;
}

/** `indexFile` is the absolute path of the index that git will commit. */
export async function preCommit(workspace: Workspace, indexFile: string | undefined): Promise<CommitCheck> {
  let unsealed = await sealPending(workspace);
  const readStaged = (): Promise<StagedTrail> =>
    withFolderLock(workspace, () => new StagedTrail(new CommitChecker(workspace), indexFile));
  let staged = await readStaged();

  const restored: string[] = [];
  const unlogged: string[] = [];
  const recovered = staged.checked.basis?.recovered;
  if (recovered?.files.size && staged.checked.basis?.keys.length) {
    restored.push(...(await restoreRecovered(workspace, recovered)));
    unlogged.push(...restored);
    staged = await readStaged();
  }
  // A segment that comes back can name parents that are missing too.
  while (!staged.hasNoTrail() && (restored.length > 0 || staged.checked.findings.some(leavesFilesInDoubt))) {
    const { putBack } = await import('../maintain/put-back.ts');
    const { paths, logged } = await putBack(workspace, staged.checked, staged.isStaged);
    if (paths.length === 0) break;
    restored.push(...paths);
    if (!logged) unlogged.push(...paths);
    staged = await readStaged();
  }
  let logged = false;
  if (restored.length > 0) {
    logged = await (await import('../maintain/repair.ts')).logRepair(workspace, unlogged);
    unsealed = await sealPending(workspace);
    staged = await readStaged();
  }

  let outcome = staged.choose();
  const behind = 'drift' in outcome ? outcome.drift : outcome.waitingFor;
  if (!unsealed && behind.some(({ history }) => history.steps.length > 0)) {
    const { setAsideWrites } = await import('./set-aside.ts');
    if (await setAsideWrites(workspace, behind, 'drift' in outcome)) {
      staged = await readStaged();
      outcome = staged.choose();
    }
  }
  const restatement = staged.restatement(outcome);
  if (restatement && (await (await import('./restate.ts')).restate(workspace, restatement))) {
    const waitingFor = 'add' in outcome ? outcome.waitingFor : outcome.drift;
    staged = await readStaged();
    outcome = staged.choose(restatement.heldBack);
    if ('add' in outcome) outcome = { ...outcome, waitingFor };
  }
  if ('drift' in outcome && !unsealed) {
    const drift = await (await import('./stashed-signatures.ts')).replaceStashedSignatures(workspace, outcome.drift);
    if (drift === 'signed') staged = await readStaged();
    outcome = drift === 'signed' ? staged.choose() : { ...outcome, drift };
  }
  const passedBy = 'add' in outcome && !unsealed ? filesPastTheirWrites(workspace, staged.taken(outcome)) : [];
  if ('add' in outcome && passedBy.length > 0)
    outcome = await (await import('./left-out.ts')).keepLeftOutWrites(workspace, staged, outcome, passedBy);
  if ('add' in outcome) changeIndex(staged.repository, indexFile, outcome);
  const mendedByAdding = new Set('drift' in outcome ? await soundInFolder(workspace, outcome.drift) : []);
  return { outcome, mendedByAdding, unsealed, restored, logged };
}

/** The files that the folder does not have as these segments leave them, or some of whose work may have been stashed. Git is not asked. */
function filesPastTheirWrites(workspace: Workspace, segments: readonly SoundSegment[]): string[] {
  const ends = new Map<string, string | null>();
  const stashed = new Set<string>();
  for (const { contents } of segments) {
    for (const [path, before, after, marks] of contents.steps ?? []) {
      const isBroken = ends.has(path) && ends.get(path) !== before;
      if (isBroken || marks?.stashed || marks?.carried) stashed.add(path);
      ends.set(path, after);
    }
    for (const sign of contents.signs ?? []) {
      if (ends.has(sign.path)) ends.set(sign.path, sign.digest);
      if (sign.stashed) stashed.add(sign.path);
    }
  }
  return [
    ...stashed,
    ...[...ends].flatMap(([path, version]) => (stashed.has(path) || isAt(workspace, path, version) ? [] : path)),
  ];
}

/** Most commits have nothing to seal, and load nothing for it. */
async function sealPending(workspace: Workspace): Promise<Words | undefined> {
  // Taking the lock first brings in the events that a removed worktree or a dead container left.
  const batches = await withFolderLock(workspace, () => {
    const project = workspace.claimedProject();
    return project ? workspace.storeOf(project.id).journal.batches() : [];
  });
  if (!batches.some(({ path }) => fs.statSync(path, { throwIfNoEntry: false })?.size)) return undefined;
  try {
    await (await import('../write/seal.ts')).sealJournal(workspace);
    return undefined;
  } catch (error) {
    if (error instanceof MnemaError) return error;
    if (systemCode(error)) return { message: messageOf(error), remedy: 'Mend that, then run: mnema audit checkpoint' };
    throw error;
  }
}

async function soundInFolder(workspace: Workspace, drift: readonly FileState[]): Promise<string[]> {
  if (drift.length === 0) return [];
  const { files } = await checkFolder(workspace, { paths: drift.map(({ path }) => path) });
  const inFolder = new Map(files.map((file) => [file.path, file]));
  return drift.flatMap(({ path, version }) => {
    const file = inFolder.get(path);
    const isSound = !file || (file.state !== 'unknown' && !isDrift(file));
    return isSound && (file ? file.version : null) !== version ? path : [];
  });
}
