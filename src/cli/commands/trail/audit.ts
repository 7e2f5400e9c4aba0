import { accept as acceptFindings } from '../../../approve/accept.ts';
import { plural } from '../../../base/visible.ts';
import { describeFinding } from '../../../findings/table.ts';
import { reattest as reattestSegments } from '../../../maintain/repair.ts';
import { sealJournal } from '../../../write/seal.ts';
import { command, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { out } from '../../terminal.ts';

export const checkpoint = command({
  summary: 'Seal the pending events now',
  options: { json },
  examples: [['mnema audit checkpoint', 'Turn the journal into an attested segment']],
  async run(context, flags) {
    const sealed = await sealJournal(context.open());
    if (flags.json) out.json({ sealed });
    else if (sealed.length === 0) out.say('good', 'nothing is pending');
    else for (const { name, events } of sealed) out.say('good', `sealed ${plural(events, 'event')} as segment ${name}`);
    return undefined;
  },
});

export const reattest = command({
  summary: "Sign a segment again whose attestation is lost, if it equals this machine's copy",
  examples: [['mnema audit reattest', 'Replace lost .att files']],
  async run(context) {
    const { attested, refused } = await reattestSegments(context.open());
    for (const name of attested) out.say('good', `attested segment ${name} again`);
    for (const name of refused) {
      const message = `segment ${name} was not attested: it is not a segment that this machine sealed, byte for byte`;
      out.problem('unsure', { message, remedy: 'See what can be done: mnema doctor' });
    }
    if (attested.length + refused.length === 0) out.say('note', 'no segment lacks its attestation');
    return refused.length > 0 ? EXIT.unknown : undefined;
  },
});

export const accept = command({
  summary: 'Acknowledge a finding that cannot be repaired, on the record',
  operands: '<finding-ids..>',
  options: { reason: { ...text('Why; it goes into the trail and into every report'), demandOption: true } },
  examples: [['mnema audit accept 3f2a9c41d0be --reason "Dropped the experiment"', 'Accept a removal']],
  async run(context, flags, ids) {
    for (const finding of await acceptFindings(context.open(), ids, flags.reason)) {
      out.say('good', `accepted: ${describeFinding(finding).message}`);
    }
    out.line('Next: `mnema doctor` shows whether a file now needs signing.');
    return undefined;
  },
});
