import fs from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { ReadStream } from 'node:tty';
import { MnemaError } from '../base/errors.ts';
import { formatBytes } from '../base/limits.ts';

export async function readStandardInput(limit: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of process.stdin) {
    length += part.length;
    if (length > limit)
      throw new MnemaError('limit', `the input is larger than ${formatBytes(limit)}`, 'Check what is piped in');
    parts.push(part);
  }
  return Buffer.concat(parts);
}

/** Asks at the terminal without showing the answer, also while stdin carries data. Undefined if there is none. */
export async function askSecretly(question: string): Promise<string | undefined> {
  if (!process.stderr.isTTY) return undefined;
  const input = new ReadStream(fs.openSync(process.platform === 'win32' ? 'CONIN$' : '/dev/tty', 'r+'));
  const lines = createInterface({ input, output: new Writable({ write: (_, __, done) => done() }), terminal: true });
  process.stderr.write(question);
  try {
    return await new Promise((resolve) => lines.once('line', resolve).once('close', () => resolve(undefined)));
  } finally {
    lines.close();
    input.destroy();
    process.stderr.write('\n');
  }
}
