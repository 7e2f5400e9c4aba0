import { accept as acceptFindings } from '../../../approve/accept.ts';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { describeFinding } from '../../../findings/table.ts';
import { reattest as reattestSegments } from '../../../maintain/repair.ts';
import { logDiscards } from '../../../observe/discards.ts';
import { keepStashedWrites } from '../../../observe/stashed-writes.ts';
import { sealJournal } from '../../../write/seal.ts';
import { command, json, text } from '../../command.ts';
import { ask, hasTerminal } from '../../confirm.ts';
import { EXIT } from '../../exit.ts';
import { out } from '../../terminal.ts';

export const checkpoint = command({
  summary: 'Add the pending events to the trail now',
  options: { json },
  examples: [['mnema audit checkpoint', 'Sign them as a new trail file, without waiting for a commit']],
  async run(context, flags) {
    const workspace = context.open();
    await logDiscards(workspace);
    const sealed = await sealJournal(workspace);
    if (sealed.length > 0) await keepStashedWrites(workspace);
    if (flags.json) out.json({ sealed });
    else if (sealed.length === 0) out.say('good', 'nothing is pending');
    else
      for (const { name, events } of sealed)
        out.say('good', `added ${plural(events, 'event')} to the trail, as ${name}`);
    return undefined;
  },
});

export const reattest = command({
  summary: "Sign a trail file again whose signature is lost, if it equals this machine's copy",
  examples: [['mnema audit reattest', 'Replace lost .att files']],
  async run(context) {
    const { attested, refused } = await reattestSegments(context.open());
    for (const name of attested) out.say('good', `signed trail file ${name} again`);
    for (const name of refused) {
      const message = `trail file ${name} was not signed: it is not one that this machine wrote, byte for byte`;
      out.problem('unsure', { message, remedy: 'See what can be done: mnema doctor' });
    }
    if (attested.length + refused.length === 0) out.say('note', 'no trail file lacks its signature');
    return refused.length > 0 ? EXIT.unknown : undefined;
  },
});

async function askForReason(): Promise<string> {
  if (hasTerminal()) return ask('Why do you accept this? Your answer goes into the trail and into every report:');
  throw new MnemaError('usage', '--reason is needed where no terminal can ask for it', 'Add --reason, and say why');
}

export const accept = command({
  summary: 'Acknowledge a finding that cannot be repaired, on the record',
  operands: '<finding-ids..>',
  options: { reason: text('Why; it goes into the trail and into every report. A terminal asks for it') },
  examples: [['mnema audit accept 3f2a9c41d0be --reason "Dropped the experiment"', 'Accept a removal']],
  async run(context, flags, ids) {
    const reason = flags.reason ?? (await askForReason());
    for (const finding of await acceptFindings(context.open(), ids, reason)) {
      out.say('good', `accepted: ${describeFinding(finding).message}`);
    }
    out.hint('Next: commit .mnema, and see whether a file now needs signing: mnema doctor');
    return undefined;
  },
});
