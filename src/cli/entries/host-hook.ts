/** `mnema hook <host>`: the entry that an agent host calls around every tool call, with its payload on standard input. */
import fs from 'node:fs';
import { MnemaError, systemCode } from '../../base/errors.ts';
import { isRecord, parseJson } from '../../base/json.ts';
import { formatBytes, LIMITS } from '../../base/limits.ts';
import { visible } from '../../base/visible.ts';
import { handleHook } from '../../hosts/hook.ts';
import { hostNamed } from '../../hosts/hosts.ts';
import { reportFailure } from '../exit.ts';

/** Hosts take 2 as "do not run the call", and at the end of a turn as "go on", so it is only given before a call. */
const [DONE, FAILED, BLOCK] = [0, 1, 2];

export async function hook([name, ...args]: string[]): Promise<number> {
  let mayBlock = false;
  try {
    const dialect = await hostNamed(name).dialect();
    const [home, folders] = args[0] === '--home' ? [args[1], args.slice(2)] : [undefined, args];
    const payload = await readPayload();
    const event = dialect.read(payload, folders, process.env);
    if (!event) return DONE;
    mayBlock = event.type === 'call-start';
    const answer = await handleHook(event, { home });
    if (answer.consent) answer.consent.reason = visible(answer.consent.reason);
    const reply = dialect.reply(answer, payload);
    if (reply) process.stdout.write(`${JSON.stringify(reply)}\n`);
    return DONE;
  } catch (error) {
    reportFailure(error);
    return mayBlock ? BLOCK : FAILED;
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
