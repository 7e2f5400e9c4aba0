import { sign } from 'node:crypto';
import { authority, issue } from '../anchor/support.ts';

const PROFILES = `
[code]
keyUsage = critical,digitalSignature
[web]
keyUsage = critical,digitalSignature
extendedKeyUsage = serverAuth
`;

/** A folder with a root, an authority under it, and `signer.key` with its `chain.pem`. */
export function publisher() {
  const shell = authority();
  shell.write('openssl.cnf', shell.read('openssl.cnf') + PROFILES);
  issue(shell, 'middle', { profile: 'last_authority' });
  issue(shell, 'signer', { by: 'middle', profile: 'code', key: 'ec -pkeyopt ec_paramgen_curve:P-384' });
  shell.sh('cat middle.pem signer.pem > chain.pem');
  return shell;
}

export function writeSkill(shell, folder) {
  return shell
    .write(`${folder}/SKILL.md`, '---\nname: pdf\n---\nRead PDFs.\n')
    .write(`${folder}/scripts/fill.py`, 'print("filled")\n')
    .write(`${folder}/références.md`, 'Forms.\n');
}

/** The bundle with its statement edited, and validly signed again with a P-384 key. */
export function resigned(text, key, edit) {
  const bundle = JSON.parse(text);
  const { dsseEnvelope: envelope } = bundle;
  const statement = JSON.parse(Buffer.from(envelope.payload, 'base64'));
  edit(statement);
  const payload = Buffer.from(JSON.stringify(statement));
  const signed = Buffer.concat([Buffer.from(`DSSEv1 28 ${envelope.payloadType} ${payload.length} `), payload]);
  envelope.payload = payload.toString('base64');
  envelope.signatures = [{ sig: sign('sha384', signed, key).toString('base64') }];
  return JSON.stringify(bundle);
}
