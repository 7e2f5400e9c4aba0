import fs from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { type Project, parseProject } from '../auth/project.ts';
import { exactText } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import type { Tree } from '../base/tree.ts';
import { readOne } from '../base/tree.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import { pathInside } from '../disk/disk-tree.ts';
import { CheckoutTree } from '../git/checkout-tree.ts';
import { Repository, workTreeTop } from '../git/repository.ts';
import { findPlace, type Place, remotePin, savePlace } from '../home/known-folders.ts';
import { ProjectStore } from '../home/project-store.ts';
import type { TrustPin } from '../verify/trust.ts';
import { parseIds } from '../verify/trust.ts';
import { defaultHome } from './default-home.ts';

const SEE_DOCTOR = 'See what happened: mnema doctor';

export interface WorkspaceOptions {
  /** The machine's home. The default is `MNEMA_HOME`, else `mnema` in the user's config folder. */
  home?: string;
  /** Who events are credited to. The default is `MNEMA_ACTOR`, git's `user.email` or the login name. */
  actor?: string;
  /** The project id, or several, as `mnema project id` prints it. The default is `MNEMA_TRUST`, else the pin. */
  trust?: string;
  /**
   * Where new trail files go if the trail's own folder is read-only. They are later copied into the
   * repository as they are. A relative path starts at the trail's folder. The default is `MNEMA_SEAL_INTO`.
   */
  sealInto?: string;
  env?: NodeJS.ProcessEnv;
  /** Called as segments are read. */
  onProgress?: (done: number, total: number) => void;
  /** Called before a wait that may take as long as a person does. */
  onWaiting?: (why: string) => void;
}

/** A trail's folder, with its repository and the machine's home. Every operation starts from one. */
export class Workspace {
  readonly root: string;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly options: WorkspaceOptions;
  /** The folder that gets sealed activity in place of this one. */
  readonly sealInto?: string;
  readonly tree: Tree;
  /** The repository, which caches git's answers until `beginRead`. */
  repository?: Repository;
  private readonly stores = new Map<string, ProjectStore>();
  /** The repository as it was before `askGitAfresh`. */
  private remembering?: Repository;
  private foundPlace?: Place;
  private writeStore?: ProjectStore;
  private hasRead = false;

  constructor(root: string, options: WorkspaceOptions = {}, repositoryTop: string | undefined = workTreeTop(root)) {
    this.root = root;
    this.options = options;
    this.env = options.env ?? process.env;
    this.home = options.home ? resolve(options.home) : defaultHome(this.env);
    const sealInto = options.sealInto ?? this.env.MNEMA_SEAL_INTO?.trim();
    this.sealInto = sealInto && resolve(root, sealInto) !== root ? resolve(root, sealInto) : undefined;
    this.tree = new CheckoutTree(root, () => this.repository, this.home, this.env);
    this.repository =
      repositoryTop === undefined ? undefined : new Repository(repositoryTop, root, this.env, this.home);
  }

  /** `withFolderLock` calls this, so that no reading of the trail rests on what an earlier one was told. */
  beginRead(): void {
    if (this.hasRead) {
      this.repository &&= new Repository(this.repository.top, this.root, this.env, this.home);
      this.remembering = undefined;
      this.foundPlace = undefined;
      this.writeStore = undefined;
    }
    this.hasRead = true;
  }

  /** For a reading that uses no cache: what earlier runs were told by git does not count for it. */
  askGitAfresh(): void {
    this.remembering ??= this.repository;
    this.repository &&= new Repository(this.repository.top, this.root, this.env);
  }

  /** The ids that a person gave for this run. */
  trustedIds(): string[] {
    const given = this.options.trust ?? (this.env.MNEMA_TRUST?.trim() || undefined);
    return given === undefined ? [] : parseIds(given);
  }

  trusting(trust: string | undefined): Workspace {
    return new Workspace(this.root, { ...this.options, trust: trust ?? this.options.trust }, this.repository?.top);
  }

  /** For a process that lives long, before work that does not read the trail, such as an append. */
  fresh(): Workspace {
    return new Workspace(this.root, this.options, this.repository?.top);
  }

