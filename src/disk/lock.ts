/** Kernel file locks. One dies with its process, so a crash never leaves a stale lock behind. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { ifPresent, makeFolder, NoLocksError, PRIVATE_FILE } from './atomic-file.ts';
import { KEEP_OUT_OF_BUNDLE } from './dependencies.ts';
import { type LockAddon, loadLockAddon } from './lock-addon.ts';

const PATIENCE_MS = 10 * 60_000;
const LONGEST_PAUSE_MS = 20;

/** The locks that this process holds, by path. */
const held = new Map<string, Lock>();

/** Windows refuses to lock a file that was opened only for appending. */
const OPEN_FLAGS = fs.constants.O_RDWR | fs.constants.O_CREAT;

/** Loaded at the first lock, so that whatever only reads runs where the addon has no build. */
const loadedAddon = once((): LockAddon | NoLocksError => {
  try {
    return loadLockAddon();
  } catch (error) {
    return new NoLocksError(
      'not-allowed',
      `mnema can read here but not write: its addon for file locks, fs-native-extensions, does not load on this ${process.platform}-${process.arch}`,
      `Write from a system that the addon is built for: on Linux that takes glibc, so use an image such as node:22-slim in place of Alpine. ${KEEP_OUT_OF_BUNDLE}`,
      error,
    );
  }
});

function requireLocks(): LockAddon {
  const addon = loadedAddon();
  if (addon instanceof NoLocksError) throw addon;
  return addon;
}

export class Lock {
  private readonly addon = requireLocks();
  private readonly fd: number;
  private readonly path: string;
  private isTaken = false;

  constructor(path: string) {
    const open = (): number => fs.openSync(path, OPEN_FLAGS, PRIVATE_FILE);
    let fd = ifPresent(open);
    if (fd === undefined) {
      makeFolder(dirname(path));
      fd = open();
    }
    this.fd = fd;
    this.path = path;
  }

  /** Waits for the lock, does the work and lets go. A `Lock` serves once. */
  async hold<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    try {
      await this.take();
      return await work();
    } finally {
      if (held.get(this.path) === this) held.delete(this.path);
      fs.closeSync(this.fd);
    }
  }

  /** Does the work only if nobody else holds the lock. */
  async holdIfFree<Value>(work: () => Value | Promise<Value>): Promise<Value | undefined> {
    if (this.tryToTake()) return this.hold(work);
    fs.closeSync(this.fd);
    return undefined;
  }

  /** For the holder of the lock at `path`: lets others have it during a long wait, then takes it again. */
  static async without<Value>(path: string, wait: () => Promise<Value>): Promise<Value> {
    const lock = held.get(path);
    if (!lock) throw new Error(`${path} is not held`);
    held.delete(path);
    lock.addon.unlock(lock.fd);
    lock.isTaken = false;
    try {
      return await wait();
    } finally {
      await lock.take();
    }
  }

  /** Windows refuses a lock even to the handle that has it. */
  private tryToTake(): boolean {
    this.isTaken ||= this.addon.tryLock(this.fd);
    return this.isTaken;
  }

  private async take(): Promise<void> {
    for (let waited = 0, pause = 1; !this.tryToTake(); waited += pause, pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      if (waited > PATIENCE_MS) {
        throw new MnemaError(
          'busy',
          `another process has held ${this.path} for ten minutes`,
          'Let it finish, or end it',
        );
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    held.set(this.path, this);
  }
}
