import { resolve } from 'node:path';
import { MnemaError } from '../../../base/errors.ts';
import { shellWord } from '../../../base/visible.ts';
import { type Endpoint, parseAddress } from '../../../identity/signer-protocol.ts';
import { serve as serveSigner } from '../../../signer/serve.ts';
import { personAtTerminal } from '../../approval.ts';
import { command, text } from '../../command.ts';
import { out } from '../../terminal.ts';

function endpointOf(folder: string, socket: string | undefined, port: string | undefined): Endpoint {
  if (socket && port === undefined) return parseAddress(resolve(folder, socket));
  if (socket === undefined && /^\d+$/.test(port ?? '')) return parseAddress(port ?? '');
  throw new MnemaError('usage', 'give either --socket <path> or --port <number>', 'See: mnema signer serve --help');
}

export const serve = command({
  summary: "Hold this user's keys, and sign for agents that run as other users",
  options: {
    socket: text('Listen on a Unix socket at this path'),
    port: text('Listen on this port of 127.0.0.1 (0 for any that is free)'),
  },
  examples: [
    ['mnema signer serve --socket /run/mnema/signer.sock', 'At a terminal, it asks before it approves anything'],
  ],
  async run(context, flags) {
    const person = personAtTerminal();
    await serveSigner({
      endpoint: endpointOf(context.folder, flags.socket, flags.port),
      person,
      stopped: new Promise((stop) => {
        for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
      }),
      onListening(address, trailFolder, projects) {
        out.say('good', `the signer is listening at ${address}`);
        for (const project of projects) out.line(`  for project ${project}`);
        if (projects.length === 0) {
          out.problem('warn', {
            message: 'no agent has been given access to it yet',
            remedy: `As this user, in the trail's folder: mnema project secret export --signer ${shellWord(address)}`,
          });
        }
        if (person) out.say('note', 'it will ask here about critical files, keys and acceptances');
        else out.say('note', 'it has no terminal, so it will refuse critical files, keys and acceptances');
        out.say('note', `its requests and decisions: mnema log ${shellWord(trailFolder)}`);
      },
    });
    return undefined;
  },
});
