/** Handing the project's secret on, and taking it in. */

import { hex } from '@scure/base';
import { random } from '#crypto';
import { type Certificate, issueCertificate, openCertificate } from '../auth/certificate.ts';
import { type Envelope, encodeEnvelope } from '../auth/envelope.ts';
import type { Project } from '../auth/project.ts';
import type { PublicKey } from '../auth/public-key.ts';
import { openRotation } from '../auth/rotation.ts';
import { type Signer, seedSigner } from '../auth/signer.ts';
import { sameBytes } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { NAME_DIGITS, RECORD_VERSION } from '../base/layout.ts';
import { hmacKey } from '../chain/event.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { readHeads } from '../check/read-heads.ts';
import { pinProject } from '../check/remember.ts';
import { keyFilesOnBranches } from '../git/branch-keys.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { ensureSigningKey, readSigningKey, type StoredIdentity } from '../home/secrets.ts';
import {
  certifiableActor,
  certifyMachine,
  heldProjectKey,
  identityFor,
  otherProject,
  requireMember,
  rotationNotHere,
  staleSecret,
} from '../identity/credentials.ts';
import { refusal } from '../report/refusal.ts';
import type { ProjectKeys } from '../verify/authority.ts';
import { mayWrite } from '../verify/authority.ts';
import { checkKeys } from '../verify/keys.ts';
import { listKeyFiles } from '../verify/listing.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The project key in force, or why this machine cannot use it. */
export async function requireProjectKey(
  workspace: Workspace,
  { store, trail, trust }: LoadedTrail,
  action: string,
): Promise<Uint8Array> {
  if (trust.finding) throw refusal([trust.finding]);
  const identity = await identityFor(workspace, store, trail);
  requireMember(identity, action);
  if (identity.link) {
    throw new MnemaError(
      'not-allowed',
      `it takes the project key to ${action}, and that never leaves the signer at ${identity.link.address}`,
      "Run this as the signer's user, in a clone of its own, or on another member's machine",
    );
  }
  const projectKey = heldProjectKey(workspace, store, trail);
  if (!projectKey) throw staleSecret();
  return projectKey;
}

/** The project key as a signer of certificates, here or with the isolated signer. */
async function certifier(workspace: Workspace, loaded: LoadedTrail): Promise<Signer> {
  const { store, trail, trust } = loaded;
  const link = trust.finding ? undefined : (await identityFor(workspace, store, trail)).link;
  if (!link) return seedSigner(await requireProjectKey(workspace, loaded, 'export the secret'));
  return (await import('../identity/signer-client.ts')).isolatedSigner(
    workspace,
    store,
    link,
    trail.keyring.current.key,
  );
}

/** What every envelope holds. */
export function envelopeBasis({
  store,
  trail: { keyring },
  keys,
}: Pick<LoadedTrail, 'store' | 'keys'> & { trail: ProjectKeys }): Pick<Envelope, 'v' | 'project' | 'hmac'> {
  const inOrder = [keyring.project, ...keyring.endorsed.values(), keyring.current].map(({ hmac }) => hmac);
  const held = inOrder
    .filter((it, index) => inOrder.lastIndexOf(it) === index)
    .flatMap((it) => keys.find(({ fingerprint }) => fingerprint === it) ?? []);
  return { v: RECORD_VERSION, project: store.project, hmac: held.map(({ bytes }) => hex.encode(bytes)) };
}

/** A member's envelope or, given a name, one for an agent: a new key of its own, and no project key. */
export async function exportSecret(workspace: Workspace, agent?: string): Promise<string> {
  const loaded = await withFolderLock(workspace, () => readHeads(workspace));
  const { store } = loaded;
  const common = envelopeBasis(loaded);
  if (agent === undefined) {
    const projectKey = await requireProjectKey(workspace, loaded, 'export the secret');
    return encodeEnvelope({ ...common, role: 'member', projectKey: hex.encode(projectKey) });
  }

  const actor = certifiableActor(agent.trim());
  if (actor === '' || actor.length > 256)
    throw new MnemaError('usage', "an agent's name has 1 to 256 characters", 'For instance: --agent ci-bot');
  const seed = random(32);
  const certificate = await issueCertificate(await certifier(workspace, loaded), {
    project: store.project,
    key: seedSigner(seed).key,
    actor,
    role: 'agent',
  });
  store.knowledge.addCertificate(certificate);
  return encodeEnvelope({ ...common, role: 'agent', key: hex.encode(seed), certificate: certificate.text });
}

export interface Imported {
  certificate: Certificate;
  /** The address of the isolated signer, if the envelope names one. */
  signer?: string;
}

/** Importing also trusts the envelope's project by name. */
export async function importSecret(workspace: Workspace, envelope: Envelope, sshKey?: PublicKey): Promise<Imported> {
  const claimed = workspace.claimedProject();
  if (claimed && claimed.id !== envelope.project) throw otherProject(envelope, claimed.id);
  const naming = workspace.trusting(envelope.project);
  const loaded = await withFolderLock(naming, () => {
    if (claimed) learnRotations(naming, claimed, envelope);
    return readHeads(naming);
  });
  const imported = await keepSecret(workspace, loaded.store, loaded.trail, envelope, sshKey);
  pinProject(workspace, envelope.project);
  return imported;
}

