import fs from 'node:fs';
import type { ByteSource } from '../base/bundle.ts';
import { MnemaError } from '../base/errors.ts';
import { ifPresent } from './atomic-file.ts';

/** Opens a regular file to be read in pieces, through one buffer. */
export async function withFileSource<Value>(path: string, use: (source: ByteSource) => Promise<Value>): Promise<Value> {
  const stats = ifPresent(() => fs.statSync(path));
  if (!stats?.isFile()) {
    const what = stats?.isDirectory() ? 'a folder, not a bundle' : 'not a regular file';
    const problem = stats ? `${path} is ${what}` : `there is no file ${path}`;
    throw new MnemaError('usage', problem, 'Name the one file that `mnema audit export` wrote');
  }
  const fd = fs.openSync(path, 'r');
  let buffer = Buffer.alloc(0);
  const read = (offset: number, length: number): Uint8Array => {
    if (length > buffer.length) buffer = Buffer.allocUnsafeSlow(Math.ceil(1.25 * length));
    if (fs.readSync(fd, buffer, 0, length, offset) === length) return buffer.subarray(0, length);
    throw new MnemaError('bad-input', `${path} changed while it was read`, 'Run this again');
  };
  try {
    return await use({ size: stats.size, read });
  } finally {
    fs.closeSync(fd);
  }
}
