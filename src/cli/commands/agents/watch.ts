import { MnemaError, messageOf } from '../../../base/errors.ts';
import { CONFIG } from '../../../base/layout.ts';
import { settingsInForce } from '../../../check/settings-in-force.ts';
import { type Alarm, type WatchListener, watch as watchFolder } from '../../../watch/watch.ts';
import { Webhook, webhookKey } from '../../../watch/webhook.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, json } from '../../command.ts';
import { reportFailure } from '../../exit.ts';
import { printFileProblems, printFindings } from '../../print/report.ts';
import { err, out, safeJson } from '../../terminal.ts';

async function printKey(workspace: Workspace): Promise<void> {
  const { webhook } = (await settingsInForce(workspace)).config;
  if (!webhook) {
    const remedy = `Set "webhook" in ${CONFIG}, then run: mnema record ${CONFIG}`;
    throw new MnemaError('usage', 'the signed config names no webhook', remedy);
  }
  out.line(`whsec_${webhookKey(workspace, webhook).toString('base64')}`);
}

function printer(workspace: Workspace, asJson: boolean): Omit<WatchListener, 'failed' | 'sound'> {
  const line = (value: object): boolean => out.write(`${safeJson(value)}\n`);
  return {
    ready: () => err.say('note', `watching ${workspace.root}; stop with Ctrl-C`),
    logged(steps) {
      for (const { path, before, after } of steps.filter(({ call }) => !call)) {
        const change = before === null ? 'created' : after === null ? 'deleted' : 'changed';
        if (asJson) line({ type: 'write', path, before, after });
        else out.say('note', `${new Date().toISOString()} ${path} was ${change}, by nobody known`);
      }
    },
    alarm(alarm) {
      if (asJson) line({ type: 'drift', ...alarm });
      else {
        const remedies = new Remedies(workspace);
        printFindings(out, alarm, remedies);
        printFileProblems(out, alarm.files, remedies);
      }
    },
  };
}

export const watch = command({
  summary: 'Log changes that pass no hook, and report drift; it signs nothing',
  operands: '[folder]',
  options: { 'webhook-key': flag("Print the key that the webhook's receiver checks signatures with, and stop"), json },
  examples: [
    ['mnema watch', 'Log silent edits as they happen, and call the webhook on drift'],
    ['mnema watch --webhook-key', 'Print the key for the receiver'],
  ],
  async run(context, flags, [folder]) {
    const workspace = context.open(folder);
    if (flags['webhook-key']) {
      await printKey(workspace);
      return undefined;
    }
    const stopping = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stopping.abort());
    // A failure that lasts is met at every verification, and told once.
    let lastFailure = '';
    const failed = (error: unknown): void => {
      if (messageOf(error) !== lastFailure) reportFailure(error);
      lastFailure = messageOf(error);
    };
    const print = printer(workspace, flags.json === true);
    const webhook = new Webhook(workspace, reportFailure, stopping.signal);
    await webhook.aim().catch(failed);
    const alarm = (news: Alarm): void => {
      print.alarm(news);
      webhook.tell(news);
    };
    await watchFolder(workspace, { ...print, alarm, failed, sound: () => webhook.aim() }, stopping.signal);
    return undefined;
  },
});
