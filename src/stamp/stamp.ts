/** Stamping the heads with every provider in force. No lock that a writer needs is held while one is asked. */

import { hex } from '@scure/base';
import { random } from '#crypto';
import type { NewFile } from '../anchor/provider.ts';
import { groupBy } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { RECORD_VERSION } from '../base/layout.ts';
import { pinOf } from '../chain/pin.ts';
import { checkCommit, checkFolder } from '../check/check.ts';
import { Providers, pinProviders, type StoredTrail } from '../check/load-anchors.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { Branches } from '../git/branches.ts';
import { isOutage } from '../git/network.ts';
import { stampLock } from '../home/anchor-files.ts';
import { StampQueue, type Waiting } from '../home/anchor-queue.ts';
import { appendKey, type Identity, identityFor } from '../identity/credentials.ts';
import { type ProviderConfig, type ProviderName, provesTime, providerId } from '../memory/providers.ts';
import { refusal, requireSound } from '../report/refusal.ts';
import { uncoveredEvents } from '../verify/anchors/coverage.ts';
import type { Anchor } from '../verify/anchors/evidence.ts';
import type { KnownProvider } from '../verify/anchors/known-providers.ts';
import type { Position } from '../verify/anchors/statement.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealJournal } from '../write/seal.ts';

export interface StampResult extends Partial<Pick<Position, 'branch' | 'heads'>> {
  provider: ProviderName;
  address: string;
  /** A `queued` stamp failed, and will be tried again. `upgraded` is about earlier, pending ones. */
  outcome: Anchor['standing'] | 'queued' | 'upgraded' | 'not-upgraded';
  at?: string;
  problem?: string;
  /** Those that were added to the trail. */
  files: string[];
}

export interface Stamped {
  results: StampResult[];
  /** Events that the stamp does not cover, because they are not pushed. */
  unpushed: number;
}

/** Stamps now, along with whatever waits in the queue. It refuses on a broken trail. */
export async function stampNow(workspace: Workspace): Promise<Stamped> {
  appendKey(workspace);
  const load = async (): Promise<StoredTrail & { configs: ProviderConfig[] }> => {
    const basis = requireSound(await checkFolder(workspace, { trailOnly: true }));
    return { ...basis, configs: basis.settings.config.anchors };
  };
  let loaded = await load();
  if (loaded.configs.length === 0) {
    throw new MnemaError('unchecked', 'no anchor provider is set up', 'Set one up: mnema anchor-add --help');
  }
  if ((await sealJournal(workspace)).length > 0) loaded = await load();
  const position = currentPosition(workspace, loaded.trail);
  const results = await stampLock(loaded.store).hold(async () =>
    (await Stamper.open(workspace, loaded, loaded.configs)).run([position], 'again'),
  );
  return { results, unpushed: uncoveredEvents(loaded.trail, [{ statement: position }]) };
}

/** The pushed heads where the branch is on the remote, since only those can be had by everyone. Else the folder's. */
export function currentPosition(workspace: Workspace, trail: JudgedTrail): Position {
  const { repository, env } = workspace;
  if (!repository) return { branch: null, default: true, pushed: false, heads: headsOf(trail) };
  const branches = new Branches(repository, env);
  const branch = branches.publicName();
  const tip = branch === undefined ? undefined : branches.tracked().get(branch);
  if (branch !== undefined && tip !== undefined) return pushedPosition(workspace, trail, branches, branch, tip);
  const isDefault = branch !== undefined && branch === branches.defaultName();
  const birth = isDefault ? undefined : branches.past(branches.current)?.birth;
  const { head } = repository.state();
  const committed = branches.holds(
    head,
    trail.graph.heads().map(({ name }) => name),
  );
  const base = committed ? undefined : branches.trailId(head);
  return { branch: branch ?? null, default: isDefault, pushed: false, birth, base, heads: headsOf(trail) };
}

export function pushedPosition(
  workspace: Workspace,
  { keyring }: JudgedTrail,
  branches: Branches,
  branch: string,
  commit: string,
): Position {
  const pushed = checkCommit(workspace, commit, { trailOnly: true });
  const findings: Finding[] = pushed?.findings ?? [];
  if (pushed?.trail?.keyring.project.id !== keyring.project.id) {
    const problem = `${branches.remote}/${branch} does not have this trail, and only what is pushed is stamped`;
    throw new MnemaError('unchecked', problem, 'Commit and push .mnema, then run: mnema anchor');
  }
  if (findings.some(leavesFilesInDoubt)) throw refusal(findings);
  const isDefault = branch === branches.defaultName();
  const birth = isDefault ? undefined : branches.ownBirth(branch);
  return { branch, default: isDefault, pushed: true, remote: branches.remoteId(), birth, heads: headsOf(pushed.trail) };
}

function headsOf({ graph }: JudgedTrail): string[] {
  return graph.heads().map(pinOf).sort();
}

/** Queues stamps and has each provider make them. Its caller holds the folder's stamp lock. */
export class Stamper {
  private readonly workspace: Workspace;
  private readonly loaded: StoredTrail;
  private readonly identity: Identity;
  private readonly providers: Providers;
  private readonly active: KnownProvider[];
  private readonly queue: StampQueue;

