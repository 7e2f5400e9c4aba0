/** Kernel file locks. One dies with its process, so a crash never leaves a stale lock behind. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { tryLock, unlock } from 'fs-native-extensions';
import { MnemaError } from '../base/errors.ts';
import { ifPresent, makeFolder, PRIVATE_FILE } from './atomic-file.ts';

const PATIENCE_MS = 10 * 60_000;
const LONGEST_PAUSE_MS = 20;

/** The locks that this process holds, by path. */
const held = new Map<string, Lock>();

export class Lock {
  private readonly fd: number;
  private readonly path: string;

  constructor(path: string) {
    const open = (): number => fs.openSync(path, 'a', PRIVATE_FILE);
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
    if (tryLock(this.fd)) return this.hold(work);
    fs.closeSync(this.fd);
    return undefined;
  }

  /** For the holder of the lock at `path`: lets others have it during a long wait, then takes it again. */
  static async without<Value>(path: string, wait: () => Promise<Value>): Promise<Value> {
    const lock = held.get(path);
    if (!lock) throw new Error(`${path} is not held`);
    held.delete(path);
    unlock(lock.fd);
    try {
      return await wait();
    } finally {
      await lock.take();
    }
  }

  private async take(): Promise<void> {
    for (let waited = 0, pause = 1; !tryLock(this.fd); waited += pause, pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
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
