/** What this machine holds of a project's secret, from its home or from `MNEMA_SECRET`. */

import { hex } from '@scure/base';
import { type Certificate, issueCertificate, openCertificate } from '../auth/certificate.ts';
import type { Envelope, SignerLink } from '../auth/envelope.ts';
import type { PublicKey } from '../auth/public-key.ts';
import { type Signer, seedSigner } from '../auth/signer.ts';
import { MnemaError } from '../base/errors.ts';
import { secretsIn } from '../base/secret-shapes.ts';
import type { HmacKey } from '../chain/event.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { ensureSigningKey, MACHINE_KEY, readSigningKey, type StoredIdentity, signingKeyPath } from '../home/secrets.ts';
import { refusal } from '../report/refusal.ts';
import type { ProjectKeys } from '../verify/authority.ts';
import { mayWrite } from '../verify/authority.ts';
import { checkKeys, readProject } from '../verify/keys.ts';
import { listKeyFiles } from '../verify/listing.ts';
import { checkTrust } from '../verify/trust.ts';
import { envelopeFor, environmentEnvelope, heldHmacKeys } from '../workspace/given-secret.ts';
import type { Workspace } from '../workspace/workspace.ts';

export { envelopeFor, environmentEnvelope, heldHmacKeys };

const IMPORT = 'Ask a member for what `mnema project secret export` prints, then run: mnema project secret import';

/** All that sealing takes. */
export interface Identity {
  certificate: Certificate;
  signer: Signer;
  /** Set if the key is with an isolated signer. */
  link?: SignerLink;
  /** The HMAC key in force. */
  hmac: HmacKey;
}

/** The project's first HMAC key. Digests that must stay the same through a rotation are keyed with it. */
export function foundingKey(workspace: Workspace, store: ProjectStore): HmacKey {
  const [key] = heldHmacKeys(workspace, store);
  if (!key) throw noSecret(workspace, store);
  return key;
}

/** A certificate shows its actor to everyone, and in a file's name, so no digest can stand in for it. */
export function certifiableActor(actor: string): string {
  if (secretsIn(actor).length === 0) return actor;
  throw new MnemaError(
    'bad-input',
    "the name for this key looks like it holds a password or a token, and a key's name is committed for good",
    'Give a plain name, such as an email address: in --agent, --actor or MNEMA_ACTOR',
  );
}

export function otherProject(envelope: Envelope, project: string): MnemaError {
  return new MnemaError(
    'bad-input',
    `the exported secret is for another project, ${envelope.project}; this trail is of ${project}`,
    'Ask for the secret of this project, or go to the folder of the other',
  );
}

function noSecret(workspace: Workspace, store: ProjectStore): MnemaError {
  const envelope = environmentEnvelope(workspace);
  if (envelope) return otherProject(envelope, store.project);
  return new MnemaError('no-secret', "this machine does not hold the project's secret, so it cannot write", IMPORT);
}

export function staleSecret(): MnemaError {
  return new MnemaError('stale-secret', "the project's secret was rotated, and this is an older one", IMPORT);
}

export function rotationNotHere(): MnemaError {
  return new MnemaError(
    'not-allowed',
    'the secret is from a rotation that this branch does not have yet',
    'Pull or merge the branch that has it, then try again',
  );
}

/** The key for new events, found without reading the trail. */
export function appendKey(workspace: Workspace): HmacKey {
  const store = workspace.store();
  const keys = heldHmacKeys(workspace, store);
  const wanted = envelopeFor(workspace, store) ? undefined : store.secrets.identity()?.hmac;
  const key = keys.findLast(({ fingerprint }) => wanted === undefined || fingerprint === wanted);
  if (!key) throw noSecret(workspace, store);
  if (!workspace.place.pin) pinOnFirstWrite(workspace, store);
  return key;
}

/**
 * A machine can hold the secrets of several projects, so holding this one's does not show that it
 * belongs in this folder. Only an envelope that is given for the run names the project.
 */
function pinOnFirstWrite(workspace: Workspace, store: ProjectStore): void {
  const { project } = store;
  const trusted = workspace.trustedIds();
  const named = trusted.length === 0 && envelopeFor(workspace, store) ? [project] : trusted;
  const listing = listKeyFiles(workspace.tree);
  const claimed = readProject(listing);
  if (!('id' in claimed)) throw refusal([claimed]);
  const { keyring } = checkKeys(claimed, listing, store.knowledge.read());
  const trust = checkTrust(keyring, named, { remotePin: () => workspace.pinOfRemote() });
  if (trust.finding) throw refusal([trust.finding]);
  workspace.pinFolder({ project, named: trust.named });
}

/** The project key in force, if this machine is a member's. */
export function heldProjectKey(
  workspace: Workspace,
  store: ProjectStore,
  { keyring }: ProjectKeys,
): Uint8Array | undefined {
  const envelope = envelopeFor(workspace, store);
  const seeds = !envelope
    ? store.secrets.projectKeys()
    : envelope.role === 'member'
      ? [hex.decode(envelope.projectKey)]
      : [];
  return seeds.find((seed) => seedSigner(seed).key.fingerprint === keyring.current.key.fingerprint);
}

