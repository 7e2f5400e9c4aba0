import fs from 'node:fs';
import type { ByteSource } from '../base/bundle.ts';
import { MnemaError } from '../base/errors.ts';
import { ifPresent, withFile } from './atomic-file.ts';

/** Opens a regular file to be read in pieces, through one buffer. */
export function withFileSource<Value>(path: string, use: (source: ByteSource) => Value): Value {
  const stats = ifPresent(() => fs.statSync(path));
  if (!stats?.isFile()) {
    const problem = stats ? `${path} is not a regular file` : `there is no file ${path}`;
    throw new MnemaError('usage', problem, 'Name the file that `mnema audit export` wrote');
  }
  return withFile(path, 'r', (fd) => {
    let buffer = Buffer.alloc(0);
    const read = (offset: number, length: number): Uint8Array => {
      if (length > buffer.length) buffer = Buffer.allocUnsafeSlow(Math.ceil(1.25 * length));
      if (fs.readSync(fd, buffer, 0, length, offset) === length) return buffer.subarray(0, length);
      throw new MnemaError('bad-input', `${path} changed while it was read`, 'Run this again');
    };
    return use({ size: stats.size, read });
  });
}
