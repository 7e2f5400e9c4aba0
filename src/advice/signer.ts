import fs from 'node:fs';
import type { SignerLink } from '../auth/envelope.ts';
import { seedSigner } from '../auth/signer.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { readSigningKey, signingKeyNames, signingKeyPath } from '../home/secrets.ts';
import type { Advice } from '../report/report.ts';
import { mayWrite } from '../verify/authority.ts';
import type { Workspace } from '../workspace/workspace.ts';

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** The ways in which this user could do without the signer. */
export function isolationAdvice({ home }: Workspace, { store, trail }: LoadedTrail, link: SignerLink): Advice[] {
  const readable = link.keyFiles.filter(isReadable).map((path) => ({
    code: 'signer-key-readable',
    message: `this user can read the signer's key ${path}, so the signer is not isolated`,
    remedy: 'Run the signer as another user, and the agent as one that is not root',
  }));
  const certificates = [...trail.keyring.certificates, ...store.knowledge.certificates()];
  const members = certificates.filter((it) => it.role === 'member' && mayWrite(trail, it));
  const isOneOf = (seed: Uint8Array | undefined, keys: readonly { key: { fingerprint: string } }[]): boolean =>
    seed !== undefined && keys.some(({ key }) => key.fingerprint === seedSigner(seed).key.fingerprint);
  const own = signingKeyNames(home)
    .filter((name) => isOneOf(readSigningKey(home, name), members))
    .map((name) => signingKeyPath(home, name));
  if (store.secrets.projectKeys().some((seed) => isOneOf(seed, [trail.keyring.current])))
    own.push(store.secrets.projectKeyPath);
  const leftOver = own
    .filter((path) => !link.keyFiles.includes(path))
    .map((path) => ({
      code: 'member-key-held',
      message: `${path} is a member's key, with which this user needs no signer`,
      remedy: 'Move it to where this user cannot read it',
    }));
  return [...readable, ...leftOver];
}
