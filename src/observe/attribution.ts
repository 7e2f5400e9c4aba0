/**
 * Turns changes that no file tool explains into steps. Here the last known version may be out of date
 * with nothing amiss: `record` signs, and git swaps files and segments together. So the trail is asked.
 */
import { readHeads } from '../check/read-heads.ts';
import { broughtByGit, recentMoves } from '../git/brought.ts';
import { type FileHistory, liveSignatures } from '../memory/history.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import { formatVersion, parseVersion } from '../memory/version.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { fileEvidence } from '../verify/files.ts';
import { readPending } from '../verify/journal.ts';
import { signedSettings } from '../verify/signed.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { SeenChange } from './changed-files.ts';
import type { HeldStep, Observations, OpenCall } from './state.ts';

/** A change, with the open calls that could have made it. */
export interface Claim extends SeenChange {
  calls: OpenCall[];
}

type Version = string | null;

/** What the trail says of one file. */
interface Account {
  /** Whether it would be `verified` or `unreviewed` at a version, now or at an earlier point of its run. */
  accepts(version: Version): boolean;
  accepted(version: Version): boolean;
  signed: Version;
  signedAt: number;
  /** The version at which the trail expects it. */
  tip: Version;
}

/** It marks the files that the trail does not account for as `stray`. */
export async function attribute(
  workspace: Workspace,
  observations: Observations,
  claims: readonly Claim[],
): Promise<HeldStep[]> {
  const accountOf = await readAccounts(workspace, observations.held);
  const brought = askGit(workspace, observations, claims);
  return claims.flatMap((claim) => stepsOf(claim, accountOf(claim), brought.get(claim.path)));
}

function stepsOf({ path, known, now, calls }: Claim, account: Account, brought: Version | undefined): HeldStep[] {
  const { accepts, signed } = account;
  const steps: HeldStep[] = [];
  const { version } = now;
  let from = known?.version ?? null;
  const stray = !!known?.stray && !accepts(from);
  const step = (after: Version, credited: OpenCall[]): void => {
    if (after !== from) steps.push({ path, before: from, after, local: now.local, calls: credited });
    from = after;
  };

  if (calls.length === 0) {
    const outdated = !stray && !accepts(from);
    if (accepts(version) && (outdated || !known || version !== signed)) from = version;
    else if (outdated) from = account.tip;
  } else if (brought !== undefined && (!stray || brought === version)) {
    // Going back to where the run has been is the call's doing. Anything else from git is nobody's.
    if (accepts(brought)) from = brought;
    else step(brought, account.accepted(brought) ? calls : []);
  } else if (!stray && version !== signed && calls.some(({ openedAt }) => openedAt <= account.signedAt)) {
    if (!accepts(from)) from = signed;
  }
  const extendsRun = calls.length > 0 && (accepts(from) || !!steps.at(-1)?.calls.length);
  step(version, calls);
  now.stray = !(accepts(version) || extendsRun) || undefined;
  return steps;
}

async function readAccounts(workspace: Workspace, held: readonly HeldStep[]): Promise<(change: SeenChange) => Account> {
  const { seen, pending } = await withFolderLock(workspace, () => {
    const seen = readHeads(workspace);
    return { seen, pending: readPending(seen.folder?.journal() ?? [], seen.keys) };
  });
  const shared = buildLedger(seen.trail, pending.steps);
  const { policy } = signedSettings(shared);
  const { local } = fileEvidence(seen, policy, shared);
  return ({ path, now }) => {
    const ledger = (now.local && local?.ledger) || shared;
    const logged = ledger.history(path, policy.classOf(path) ?? 'critical');
    const steps = [...logged.steps, ...held.filter((step) => step.path === path && step.calls.length > 0)];
    const sound = (history: FileHistory, version: Version): boolean =>
      judgeVersion(history, version, ledger.reaches).state !== 'suspect';
    const accepts = (version: Version): boolean => sound({ ...logged, steps }, version);
    const live = liveSignatures(logged.signatures).at(-1);
    const signed = live?.digest ?? null;
    const last = steps.at(-1);
    return {
      accepts,
      accepted: (version) =>
        sound({ ...logged, steps: steps.slice(0, steps.findLastIndex(({ after }) => after === version) + 1) }, version),
      signed,
      signedAt: live ? Date.parse(live.at) : 0,
      tip: last && accepts(last.after) ? last.after : signed,
    };
  };
}

/** The version that git gave each file, while the calls that claim it were open. */
function askGit({ repository }: Workspace, observations: Observations, claims: readonly Claim[]): Map<string, Version> {
  const versions = new Map<string, Version>();
  if (!repository) return versions;
  const entries = recentMoves(repository);
  const mark = observations.git?.mark;
  observations.git = { commonDir: repository.state().commonDir, mark: entries[0]?.line };
  const claimed = claims.filter(({ calls, now }) => calls.length > 0 && !now.local);
  if (claimed.length === 0) return versions;

  const calls = [...new Set(claimed.flatMap((claim) => claim.calls))];
  const time = Math.min(...calls.map(({ openedAt }) => openedAt));
  const stashes = [...new Set(calls.flatMap((call) => call.stashes))];
  const files = new Map(
    claimed.map(({ now }) => [now.source ?? now.path, parseVersion(now.version ?? '').digest ?? null]),
  );
  const digests = broughtByGit(repository, entries, files, { time, mark, stashes });
  for (const { path, now } of claimed) {
    const digest = digests.get(now.source ?? path);
    if (digest !== undefined)
      versions.set(path, digest && formatVersion({ ...parseVersion(now.version ?? ''), digest }));
  }
  return versions;
}
