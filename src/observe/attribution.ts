/**
 * Turns changes that no file tool explains into steps. Here the last known version may be out of date
 * with nothing amiss: `record` signs, and git swaps files and segments together. So the trail is asked.
 */
import { once } from '../base/collections.ts';
import { readHeads } from '../check/read-heads.ts';
import { broughtByGit, recentMoves } from '../git/brought.ts';
import { type FileHistory, liveSignatures } from '../memory/history.ts';
import type { Judgement } from '../memory/judge-version.ts';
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
interface FileRecord {
  judge(version: Version): Judgement;
  /** Whether its run of logged writes has been at this version before. */
  hasBeenAt(version: Version): boolean;
  signed: Version;
  signedAt: number;
  /** The version at which the trail expects it. */
  tip(): Version;
}

/**
 * The steps to log. It marks a file as `stray` if the trail does not explain its version, and as `byGit` if only
 * git does. A write that goes on from such a version says so, since a stranger cannot ask this clone's git.
 */
export async function attribute(
  workspace: Workspace,
  observations: Observations,
  claims: readonly Claim[],
): Promise<HeldStep[]> {
  const recordOf = await readRecords(workspace, observations.held);
  const brought = askGit(workspace, observations, claims);
  return claims.flatMap((claim) => stepsOf(claim, recordOf(claim), brought.get(claim.path)));
}

function stepsOf({ path, known, now, calls }: Claim, record: FileRecord, brought: Version | undefined): HeldStep[] {
  const { signed } = record;
  const accepts = (it: Version): boolean => record.judge(it).state !== 'suspect';
  const steps: HeldStep[] = [];
  const { version } = now;
  let from = known?.version ?? null;
  const stray = !!known?.stray && !accepts(from);
  const step = (after: Version, credited: OpenCall[]): void => {
    if (after !== from) steps.push({ path, before: from, after, local: now.local, calls: credited });
    from = after;
  };

  if (calls.length === 0) {
    if (accepts(version)) from = version;
    else if (!stray && !accepts(from)) from = record.tip();
  } else if (brought !== undefined && (!stray || brought === version)) {
    // Going back to where the run has been is the call's doing. Anything else from git is nobody's.
    if (accepts(brought)) from = brought;
    else step(brought, record.hasBeenAt(brought) ? calls : []);
  } else if (!stray && version !== signed && calls.some(({ openedAt }) => openedAt <= record.signedAt)) {
    if (!accepts(from)) from = signed;
  }
  const extendsRun = calls.length > 0 && (accepts(from) || !!steps.at(-1)?.calls.length);
  step(version, calls);
  now.stray = !(extendsRun || accepts(version)) || undefined;

  const first = steps.find((it) => it.calls.length > 0);
  const { joined, setAside, catchUp, lastLogged = signed } = record.judge(first ? first.before : version);
  if (!first) {
    now.byGit = joined || setAside !== undefined || catchUp !== undefined || undefined;
    return steps;
  }
  if (joined) first.joined = true;
  const byGit = { path, calls: first.calls };
  if (catchUp) return [...catchUp.map(({ flags: _, ...it }) => ({ ...it, ...byGit })), ...steps];
  if (setAside === undefined || lastLogged === first.before) return steps;
  const stashed = setAside === 'stashed' || undefined;
  return [{ ...byGit, before: lastLogged, after: first.before, discard: true, stashed }, ...steps];
}

async function readRecords(
  workspace: Workspace,
  held: readonly HeldStep[],
): Promise<(change: SeenChange) => FileRecord> {
  const { seen, pending } = await withFolderLock(workspace, () => {
    const seen = readHeads(workspace);
    return { seen, pending: readPending(seen.folder?.journal() ?? [], seen.keys) };
  });
  const shared = buildLedger(seen.trail, pending.steps);
  const { policy } = signedSettings(shared);
  const { local, pastOf } = fileEvidence(seen, policy, shared);
  return ({ path, now }) => {
    const ledger = (now.local && local?.ledger) || shared;
    const past = ledger === shared ? pastOf?.(path, now.source ?? path) : undefined;
    const logged = ledger.history(path, policy.classOf(path) ?? 'critical');
    const credited = held.filter((step) => step.path === path && step.calls.length > 0);
    const withHeld = ({ signatures, steps, isNormal }: FileHistory): FileHistory => ({
      signatures,
      isNormal,
      steps: [...steps, ...credited],
    });
    const inFull = once(() => withHeld(logged.inFull?.() ?? logged));
    const history = logged.inFull ? { ...withHeld(logged), inFull } : inFull();
    const judged = new Map<Version, Judgement>();
    const judge = (version: Version): Judgement => {
      const judgement = judged.get(version) ?? judgeVersion(history, version, ledger.reaches, past);
      judged.set(version, judgement);
      return judgement;
    };
    const live = liveSignatures(logged.signatures).at(-1);
    const signed = live?.digest ?? null;
    return {
      judge,
      hasBeenAt(version) {
        const { signatures, steps } = inFull();
        const upTo = steps.slice(0, steps.findLastIndex(({ after }) => after === version) + 1);
        return judgeVersion({ signatures, steps: upTo }, version, ledger.reaches, past).state !== 'suspect';
      },
      signed,
      signedAt: live ? Date.parse(live.at) : 0,
      tip() {
        const { lastLogged = signed } = judge(now.version);
        return lastLogged;
      },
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
