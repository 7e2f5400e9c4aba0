/** Questions at the terminal. They work in a git hook too, whose stdin is not the terminal. */
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { systemCode } from '../base/errors.ts';
import { err } from './terminal.ts';

const KEYBOARD = process.platform === 'win32' ? 'CONIN$' : '/dev/tty';

/** Whether there is a terminal that shows stderr and can answer. */
export function hasTerminal(): boolean {
  if (!process.stderr.isTTY) return false;
  try {
    fs.closeSync(fs.openSync(KEYBOARD, 'r+'));
    return true;
  } catch (error) {
    if (systemCode(error)) return false;
    throw error;
  }
}

/** Anything but a yes is a no. Ask `hasTerminal` first. */
export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`));
}

/** The line that is typed, trimmed. Ask `hasTerminal` first. */
export async function ask(question: string): Promise<string> {
  const input = new ReadStream(fs.openSync(KEYBOARD, 'r+'));
  const lines = createInterface({ input, terminal: false });
  err.write(`${question} `);
  try {
    for await (const line of lines) return line.trim();
    return '';
  } finally {
    lines.close();
    input.destroy();
  }
}