/** The envelope may be from a rotation that only another branch has yet. Holding its HMAC key vouches for that one. */
function learnRotations(workspace: Workspace, project: Project, envelope: Envelope): void {
  if (!workspace.repository || envelope.hmac.length === 1) return;
  const { knowledge } = workspace.storeOf(project.id);
  const held = new Set(envelope.hmac.map((key) => hmacKey(hex.decode(key)).fingerprint));
  const elsewhere = keyFilesOnBranches(workspace.repository)
    .flatMap(({ path, text }) => (path.endsWith('.rotation') && openRotation(text)) || [])
    .filter(({ hmac }) => held.has(hmac));
  const { rotations, chosen } = knowledge.read();
  const { keyring } = checkKeys(project, listKeyFiles(workspace.tree), {
    rotations: [...rotations, ...elsewhere],
    chosen,
  });
  for (const rotation of elsewhere) if (keyring.endorsed.has(rotation.id)) knowledge.addRotation(rotation);
}

/** Checks an envelope against the project's public keys. Keys are only ever added to the machine's home. */
export async function keepSecret(
  workspace: Workspace,
  store: ProjectStore,
  trail: ProjectKeys,
  envelope: Envelope,
  sshKey?: PublicKey,
): Promise<Imported> {
  const keys = envelope.hmac.map((key) => hmacKey(hex.decode(key)));
  const [founding] = keys;
  const [held] = store.secrets.hmacKeys();
  if (founding?.fingerprint !== trail.keyring.project.hmac) {
    throw new MnemaError(
      'bad-input',
      "the exported secret does not fit this project's project.pub",
      'Ask a member to export the secret again',
    );
  }
  if (held && !sameBytes(held, founding.bytes)) {
    throw new MnemaError(
      'not-allowed',
      `this machine holds a different secret for the project, in ${store.folder}`,
      'Move hmac.key out of that folder if it is not needed, then import again',
    );
  }
  const hmac = trail.keyring.current.hmac;
  if (!keys.some(({ fingerprint }) => fingerprint === hmac)) throw staleSecret();

  const { certificate, key } = await identityFrom(workspace, store, trail, envelope, sshKey);
  await store.secrets.add(
    keys.map(({ bytes }) => bytes),
    envelope.role === 'member' ? hex.decode(envelope.projectKey) : undefined,
  );
  store.knowledge.addCertificate(certificate);
  store.secrets.saveIdentity({ certificate: certificate.text, key, hmac });
  return { certificate, signer: 'signer' in key ? key.signer.address : undefined };
}

async function identityFrom(
  workspace: Workspace,
  store: ProjectStore,
  trail: ProjectKeys,
  envelope: Envelope,
  sshKey: PublicKey | undefined,
): Promise<{ certificate: Certificate; key: StoredIdentity['key'] }> {
  const stored = store.secrets.identity();
  const usable =
    stored && ('file' in stored.key ? readSigningKey(workspace.home, stored.key.file) : 'sshAgent' in stored.key);
  const own = usable ? openCertificate(stored.certificate) : undefined;
  const standing = stored && own && mayWrite(trail, own) ? { certificate: own, key: stored.key } : undefined;
  if (envelope.role === 'member') {
    if (standing?.certificate.role === 'member' && !sshKey) return standing;
    const projectKey = hex.decode(envelope.projectKey);
    if (seedSigner(projectKey).key.fingerprint !== trail.keyring.current.key.fingerprint) throw rotationNotHere();
    return certifyMachine(workspace, trail, projectKey, sshKey);
  }
  if (sshKey) {
    throw new MnemaError(
      'usage',
      "only a member's secret can certify an SSH key, and this one names a key of its own",
      'Leave out --ssh-key',
    );
  }

  const certificate = openCertificate(envelope.certificate);
  if (!certificate || !trail.keyring.issued(certificate)) throw rotationNotHere();
  if (!mayWrite(trail, certificate)) {
    throw new MnemaError(
      'not-allowed',
      `the key of ${certificate.actor} in this exported secret was revoked`,
      'Ask a member to export a new one',
    );
  }
  if (envelope.role === 'signer') return { certificate, key: { signer: envelope.signer } };
  if (standing && (standing.certificate.role === 'member' || standing.certificate.actor !== certificate.actor)) {
    const { actor, role } = standing.certificate;
    throw new MnemaError(
      'not-allowed',
      `this machine holds a different secret for the project, that of ${actor} (${role})`,
      'Give the agent a MNEMA_HOME of its own, or pass it the exported secret in MNEMA_SECRET',
    );
  }
  const file = `agent_${certificate.key.fingerprint.slice(0, NAME_DIGITS)}`;
  await ensureSigningKey(workspace.home, file, hex.decode(envelope.key));
  return { certificate, key: { file } };
}
