import { removePublisher, trustPublisher } from '../../../approve/trust-publisher.ts';
import type { Publisher } from '../../../memory/config.ts';
import { keyHint, publicKeyIn } from '../../../skills/keys.ts';
import { command, flag } from '../../command.ts';
import { out } from '../../terminal.ts';
import { publisherFrom, publisherOptions } from './publisher-options.ts';

/** What a person compares with the publisher's own announcement. */
async function fingerprints({ ca, key = '' }: Publisher): Promise<string[]> {
  if (ca === undefined) return [`key ${keyHint(publicKeyIn(key, 'the key'))}`];
  const { certificatesIn, subjectOf } = await import('../../../proofs/certificates.ts');
  return certificatesIn(ca, 'the root').map((root) => `${subjectOf(root)}, SHA-256 ${root.id}`);
}

export const trust = command({
  summary: 'Add a publisher of skills to the config, and sign that',
  operands: '<name>',
  options: { ...publisherOptions, remove: { ...flag('Stop trusting this publisher'), conflicts: ['ca', 'key'] } },
  examples: [['mnema skill trust NVIDIA --ca root.pem', 'Show their skills as published by NVIDIA']],
  async run(context, flags, [name = '']) {
    if (flags.remove) {
      await removePublisher(context.open(), name);
      out.say('good', `${name} is no longer a trusted publisher`);
    } else {
      const given = await publisherFrom(context, 'skill trust', name, flags);
      const publisher = await trustPublisher(context.open(), given);
      out.say('good', `${publisher.name} is now a trusted publisher. Their skills still need a member's approval`);
      for (const line of await fingerprints(publisher)) out.line(`  ${line}`);
    }
    out.line('Next: commit .mnema');
    return undefined;
  },
});