  private constructor(
    workspace: Workspace,
    loaded: StoredTrail,
    identity: Identity,
    configs: readonly ProviderConfig[],
  ) {
    this.workspace = workspace;
    this.loaded = loaded;
    this.identity = identity;
    this.providers = new Providers(workspace, loaded);
    this.active = this.providers.known.filter(({ id }) => configs.some((config) => providerId(config) === id));
    this.queue = new StampQueue(loaded.store);
  }

  static async open(workspace: Workspace, loaded: StoredTrail, configs: readonly ProviderConfig[]): Promise<Stamper> {
    await pinProviders(loaded);
    return new Stamper(workspace, loaded, await identityFor(workspace, loaded.store, loaded.trail), configs);
  }

  /** `once` leaves out heads that this machine knows to be stamped already. */
  async run(positions: readonly Position[], how: 'once' | 'again'): Promise<StampResult[]> {
    const since = new Date().toISOString();
    const { anchors } = this.providers.pins.read();
    for (const { id: provider } of this.active) {
      for (const position of positions) {
        const isStamped = anchors.some(
          ({ statement: it }) => it.provider === provider && describe(it) === describe(position),
        );
        if (how === 'again' || !isStamped) await this.queue.put({ provider, position, since });
      }
    }
    for (const stamp of this.queue.read()) {
      if (!this.active.some(({ id }) => id === stamp.provider)) await this.queue.remove(stamp);
    }
    const waiting = groupBy(this.queue.read(), ({ provider }) => provider);
    const results = await Promise.all(this.active.map((known) => this.serve(known, waiting.get(known.id) ?? [])));
    this.providers.cache().save();
    return results.flat();
  }

  /** After one failure a provider is left alone until the next run. */
  private async serve(known: KnownProvider, stamps: readonly Waiting[]): Promise<StampResult[]> {
    const about = { provider: known.config.provider, address: known.config.url, files: [] };
    const results: StampResult[] = [];
    let problem =
      known.changed.length > 0
        ? 'its root certificate is not the one that this machine first saw. See it: mnema anchor-verify'
        : undefined;
    for (const stamp of stamps) {
      const { branch, heads } = stamp.position;
      try {
        if (problem === undefined) results.push({ ...about, branch, heads, ...(await this.stamp(known, stamp)) });
      } catch (error) {
        if (!(error instanceof MnemaError)) throw error;
        problem = error.message;
      }
      if (problem === undefined) continue;
      await this.queue.put({ ...stamp, problem });
      results.push({ ...about, branch, heads, outcome: 'queued', problem });
    }
    if (problem !== undefined || !provesTime(known.config)) return results;
    return [...results, ...(await this.upgrade(known)).map((result) => ({ ...about, ...result }))];
  }

  private async stamp(known: KnownProvider, stamp: Waiting): Promise<Pick<StampResult, 'outcome' | 'at' | 'files'>> {
    const { store, trail } = this.loaded;
    const nonce = hex.encode(random(16));
    const statement = {
      v: RECORD_VERSION,
      project: store.project,
      provider: known.id,
      ...stamp.position,
      nonce,
    } as const;
    const { anchor, files, parent } = await (await this.providers.open(known)).stamp(statement, this.identity);
    const written = await this.write(files);
    // An anchor on a witness stays pinned unless the new one builds on it, so a stamp hides no forced push.
    await this.providers.pins.addAnchors(
      trail,
      [anchor],
      ({ id, statement: { provider } }) => provider === known.id && (provesTime(known.config) || id === parent),
    );
    await this.queue.remove(stamp);
    return { outcome: anchor.standing, at: anchor.at, files: written };
  }

  private async upgrade(known: KnownProvider): Promise<Pick<StampResult, 'outcome' | 'problem' | 'files'>[]> {
    try {
      const files = await (await this.providers.open(known)).upgrade?.(this.workspace.place.id);
      return files?.length ? [{ outcome: 'upgraded', files: await this.write(files) }] : [];
    } catch (error) {
      if (!isOutage(error)) throw error;
      return [{ outcome: 'not-upgraded', problem: error.message, files: [] }];
    }
  }

  /** Nothing is written on a branch that was checked out meanwhile and has no trail. */
  private write(files: readonly NewFile[]): Promise<string[]> {
    const { workspace, loaded } = this;
    return loaded.store.folderLock().hold(() => {
      if (files.length > 0 && workspace.claimedProject()?.id !== loaded.store.project) {
        throw new MnemaError('unchecked', 'the trail has left the folder meanwhile', 'Go back to its branch');
      }
      const added = files.filter(([path]) => !existsInFolder(workspace.root, path));
      for (const [path, data] of added) writeInFolder(workspace.root, path, data);
      return added.map(([path]) => path);
    });
  }
}

function describe({ branch, pushed, remote, birth, heads }: Position): string {
  return JSON.stringify([branch, pushed, remote, birth, heads]);
}
