import { MnemaError } from '../../../base/errors.ts';
import { command, json, text, trust } from '../../command.ts';
import { out } from '../../terminal.ts';

export const serve = command({
  summary: 'Show the verdict, the files and the events on a local, read-only page',
  operands: '[folder]',
  options: { port: text('The port on 127.0.0.1 (default: a free one)'), trust, json },
  examples: [
    ['mnema serve', 'Print the address of the page, and serve it until Ctrl-C'],
    ['mnema serve --port 7411', 'Use a fixed port, to forward it over SSH'],
  ],
  async run(context, flags, [folder]) {
    const port = flags.port?.trim() ?? '0';
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
      throw new MnemaError('usage', `--port ${port} is not a port`, 'Give a number from 0 to 65535');
    const web = await import('../../../web/server.ts');
    const { close, ...address } = await web.serve(context.open(folder), { port: Number(port) });
    // From here on the pages show the progress of a check.
    context.options.onProgress = undefined;
    const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop));
    if (flags.json) out.write(`${JSON.stringify(address)}\n`);
    else {
      out.line(address.url);
      out.say(
        'note',
        'Anyone on this machine who has this address can read the tracked files, of related trails too. Stop with Ctrl-C.',
      );
    }
    await stopped;
    close();
    return undefined;
  },
});
