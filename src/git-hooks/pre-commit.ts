/** The pre-commit hook: seal, put back what the commit would lose, and stage what it can take. */
import fs from 'node:fs';
import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import type { CheckedTrail } from '../check/check.ts';
import type { Words } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { changeIndex } from '../git/staging.ts';
import { judgeVersion } from '../memory/history.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { narrowed } from '../memory/selection.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Gate, type Objections } from './added-drift.ts';
import { Proposal, type StagingChoice } from './choose-staged.ts';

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
  const propose = (): Promise<Proposal> =>
    withFolderLock(workspace, () => new Proposal(new Gate(workspace), indexFile));
  let proposal = await propose();

  const restored: string[] = [];
  const unlogged: string[] = [];
  // A segment that comes back can name parents that are missing too.
  while (!proposal.hasNoTrail() && (restored.length > 0 || proposal.checked.findings.some(leavesFilesInDoubt))) {
    const { putBack } = await import('../maintain/put-back.ts');
    const { paths, logged } = await putBack(workspace, proposal.checked, proposal.isStaged);
    if (paths.length === 0) break;
    restored.push(...paths);
    if (!logged) unlogged.push(...paths);
    proposal = await propose();
  }
  let logged = false;
  if (restored.length > 0) {
    logged = await (await import('../maintain/repair.ts')).logRepair(workspace, unlogged);
    unsealed = await sealPending(workspace);
    proposal = await propose();
  }

  const outcome = proposal.choose();
  if ('add' in outcome) changeIndex(proposal.repository, indexFile, outcome);
  const drift = 'drift' in outcome ? outcome.drift : outcome.waitingFor;
  const { basis } = proposal.checked;
  const mendedByAdding = new Set(basis && drift.length > 0 ? soundInFolder(workspace, basis, drift) : []);
  return { outcome, mendedByAdding, unsealed, restored, logged };
}

/** Most commits have nothing to seal, and load nothing for it. */
async function sealPending(workspace: Workspace): Promise<Words | undefined> {
  const project = workspace.claimedProject();
  const batches = project ? workspace.storeOf(project.id).journal.batches() : [];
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

function soundInFolder({ tree }: Workspace, { settings, ledger }: CheckedTrail, drift: readonly FileState[]): string[] {
  const paths = new Set(drift.map(({ path }) => path));
  const tracked = listTracked(tree, narrowed(settings.policy, [...paths])).filter(({ path }) => paths.has(path));
  const found = new Map(readTracked(tree, tracked).map(({ path, version }) => [path, version]));
  return drift.flatMap((file) => {
    const version = found.has(file.path) ? found.get(file.path) : null;
    if (version === undefined || version === file.version) return [];
    return isDrift({ ...file, ...judgeVersion(file.history, version, ledger.reaches) }) ? [] : [file.path];
  });
}
