/** Gathers what a reviewer needs to know of a change. */
import { groupBy } from '../base/collections.ts';
import { type Checked, checkCommit } from '../check/check.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { records } from '../git/run.ts';
import { liveSignatures } from '../memory/history.ts';
import { type FileState, needsAttention } from '../memory/state.ts';
import { diffVersions } from '../query/diff.ts';
import { type Revision, revisions } from '../query/file-history.ts';
import { openReader, type TrailReader } from '../query/trail-reader.ts';
import { signedVersion } from '../query/version-names.ts';
import type { ChangedFile, ChangeSummary } from '../report/change-summary.ts';
import { fileReport } from '../report/report.ts';
import { publishedSkills } from '../skills/published.ts';
import { requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CheckedChange } from './check-change.ts';
import { approveCommand } from './forge.ts';

/** `revision` is what was verified, if not the working folder. With no base, a file has changed if it is not as signed. */
export async function summarize(
  workspace: Workspace,
  change: CheckedChange,
  revision?: string,
): Promise<ChangeSummary> {
  const { checked, report } = change;
  const prefix = workspace.repository?.prefix ?? '';
  const summary = { report, prefix, approve: approveCommand(workspace, revision), files: [], skills: [] };
  const { basis, findings } = checked;
  if (!basis || findings.some(leavesFilesInDoubt)) return summary;

  const reader = await openReader(workspace, {}, checked);
  const start = change.base && startOf(workspace, change.base, revision);
  const before = new Map(
    change.base
      ? start?.files.map(({ path, version }) => [path, version])
      : checked.files.map((file) => [file.path, signedVersion(file)]),
  );
  const now = new Map(checked.files.map((file) => [file.path, file]));
  const inherited = new Set(report.files.flatMap((file) => (file.inherited ? file.path : [])));
  const writes = groupBy(newWrites(reader, start, !change.base), ({ path }) => path);
  const files = [...new Set([...now.keys(), ...before.keys()])].flatMap((path): ChangedFile | [] => {
    const [file, was] = [now.get(path), before.get(path) ?? null];
    const isAmiss = !!file && !inherited.has(path) && needsAttention(file);
    // A file that git ignores is no part of a change.
    if (!isAmiss && ((file ? file.version : null) === was || (change.base && file?.local))) return [];
    return { ...describeFile(reader, path, file, was), sessions: sessionsOf(writes.get(path) ?? []) };
  });
  const seen = files.map(({ path }) => ({ path, version: now.has(path) ? now.get(path)?.version : null }));
  return { ...summary, files, skills: await publishedSkills(basis.tree, basis.settings.config.publishers, seen) };
}

/** The commit at which the change left its base. It only decides what is listed, never what passes. */
function startOf(
  workspace: Workspace,
  base: NonNullable<CheckedChange['base']>,
  revision = 'HEAD',
): Checked | undefined {
  const repository = requireRepository(workspace);
  const tip = repository.findCommit(revision);
  const [fork = base.commit] = records(tip ? repository.ask(['merge-base', base.commit, tip]) : undefined, '\n');
  return fork === base.commit ? base.checked : checkCommit(workspace, fork);
}

/** The logged writes that `start` lacks, or else those since each file was last signed. */
function newWrites({ log }: TrailReader, start: Checked | undefined, sinceSigned: boolean): Revision[] {
  const old = new Set(start?.trail?.segments.map(({ name }) => name));
  const all = [...revisions(log)].filter(({ event }) => !old.has(event.segment ?? ''));
  const signedAt = new Map(
    all.flatMap(({ path, replaces }, index) => (sinceSigned && replaces ? [[path, index]] : [])),
  );
  return all.filter(
    ({ path, replaces, unattributed }, index) => !replaces && !unattributed && index > (signedAt.get(path) ?? -1),
  );
}

function sessionsOf(writes: readonly Revision[]): string[] {
  return [...new Set(writes.map(({ event }) => [event.agent ?? event.actor, event.session].filter(Boolean).join(' ')))];
}

function describeFile(
  { basis, versions }: TrailReader,
  path: string,
  file: FileState | undefined,
  was: string | null,
): Omit<ChangedFile, 'sessions'> {
  const live =
    file?.live ??
    liveSignatures(basis.ledger.history(path, basis.settings.policy.classOf(path) ?? 'critical').signatures);
  const signers = (version: string | null | undefined): string[] => [
    ...new Set(
      live.filter(({ digest }) => digest === version || file?.state === 'combined').map(({ signer }) => signer),
    ),
  ];
  if (!file) {
    // A file that is signed as deleted is not listed, and nor is one that the policy has let go.
    const change = basis.settings.policy.classOf(path) ? 'deleted' : 'no longer tracked';
    return { path, change, signedBy: signers(null), flags: [] };
  }
  const diff = diffVersions(versions, path, was, file.version);
  const change = was === file.version ? 'unchanged' : diff.change;
  return { path, change, file: fileReport(file), signedBy: signers(file.version), flags: diff.flags };
}
