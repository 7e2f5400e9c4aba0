import { isAbsolute } from 'node:path';
import { sha256 } from '#crypto';
import type { FileChange } from '../chain/write-data.ts';
import type { FileClass } from '../memory/policy.ts';
import type { Settings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Claim } from './attribution.ts';
import { changedFiles, isWithin, type SeenChange } from './changed-files.ts';
import { localPathsIn } from './git-answers.ts';
import type { Known } from './known-files.ts';
import { ObservedEvents } from './observed-events.ts';
import type { Observations, OpenCall } from './state.ts';

export interface TrackedName {
  path: string;
  class: FileClass;
}

/** A step as it was logged. With no `call` it is unattributed. */
export interface LoggedStep extends FileChange {
  call?: OpenCall;
}

/** A call whose host died never closes. Past this age, only its own end credits it with anything. */
const CLAIM_MS = 30 * 60_000;
const FORGET_MS = 24 * 60 * 60_000;

/** Matches changes to the calls that are open. One exists for as long as a process holds the observer's lock. */
export class Observer {
  readonly observations: Observations;
  /** The digest of the policy in force. */
  readonly policy: string;
  readonly events: ObservedEvents;
  private readonly workspace: Workspace;
  private readonly settings: Settings;

  constructor(workspace: Workspace, observations: Observations, settings: Settings) {
    this.workspace = workspace;
    this.observations = observations;
    this.settings = settings;
    this.events = new ObservedEvents(workspace, observations, settings);
    this.policy = sha256(JSON.stringify([settings.texts.policy, settings.texts.references]));
    if (observations.policy !== this.policy)
      observations.files.replace(
        undefined,
        observations.files.near().filter(({ path }) => settings.policy.classOf(path)),
      );
    this.drop(({ openedAt }) => Date.now() - openedAt > FORGET_MS);
  }

  /** A call, and what the held steps know of it. */
  private copiesOf(call: OpenCall): OpenCall[] {
    const { calls, held } = this.observations;
    return [call, ...calls, ...held.flatMap((step) => step.calls)].filter((it) => isSame(it, call));
  }

  drop(which: (call: OpenCall) => boolean): void {
    this.observations.calls = this.observations.calls.filter((call) => !which(call));
  }

  /** The tracked files that a write to these paths would change, under each of their names. */
  tracked(paths: readonly string[]): TrackedName[] {
    const { files } = this.observations;
    const reached = files
      .near(files.hasLinks() ? undefined : paths)
      .filter((file) => file.version !== null && reaches(paths, file));
    return [...new Set([...paths, ...reached.map(({ path }) => path)])].flatMap((path) => {
      const fileClass = isAbsolute(path) ? undefined : this.settings.policy.classOf(path);
      return fileClass ? [{ path, class: fileClass }] : [];
    });
  }

  /** Holds a step for each change, and returns the paths that could not be read. */
  async holdChanges(named: readonly string[] | undefined, { closing }: { closing?: OpenCall } = {}): Promise<string[]> {
    const { observations, workspace, settings } = this;
    const paths = observations.policy === this.policy && !observations.files.hasLinks() ? named : undefined;
    const known = new Map(observations.files.near(paths).map((file) => [file.path, file]));
    const keepContent = settings.config.capture !== 'off';
    const { changes, unread } = changedFiles(workspace, known, {
      policy: settings.policy,
      key: this.policy,
      paths,
      keepContent,
    });
    if (!paths) observations.policy = this.policy;
    if (changes.length === 0) return unread;

    await this.markLocal(changes, closing?.session);
    const claims = changes.map((change): Claim => ({ ...change, calls: this.claimants(change, closing) }));
    const isPlain = ({ known: before, calls }: Claim): boolean => !before?.byGit && calls.some((call) => call.paths);
    const doubtful = claims.filter((claim) => !isPlain(claim));
    const steps =
      doubtful.length > 0 ? await (await import('./attribution.ts')).attribute(workspace, observations, doubtful) : [];
    for (const claim of claims) {
      const { path, known: before, now, calls } = claim;
      known.set(path, now);
      if (!isPlain(claim)) continue;
      now.stray = before?.stray;
      steps.push({ path, before: before?.version ?? null, after: now.version, local: now.local, calls });
    }
    observations.held = observations.held.concat(steps);
    observations.files.replace(
      paths,
      [...known.values()].filter(({ version, stray, byGit }) => version !== null || stray || byGit),
    );
    return unread;
  }

  /** The call has run: logs what it has written. */
  async confirm(call: OpenCall): Promise<LoggedStep[]> {
    for (const copy of this.copiesOf(call)) copy.ran = true;
    await this.holdChanges(call.paths, { closing: call });
    return this.release();
  }

  /** Logs the held steps whose credit is settled, keeping each path's in order. */
  release(): LoggedStep[] {
    const { observations } = this;
    const waiting = new Set<string>();
    const released: LoggedStep[] = [];
    const undecided = (call: OpenCall): boolean => isLive(call) && observations.calls.some((it) => isSame(it, call));
    observations.held = observations.held.filter(({ calls, ...step }) => {
      const call = calls.find((it) => it.ran && it.paths) ?? calls.find((it) => it.ran);
      if (waiting.has(step.path) || (!call && calls.some(undecided))) return waiting.add(step.path);
      const others = calls.filter((it) => it !== call && (it.ran || (undecided(it) && !it.needsConsent)));
      if (call) this.announce(call, step.path);
      this.events.addWrite(step, call, others);
      released.push({ ...step, call });
      return false;
    });
    return released;
  }

  /** A shell command's intent waits for its first step, so that one which changes nothing leaves no event. */
  announce(call: OpenCall, path: string): void {
    if (call.quiet || call.announced) return;
    for (const copy of this.copiesOf(call)) copy.announced = true;
    this.events.addCall('intent', call, { path });
  }

  end(call: OpenCall, outcome: string): void {
    const step = this.observations.held.find(({ calls }) => calls.some((it) => isSame(it, call)));
    if (step && call.ran) this.announce(call, step.path);
    this.drop((it) => it === call);
    if (call.announced) this.events.addCall('result', call, { path: this.tracked(call.paths ?? [])[0]?.path, outcome });
  }

  private claimants({ path, known, now }: SeenChange, closing: OpenCall | undefined): OpenCall[] {
    return this.observations.calls.filter(
      (call) =>
        (call === closing || isLive(call)) &&
        (!call.paths || reaches(call.paths, now) || (known !== undefined && reaches(call.paths, known))) &&
        // It has no claim on what it did not see when it opened.
        (known !== undefined || call.policy === this.policy) &&
        !call.unread.some((outer) => isWithin(path, outer)),
    );
  }

  private async markLocal(changes: readonly SeenChange[], session: string | undefined): Promise<void> {
    const found = changes.flatMap((change) => change.found ?? []);
    const local = await localPathsIn(this.workspace, this.observations, session, found);
    for (const { path, known, found, now } of changes)
      now.local = (found ? local.has(path) : known?.local) || undefined;
  }
}

/** A host may use an id again. */
function isSame(a: OpenCall, b: OpenCall): boolean {
  return a.id === b.id && a.openedAt === b.openedAt;
}

function isLive({ openedAt }: OpenCall): boolean {
  return Math.abs(Date.now() - openedAt) < CLAIM_MS;
}

function reaches(paths: readonly string[], { path, source = path }: Known): boolean {
  return paths.some((outer) => isWithin(path, outer) || isWithin(source, outer));
}