  get place(): Place {
    // A bare repository has no folder for a trail below its top.
    this.foundPlace ??= fs.existsSync(this.root)
      ? findPlace(this.home, this.root, PROJECT_KEY)
      : { id: '0'.repeat(32), path: this.root, inode: '', stamp: '' };
    return this.foundPlace;
  }

  /**
   * A file as the trail names it; undefined if it is outside the folder. Links inside the folder are
   * part of the name; those above it are not.
   */
  pathOf(file: string): string | undefined {
    const { root } = this;
    const ahead: string[] = [];
    for (let path = resolve(root, file); ; path = dirname(path)) {
      const inside = pathInside(root, path) ?? pathInside(root, ifPresent(() => fs.realpathSync.native(path)) ?? path);
      if (inside !== undefined) return (pathInside(root, join(root, inside, ...ahead)) ?? inside).normalize('NFC');
      if (path === dirname(path)) return undefined;
      ahead.unshift(basename(path));
    }
  }

  pinFolder(pin: TrustPin): void {
    this.foundPlace = { ...this.place, pin };
    this.writeStore = undefined;
    savePlace(this.home, this.foundPlace);
  }

  /** Undefined also where git cannot be asked. */
  pinOfRemote(): TrustPin | undefined {
    const remote = ifGitWorks(() => this.repository?.remoteKey());
    return remote === undefined ? undefined : remotePin(this.home, remote);
  }

  /** The key under which the remote is pinned. No verdict rests on it, so an earlier run's answer will do. */
  remoteToPin(): string | undefined {
    const repository = this.remembering ?? this.repository;
    return repository?.untilHeadMoves('remote', () => repository.remoteKey() ?? '') || undefined;
  }

  /** The project that the folder claims to be of, trusted or not. */
  claimedProject(): Project | undefined {
    const bytes = readOne(this.tree, PROJECT_KEY, LIMITS.certificateBytes);
    return bytes && parseProject(exactText(bytes) ?? '');
  }

  storeOf(project: string): ProjectStore {
    const key = `${project} ${this.place.id} ${this.place.inode}`;
    const store = this.stores.get(key) ?? new ProjectStore(this.home, project, this.place);
    this.stores.set(key, store);
    return store;
  }

  /** The store for writing: that of the folder's project, which must be the one that it is pinned to. */
  store(): ProjectStore {
    if (this.writeStore) return this.writeStore;
    const claimed = this.claimedProject()?.id;
    const pinned = this.place.pin?.project;
    // A write that is under way when its trail is deleted, or that follows a cut-off `init`, goes to the pinned project.
    const project = claimed ?? pinned;
    if (!project) throw new MnemaError('broken-trail', `${PROJECT_KEY} is missing or damaged`, SEE_DOCTOR);
    if (pinned !== undefined && pinned !== project) throw notThePinned('this folder');
    this.writeStore = this.storeOf(project);
    return this.writeStore;
  }

  readonly actor: () => string = once(() => {
    const given = this.options.actor?.trim() || this.env.MNEMA_ACTOR?.trim();
    const actor = given || gitEmail(this) || loginName(this.env);
    if (actor.length <= 256) return actor;
    throw new MnemaError('usage', 'the actor is longer than 256 characters', 'Give a shorter one with --actor');
  });
}

function notThePinned(holder: string): MnemaError {
  return new MnemaError(
    'broken-trail',
    `${PROJECT_KEY} is not the project that ${holder} was first used with`,
    SEE_DOCTOR,
  );
}

/** Appending needs no git. */
function ifGitWorks<Value>(ask: () => Value): Value | undefined {
  try {
    return ask();
  } catch (error) {
    if (error instanceof MnemaError) return undefined;
    throw error;
  }
}

function gitEmail({ repository, root, env }: Workspace): string | undefined {
  return ifGitWorks(() => (repository ?? new Repository(root, root, env)).config('user.email'));
}

function loginName(env: NodeJS.ProcessEnv): string {
  // A container can run as a user id that has no name.
  return ifPresent(() => env.USER || env.LOGNAME || userInfo().username) ?? 'unknown';
}
