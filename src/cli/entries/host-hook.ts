/** `mnema hook <host>`: the entry that an agent host calls around every tool call, with its payload on standard input. */

import fs from 'node:fs';
import { MnemaError, problemOf, systemCode } from '../../base/errors.ts';
import { isRecord, parseJson } from '../../base/json.ts';
import { formatBytes, LIMITS } from '../../base/limits.ts';
import { visible } from '../../base/visible.ts';
import { isPlainRead } from '../../hosts/guard/mid-turn.ts';
import type { HookAnswer } from '../../hosts/host.ts';
import { hostNamed } from '../../hosts/hosts.ts';
import { reportFailure } from '../exit.ts';

/** Hosts take 2 as "stop this", but at the end of a turn as "go on", so it is given only where something waits to go on. */
const [DONE, FAILED, BLOCK] = [0, 1, 2];

/** The arguments are `<host> [--home <folder>] [folders..] [--event <name>]`. */
export async function hook([name, ...args]: string[]): Promise<number> {
  try {
    const host = hostNamed(name);
    const dialect = await host.dialect();
    const [named, rest] = args.at(-2) === '--event' ? [args.at(-1), args.slice(0, -2)] : [undefined, args];
    const [home, folders] = rest[0] === '--home' ? [rest[1], rest.slice(2)] : [undefined, rest];
    const sent = await readPayload();
    const payload = named === undefined ? sent : { hook: named, event: sent };
    const event = dialect.read(payload, folders, process.env);
    if (event) event.memory ??= folders;
    let answer: HookAnswer = {};
    try {
      if (event && (host.promptsGoThrough || !isPlainRead(event)))
        answer = await (await import('../../hosts/hook.ts')).handleHook(host, event, { home });
    } catch (error) {
      if (event?.type === 'call-start') {
        reportFailure(error);
        return BLOCK;
      }
      if (event?.type !== 'prompt' && event?.type !== 'load') throw error;
      const { message, remedy } = problemOf(error, 'See what is wrong: mnema doctor');
      answer = { block: visible(`mnema stopped this, since it could not check the files: ${message}. ${remedy}`) };
    }
    const reply = event && dialect.reply(answer, event, payload);
    if (reply) process.stdout.write(`${JSON.stringify(reply)}\n`);
    if (reply || !answer.block) return DONE;
    process.stderr.write(`${answer.block}\n`);
    return BLOCK;
  } catch (error) {
    reportFailure(error);
    return FAILED;
  }
}

/** Reads without a stream where it can: setting one up takes longer than most hooks do. */
async function readPayload(): Promise<Record<string, unknown>> {
  const parts: Buffer[] = [];
  let length = 0;
  try {
    for (let count = 1; count > 0; length += count) {
      if (length > LIMITS.hookPayloadBytes)
        throw new MnemaError(
          'limit',
          `the payload is larger than ${formatBytes(LIMITS.hookPayloadBytes)}`,
          'Write less at a time',
        );
      const part = Buffer.allocUnsafe(64 * 1024);
      count = fs.readSync(0, part);
      parts.push(part.subarray(0, count));
    }
  } catch (error) {
    // The host's pipe does not block.
    if (systemCode(error) !== 'EAGAIN') throw error;
    parts.push(await (await import('../input.ts')).readStandardInput(LIMITS.hookPayloadBytes - length));
  }
  const payload = parseJson(Buffer.concat(parts).toString().trim());
  if (isRecord(payload)) return payload;
  throw new MnemaError(
    'bad-input',
    'the payload on standard input is not a JSON object',
    'A host calls this command: see mnema agent install',
  );
}
