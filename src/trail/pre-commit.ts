/** The pre-commit hook: seal, put back what the commit would lose, and stage what it can take. */
import fs from 'node:fs';
import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import { changeIndex } from '../git/staging.ts';
import { judgeVersion } from '../memory/history.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { narrowed } from '../memory/selection.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import type { Words } from '../report/wording.ts';
import { cloudsFiles } from '../verify/findings.ts';
import type { Basis } from './advice.ts';
import { Gate, type Objections } from './gate.ts';
import { type Choice, Proposal } from './proposal.ts';
import { atRest } from './rest.ts';
import type { Workspace } from './workspace.ts';

export interface CommitCheck {
  outcome: Choice | Objections;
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
  const propose = (): Promise<Proposal> => atRest(workspace, () => new Proposal(new Gate(workspace), indexFile));
  let proposal = await propose();

  const restored: string[] = [];
  const unlogged: string[] = [];
  // A segment that comes back can name parents that are missing too.
  while (!proposal.hasNoTrail() && (restored.length > 0 || proposal.examination.findings.some(cloudsFiles))) {
    const { putBack } = await import('./put-back.ts');
    const { paths, logged } = await putBack(workspace, proposal.examination, proposal.isStaged);
    if (paths.length === 0) break;
    restored.push(...paths);
    if (!logged) unlogged.push(...paths);
    proposal = await propose();
  }
  let logged = false;
  if (restored.length > 0) {
    logged = await (await import('./repair.ts')).logRepair(workspace.fresh(), unlogged);
    unsealed = await sealPending(workspace.fresh());
    proposal = await propose();
  }

  const outcome = proposal.choose();
  if ('add' in outcome) changeIndex(proposal.repository, indexFile, outcome);
  const drift = 'drift' in outcome ? outcome.drift : outcome.waitingFor;
  const { basis } = proposal.examination;
  const mendedByAdding = new Set(basis && drift.length > 0 ? soundInFolder(workspace, basis, drift) : []);
  return { outcome, mendedByAdding, unsealed, restored, logged };
}

/** Most commits have nothing to seal, and load nothing for it. */
async function sealPending(workspace: Workspace): Promise<Words | undefined> {
  const project = workspace.claimedProject();
  const batches = project ? workspace.storeOf(project.id).journal.batches() : [];
  if (!batches.some(({ path }) => fs.statSync(path, { throwIfNoEntry: false })?.size)) return undefined;
  try {
    await (await import('./seal.ts')).sealJournal(workspace);
    return undefined;
  } catch (error) {
    if (error instanceof MnemaError) return error;
    if (systemCode(error)) return { message: messageOf(error), remedy: 'Mend that, then run: mnema audit checkpoint' };
    throw error;
  }
}

function soundInFolder({ tree }: Workspace, { settings, ledger }: Basis, drift: readonly FileState[]): string[] {
  const paths = new Set(drift.map(({ path }) => path));
  const tracked = listTracked(tree, narrowed(settings.policy, [...paths])).filter(({ path }) => paths.has(path));
  const found = new Map(readTracked(tree, tracked).map(({ path, version }) => [path, version]));
  return drift.flatMap((file) => {
    const version = found.has(file.path) ? found.get(file.path) : null;
    if (version === undefined || version === file.version) return [];
    return isDrift({ ...file, ...judgeVersion(file.history, version, ledger.reaches) }) ? [] : [file.path];
  });
}
