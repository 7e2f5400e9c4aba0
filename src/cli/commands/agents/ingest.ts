import { once } from 'node:events';
import { ingest as answersTo, SCHEMA_VERSION } from '../../../adapters/ingest.ts';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { packageVersion } from '../../../workspace/package-files.ts';
import { SealThread } from '../../../write/seal-thread.ts';
import { requireWritable } from '../../../write/writable.ts';
import { Writer } from '../../../write/writer.ts';
import { command, flag } from '../../command.ts';
import { out, safeJson } from '../../terminal.ts';

/** Waits for a slow reader, so that answers never pile up. One that has gone away stops no event. */
async function send(messages: readonly object[]): Promise<void> {
  const roomLeft = out.write(`${messages.map((message) => safeJson(message)).join('\n')}\n`);
  if (!roomLeft && process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(() => undefined);
}

/** Producers stop their child with a signal, which counts as the end of the input. A second one ends it at once. */
async function* standardInput(): AsyncGenerator<Buffer> {
  let stopped = false;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      stopped = true;
      process.stdin.destroy();
    });
  }
  try {
    yield* process.stdin;
  } catch (error) {
    if (!stopped) throw error;
  }
}

export const ingest = command({
  summary: 'Append intents and results from JSON lines on standard input',
  options: { startup: { ...flag('Print the start-up line; --no-startup omits it'), default: true } },
  examples: [
    ['mnema ingest < events.jsonl', 'Append the events, answer each line, and add them to the trail'],
    ['producer | mnema ingest --no-startup', 'Answer with one line for each line, and nothing else'],
  ],
  async run(context, flags) {
    const thread = new SealThread();
    const workspace = context.open();
    const writer = await Writer.open(workspace, (fresh) => thread.sealBacklog(fresh));
    requireWritable(workspace.root, workspace.sealInto);
    const input = standardInput();
    if (flags.startup) await send([{ ok: true, version: packageVersion(), schema_version: SCHEMA_VERSION }]);
    let refused = 0;
    for await (const answers of answersTo(input, writer)) {
      refused += answers.filter(({ ok }) => !ok).length;
      await send(answers);
    }
    await writer.seal();
    if (refused === 0) return undefined;
    throw new MnemaError(
      'bad-input',
      `${plural(refused, 'line')} refused; the others are in the trail`,
      'Each answer with "ok":false says why',
    );
  },
});