type Certified = Pick<Identity, 'certificate' | 'signer'> & Pick<StoredIdentity, 'key'>;

/** Certifies this machine as a member, with the key in ssh-agent if one is named. A revoked key file gets a successor. */
export async function certifyMachine(
  workspace: Workspace,
  { keyring, revocations }: ProjectKeys,
  projectKey: Uint8Array,
  sshKey?: PublicKey,
): Promise<Certified> {
  const certify = async (signer: Signer, key: StoredIdentity['key']): Promise<Certified> => {
    const actor = certifiableActor(workspace.actor());
    const grant = { project: keyring.project.id, key: signer.key, actor, role: 'member' } as const;
    return { certificate: await issueCertificate(seedSigner(projectKey), grant), signer, key };
  };
  if (sshKey) {
    if (revocations.cuts(sshKey.fingerprint))
      throw new MnemaError('not-allowed', 'this SSH key was revoked in this project', 'Name another with --ssh-key');
    const signer = (await import('./ssh-agent.ts')).sshAgentSigner(workspace.env, sshKey);
    await signer.probe?.();
    return certify(signer, { sshAgent: true });
  }
  for (let generation = 1; ; generation++) {
    const file = generation === 1 ? MACHINE_KEY : `${MACHINE_KEY}${generation}`;
    const signer = seedSigner(await ensureSigningKey(workspace.home, file));
    if (!revocations.cuts(signer.key.fingerprint)) return certify(signer, { file });
  }
}

/** Who this machine signs as, or why it cannot. */
export async function identityFor(workspace: Workspace, store: ProjectStore, keys: ProjectKeys): Promise<Identity> {
  const held = heldHmacKeys(workspace, store);
  if (held.length === 0) throw noSecret(workspace, store);
  const hmac = held.find(({ fingerprint }) => fingerprint === keys.keyring.current.hmac);
  if (!hmac) throw staleSecret();

  const envelope = envelopeFor(workspace, store);
  const { certificate, signer, link } = envelope
    ? await givenSigner(workspace, store, keys, envelope)
    : await storedSigner(workspace, store, hmac);
  if (certificate.key.fingerprint !== signer.key.fingerprint) throw uncertified();
  if (!keys.keyring.issued(certificate)) throw rotationNotHere();
  if (!mayWrite(keys, certificate)) {
    throw new MnemaError(
      'not-allowed',
      `the key of ${certificate.actor} was revoked, or did not survive a rotation`,
      IMPORT,
    );
  }
  return { certificate, signer, link, hmac };
}

type Signing = Omit<Identity, 'hmac'>;

function uncertified(): MnemaError {
  return new MnemaError('no-secret', "this machine's key does not match its certificate", IMPORT);
}

function ownCertificate(text: string): Certificate {
  const certificate = openCertificate(text);
  if (!certificate) throw uncertified();
  return certificate;
}

async function givenSigner(
  workspace: Workspace,
  store: ProjectStore,
  keys: ProjectKeys,
  envelope: Envelope,
): Promise<Signing> {
  if (envelope.role === 'agent') {
    return { certificate: ownCertificate(envelope.certificate), signer: seedSigner(hex.decode(envelope.key)) };
  }
  if (envelope.role === 'signer')
    return signingWith(workspace, store, envelope.certificate, { signer: envelope.signer });
  const projectKey = heldProjectKey(workspace, store, keys);
  if (!projectKey) throw rotationNotHere();
  return certifyMachine(workspace, keys, projectKey);
}

function storedSigner(workspace: Workspace, store: ProjectStore, hmac: HmacKey): Promise<Signing> {
  const identity = store.secrets.identity();
  if (!identity) throw noSecret(workspace, store);
  if (identity.hmac !== hmac.fingerprint) store.secrets.saveIdentity({ ...identity, hmac: hmac.fingerprint });
  return signingWith(workspace, store, identity.certificate, identity.key);
}

/** The one place where a back end is chosen. None is asked anything before it has to sign. */
export async function signingWith(
  workspace: Workspace,
  store: ProjectStore,
  certificateText: string,
  key: StoredIdentity['key'],
): Promise<Signing> {
  const certificate = ownCertificate(certificateText);
  if ('signer' in key) {
    const { isolatedSigner } = await import('./signer-client.ts');
    return { certificate, signer: isolatedSigner(workspace, store, key.signer, certificate.key), link: key.signer };
  }
  if ('sshAgent' in key) {
    const { sshAgentSigner } = await import('./ssh-agent.ts');
    return { certificate, signer: sshAgentSigner(workspace.env, certificate.key) };
  }
  const seed = readSigningKey(workspace.home, key.file);
  if (!seed) throw new MnemaError('no-secret', `${signingKeyPath(workspace.home, key.file)} is gone`, IMPORT);
  return { certificate, signer: seedSigner(seed) };
}

export function requireMember({ certificate }: Pick<Identity, 'certificate'>, action: string): void {
  if (certificate.role === 'member') return;
  throw new MnemaError('not-allowed', `an agent's key may not ${action}`, 'Ask a member to do it');
}
