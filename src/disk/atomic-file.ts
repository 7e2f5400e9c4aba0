/** Reading and writing the machine's own files: private, whole, and on disk before anything relies on them. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import type * as v from 'valibot';
import { MnemaError, systemCode } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Threads share a process id, and so can containers that share a folder. */
const THIS_WRITER = `${process.pid}-${Math.random().toString(36).slice(2)}`;

const UNWRITABLE = ['EACCES', 'EPERM', 'EROFS', 'ENOSPC', 'EDQUOT', 'ENOTDIR', 'ENOENT'];
/** What Windows answers while another process, such as a reader or a virus scanner, has the file open. */
const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];
/** The pauses before the last try add up to about four seconds. */
const LONGEST_RENAME_PAUSE_MS = 2048;

export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Thrown for a lock where the addon that takes them has no build. */
export class NoLocksError extends MnemaError {}

/** For what a reading command likes to note down: a home that is full, read-only or cannot be locked must not stop it. */
export function ifWritable<Value>(write: () => Value): Value | undefined {
  try {
    return write();
  } catch (error) {
    if (UNWRITABLE.includes(systemCode(error) ?? '') || error instanceof NoLocksError) return undefined;
    throw error;
  }
}

export function readBytes(path: string): Buffer | undefined {
  return ifPresent(() => fs.readFileSync(path));
}

export function readText(path: string): string | undefined {
  return ifPresent(() => fs.readFileSync(path, 'utf8'));
}

export function listFolder(path: string): string[] {
  return ifPresent(() => fs.readdirSync(path)) ?? [];
}

/** State that a verdict can rest on: if it is damaged, that is an error and never the same as absent. */
export function readState<Schema extends v.GenericSchema>(
  path: string,
  schema: Schema,
): v.InferOutput<Schema> | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const state = parseAs(schema, text);
  if (state !== undefined) return state;
  throw new MnemaError(
    'bad-input',
    `${path} is damaged`,
    'Restore it from a backup, or delete it to forget what it held',
  );
}

export function makeFolder(path: string, mode: number = PRIVATE_FOLDER): void {
  const first = fs.mkdirSync(path, { recursive: true, mode });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made))
    syncFolder(dirname(made));
}

export function syncFolder(path: string): void {
  // Windows cannot open a folder; NTFS journals its entries by itself.
  if (process.platform !== 'win32') withFile(path, 'r', fs.fsyncSync);
}

export function withFile<Value>(
  path: string,
  flags: string | number,
  use: (fd: number) => Value,
  mode: number = PRIVATE_FILE,
): Value {
  const fd = fs.openSync(path, flags, mode);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export interface WriteOptions {
  /** False for what can be made again, such as a cache. */
  durable?: boolean;
  mode?: number;
  /** Where the bytes go first. The default is unique to the thread. */
  temporary?: string;
}

/** Replaces a file in one step: a reader, or a crash, sees the old bytes or the new. */
export function writeFile(path: string, data: Uint8Array | string, options: WriteOptions = {}): void {
  const { durable = true, mode = PRIVATE_FILE, temporary = `${path}.${THIS_WRITER}.tmp` } = options;
  if (durable) makeFolder(dirname(path));
  else fs.mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  const write = (fd: number): void => {
    fs.writeFileSync(fd, data);
    if (durable) fs.fdatasyncSync(fd);
  };
  // Created exclusively, so that a link in its place is never written through.
  if (fs.lstatSync(temporary, { throwIfNoEntry: false })) fs.unlinkSync(temporary);
  try {
    withFile(temporary, 'wx', write, mode);
    rename(temporary, path);
  } catch (error) {
    removeFile(temporary);
    throw error;
  }
  if (durable) syncFolder(dirname(path));
}

export function removeFile(path: string): void {
  ifPresent(() => fs.unlinkSync(path));
}

/** On Windows it waits for other processes to close either file. */
export function rename(from: string, to: string): void {
  for (let pause = 1; ; pause *= 2) {
    try {
      fs.renameSync(from, to);
      return;
    } catch (error) {
      const mayPass = process.platform === 'win32' && IN_USE.includes(systemCode(error) ?? '');
      if (!mayPass || pause > LONGEST_RENAME_PAUSE_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}
