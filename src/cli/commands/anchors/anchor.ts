import { hex } from '@scure/base';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { checkFolder } from '../../../check/check.ts';
import { findingId } from '../../../findings/finding.ts';
import { PROVIDER_NAMES, providerLabel } from '../../../memory/providers.ts';
import { toReport } from '../../../report/report.ts';
import type { StampResult } from '../../../stamp/stamp.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import { command, flag, json, text, trust } from '../../command.ts';
import { EXIT, exitFor } from '../../exit.ts';
import { printAnchors, printFindings, printRecord, printVerdict } from '../../print/report.ts';
import { readCertificates, readSmallFile } from '../../small-files.ts';
import { out } from '../../terminal.ts';
import { gitAddress, witness, witnessesOf } from './witnesses.ts';

const ca = text("A PEM file with the authority's root certificate");
const chain = text('A PEM file with certificates that its tokens leave out');

export const add = command({
  summary: `Add an anchor provider to the config, and sign that: ${PROVIDER_NAMES.join(', ')}`,
  operands: '<provider>',
  options: {
    url: text('The repository for anchors, the authority or the calendar. Without it, gist creates a gist'),
    ca,
    chain,
    esplora: text('An Esplora API that has the headers of Bitcoin blocks'),
    offline: flag('Add it without trying the address'),
    json,
  },
  examples: [
    [
      'mnema anchor-add git-signed --url git@example.com:team/anchors.git',
      'Push signed commits to a second repository',
    ],
    ['mnema anchor-add rfc3161 --url https://tsa.example.com --ca root.pem', 'Get time stamps from an authority'],
  ],
  async run(context, flags, [name = '']) {
    const { addProvider } = await import('../../../approve/add-provider.ts');
    const provider = name.trim().toLowerCase();
    const isGit = provider === 'git-signed' || provider === 'gist';
    const config = await addProvider(
      context.open(),
      {
        provider,
        url: isGit && flags.url ? gitAddress(context, flags.url) : flags.url,
        ca: flags.ca && (await readCertificates(context, flags.ca)),
        chain: flags.chain && (await readCertificates(context, flags.chain)),
        esplora: flags.esplora,
      },
      { offline: flags.offline },
    );
    if (flags.json) out.json(config);
    else {
      out.say('good', `added ${providerLabel(config)} to the config, and signed it`);
      out.hint('Next: commit and push .mnema. Stamping then happens by itself; to stamp now: mnema anchor');
    }
    return undefined;
  },
});

function printStamp({ provider, address, outcome, branch, at, problem, files }: StampResult): void {
  const lead = `${provider} ${address}:`;
  const trail = `the trail${branch ? ` of ${branch}` : ''}`;
  if (outcome === 'verified') out.say('good', `${lead} stamped ${trail} at ${at}`);
  else if (outcome === 'upgraded') out.say('good', `${lead} upgraded ${plural(files.length, 'pending proof')}`);
  else if (outcome === 'not-upgraded') out.say('warn', `${lead} pending proofs were not upgraded: ${problem}`);
  else if (outcome === 'queued') {
    const remedy = 'It is tried again by itself, as at the next push. To try now: mnema anchor';
    out.problem('unsure', { message: `${lead} could not stamp ${trail}: ${problem}`, remedy });
  } else out.say('note', `${lead} submitted ${trail}; the proof is pending, and a later stamp upgrades it`);
}

export const anchor = command({
  summary: 'Stamp the trail now, with every provider',
  operands: '[folder]',
  options: { json },
  examples: [['mnema anchor', 'Stamp, try the queue again, and upgrade pending proofs']],
  async run(context, flags, [folder]) {
    const { stampNow } = await import('../../../stamp/stamp.ts');
    const stamped = await stampNow(context.open(folder));
    const { results, unpushed } = stamped;
    if (flags.json) out.json(stamped);
    else {
      for (const result of results) printStamp(result);
      if (unpushed > 0) out.say('note', `${plural(unpushed, 'event')} not covered: only what is pushed is stamped`);
      if (results.some(({ files }) => files.length > 0)) out.line('Next: commit the new files in .mnema/audit/anchors');
    }
    return results.some(({ outcome }) => outcome === 'queued') ? EXIT.unknown : undefined;
  },
});

export const anchorVerify = command({
  summary: 'Compare the trail with its anchors: match, ahead, behind or mismatch',
  operands: '[folder]',
  options: {
    witness,
    confirm: { ...text('Confirm an anchor-unconfirmed finding on this machine, by its id'), array: true },
    trust,
    json,
  },
  examples: [
    ['mnema anchor-verify', 'Check every anchor of this branch'],
    ['mnema anchor-verify --trust <id> --witness <url>', 'In CI, on a machine that has seen nothing before'],
  ],
  async run(context, flags, [folder]) {
    const witnesses = await witnessesOf(context, flags.witness);
    const workspace = context.open(folder);
    const options = { trailOnly: true, anchors: { reach: 'online', witnesses } } as const;
    let checked = await checkFolder(workspace, options);
    // One that was confirmed before is no longer a finding, so a script can keep giving its id.
    const chosen = checked.findings.filter(
      (it) =>
        it.code === 'anchor-unconfirmed' && flags.confirm?.some((id) => id.trim().toLowerCase() === findingId(it)),
    );
    if (checked.basis && chosen.length > 0) {
      const { confirmFindings } = await import('../../../check/check-anchors.ts');
      await confirmFindings(workspace, checked.basis, chosen);
      checked = await checkFolder(workspace, options);
    }
    const report = toReport(checked);
    if (flags.json) out.json({ state: report.anchors?.state ?? 'unknown', ...report });
    else {
      printFindings(out, report, new Remedies(workspace));
      printRecord(report);
      printAnchors(report);
      if (report.findings.some(({ code }) => !code.includes('anchor'))) printVerdict(report);
    }
    return exitFor(report.verdict, false);
  },
});

export const timestamp = command({
  summary: 'Check any RFC 3161 token, as when setting an authority up',
  operands: '<file>',
  options: {
    digest: { ...text('The digest that it must stamp, in hex'), demandOption: true },
    ca: { ...ca, demandOption: true },
    chain,
    json,
  },
  examples: [['mnema audit timestamp reply.tsr --digest <hex> --ca root.pem', 'Check a reply or a bare token']],
  async run(context, flags, [file = '']) {
    const digits = flags.digest.replace(/[\s:]/g, '');
    if (!/^([0-9a-f]{2})+$/i.test(digits))
      throw new MnemaError('usage', '--digest is not hexadecimal', 'Give what sha256sum prints for the stamped file');
    const { TokenChecker } = await import('../../../proofs/token.ts');
    const checker = new TokenChecker(
      await readCertificates(context, flags.ca),
      flags.chain && (await readCertificates(context, flags.chain)),
    );
    const token = await checker.check(readSmallFile(context, file), { digest: hex.decode(digits) });
    if (flags.json) out.json({ valid: 'at' in token, ...token });
    else if ('at' in token) out.say('good', `valid: stamped at ${token.at} by ${token.authority} (${token.hash})`);
    else {
      const remedy = 'Check the digest, the root and the chain. If they are right, do not rely on this token';
      out.problem('bad', { message: `${file} is not a valid time stamp: ${token.problem}`, remedy });
    }
    return 'at' in token ? undefined : EXIT.broken;
  },
});
