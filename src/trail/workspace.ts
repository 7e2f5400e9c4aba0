import fs from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { type Project, parseProject } from '../auth/project.ts';
import { exactText } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { everHadTrail } from '../git/history.ts';
import { isBareRepository, isWorkTreeTop, Repository, workTreeTop } from '../git/repository.ts';
import { DiskTree, pathInside } from '../store/disk-tree.ts';
import { ifPresent } from '../store/files.ts';
import { existsInFolder } from '../store/folder.ts';
import { defaultHome } from '../store/home.ts';
import { findPlace, knownPlace, type Place, remotePin, savePlace } from '../store/places.ts';
import { ProjectStore } from '../store/project-store.ts';
import type { TrustPin } from '../verify/trust.ts';

const SEE_DOCTOR = 'See what happened: mnema doctor';

export interface WorkspaceOptions {
  /** The machine's home. The default is `MNEMA_HOME`, else `mnema` in the user's config folder. */
  home?: string;
  /** Who events are credited to. The default is `MNEMA_ACTOR`, git's `user.email` or the login name. */
  actor?: string;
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
  readonly tree: DiskTree;
  /** It remembers what git said, so a process that lives long takes a `fresh` workspace for each look. */
  readonly repository?: Repository;
  private readonly stores = new Map<string, ProjectStore>();
  private foundPlace?: Place;

  constructor(root: string, options: WorkspaceOptions = {}, repositoryTop: string | undefined = workTreeTop(root)) {
    this.root = root;
    this.options = options;
    this.env = options.env ?? process.env;
    this.home = options.home ? resolve(options.home) : defaultHome(this.env);
    this.tree = new DiskTree(root);
    this.repository = repositoryTop === undefined ? undefined : new Repository(repositoryTop, root, this.env);
  }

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
    savePlace(this.home, this.foundPlace);
  }

  /** Undefined also where git cannot be asked. */
  pinOfRemote(): TrustPin | undefined {
    const remote = ifGitWorks(() => this.repository?.remoteKey());
    return remote === undefined ? undefined : remotePin(this.home, remote);
  }

  /** The project that the folder claims to be of, trusted or not. */
  claimedProject(): Project | undefined {
    const bytes = readOne(this.tree, PROJECT_KEY, LIMITS.certificateBytes);
    return bytes && parseProject(exactText(bytes) ?? '');
  }

  storeOf(project: string): ProjectStore {
    const store = this.stores.get(project) ?? new ProjectStore(this.home, project, this.place);
    this.stores.set(project, store);
    return store;
  }

  /** The store for writing: that of the folder's project, which must be the one that it is pinned to. */
  readonly store: () => ProjectStore = once(() => {
    const claimed = this.claimedProject()?.id;
    const pinned = this.place.pin?.project;
    // A write that is under way when its trail is deleted, or that follows a cut-off `init`, goes to the pinned project.
    const project = claimed ?? pinned;
    if (!project) throw new MnemaError('broken-trail', `${PROJECT_KEY} is missing or damaged`, SEE_DOCTOR);
    if (pinned !== undefined && pinned !== project) throw notThePinned('this folder');
    return this.storeOf(project);
  });

  readonly actor: () => string = once(() => {
    const given = this.options.actor?.trim() || this.env.MNEMA_ACTOR?.trim();
    const actor = given || gitEmail(this) || loginName(this.env);
    if (actor.length <= 256) return actor;
    throw new MnemaError('usage', 'the actor is longer than 256 characters', 'Give a shorter one with --actor');
  });
}

export function notThePinned(holder: string): MnemaError {
  return new MnemaError('broken-trail', `${PROJECT_KEY} is not the project that ${holder} is pinned to`, SEE_DOCTOR);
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

export function realFolder(folder: string): string {
  const real = ifPresent(() => fs.realpathSync.native(folder));
  if (real !== undefined && fs.statSync(real).isDirectory()) return real;
  throw new MnemaError('usage', `there is no folder ${folder}`, 'Check the path');
}

export function noTrail(folder: string): MnemaError {
  return new MnemaError('no-trail', `there is no trail in ${folder} or above it`, 'Start one: mnema init');
}

/**
 * The nearest trail from a folder upward. A folder where one was deleted still counts, if this
 * machine or git's history knows of it, so that deleting a trail reads as a finding.
 */
export function openWorkspace(from: string, options: WorkspaceOptions = {}): Workspace {
  const start = realFolder(from);
  const home = options.home ? resolve(options.home) : defaultHome(options.env);
  const passed: string[] = [];
  const deleted = (): Workspace | undefined =>
    passed.map((folder) => new Workspace(folder, options)).find((it) => knownPlace(home, it.root)?.pin || hadTrail(it));
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsInFolder(folder, TRAIL) || (folder === start && knownPlace(home, folder)?.pin))
      return new Workspace(folder, options);
    passed.push(folder);
    const top = folder === dirname(folder);
    const found = top || isWorkTreeTop(folder) ? deleted() : undefined;
    if (found) return found;
    if (top) throw noTrail(start);
    if (isWorkTreeTop(folder)) passed.length = 0;
  }
}

export function hadTrail({ repository }: Workspace): boolean {
  const head = repository?.state().head;
  return !!repository && !!head && everHadTrail(repository, head);
}

/** For reading git objects only. In a bare repository, `inner` is the trail's folder within it. */
export function openRepository(from: string, inner: string, options: WorkspaceOptions = {}): Workspace {
  const start = realFolder(from);
  if (isBareRepository(start) && !isWorkTreeTop(start)) return new Workspace(resolve(start, inner), options, start);
  const folder = resolve(start, inner);
  const top = workTreeTop(folder);
  if (!top) throw new MnemaError('usage', `${folder} is in no git repository`, 'Leave out --rev');
  if (inner !== '.') return new Workspace(folder, options, top);
  for (let above = folder; ; above = dirname(above)) {
    if (above === top || existsInFolder(above, TRAIL)) return new Workspace(above, options, top);
  }
}
