/** One envelope for every project of which this machine is a member, so that a person can move to another machine. */
import { hex } from '@scure/base';
import { openCertificate } from '../auth/certificate.ts';
import { type Collection, encodeEnvelope } from '../auth/envelope.ts';
import { Keyring } from '../auth/keyring.ts';
import { type Project, parseProject } from '../auth/project.ts';
import type { PublicKey } from '../auth/public-key.ts';
import { openRotation, type Rotation } from '../auth/rotation.ts';
import { MnemaError } from '../base/errors.ts';
import { RECORD_VERSION } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { heldProjects } from '../home/home.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { heldHmacKeys, heldProjectKey } from '../identity/credentials.ts';
import { mayWrite, type ProjectKeys } from '../verify/authority.ts';
import { Revocations } from '../verify/revocation.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { envelopeBasis, type Imported, keepSecret } from './envelopes.ts';

export interface ExportedSecrets {
  envelope: string;
  projects: string[];
  /** Those of which this machine holds a secret, but not a member's that is in force. */
  leftOut: string[];
}

/** Only the machine's home is read, so `workspace` need have no trail. */
export function exportAllSecrets(workspace: Workspace): ExportedSecrets {
  const stores = heldProjects(workspace.home)
    .map((project) => workspace.storeOf(project))
    .filter(({ secrets }) => secrets.hmacKeys().length > 0);
  const projects = stores.flatMap((store) => memberSecret(workspace, store) ?? []);
  if (projects.length === 0) {
    throw new MnemaError(
      'no-secret',
      "this machine holds no member's secret of any project",
      'Start a trail with mnema init, or join one with mnema project secret import',
    );
  }
  const envelope = encodeEnvelope({ v: RECORD_VERSION, role: 'collection', projects });
  // Encrypting and armoring add a third.
  if (1.5 * envelope.length > LIMITS.envelopeBytes) {
    const problem = `the secrets of ${projects.length} projects do not fit into the ${formatBytes(LIMITS.envelopeBytes)} of one export`;
    throw new MnemaError('limit', problem, 'Export them one at a time, each in its own folder');
  }
  const exported = projects.map(({ project }) => project);
  return {
    envelope,
    projects: exported,
    leftOut: stores.map((it) => it.project).filter((it) => !exported.includes(it)),
  };
}

function memberSecret(workspace: Workspace, store: ProjectStore): Collection['projects'][number] | undefined {
  const project = store.knowledge.project();
  const certificate = openCertificate(store.secrets.identity()?.certificate ?? '');
  if (!project || !certificate) return undefined;
  const trail = knownKeys(store, project);
  const projectKey = mayWrite(trail, certificate) && heldProjectKey(workspace, store, trail);
  if (!projectKey) return undefined;
  return {
    ...envelopeBasis({ store, trail, keys: heldHmacKeys(workspace, store) }),
    role: 'member',
    projectKey: hex.encode(projectKey),
    founding: project.text,
    rotations: trail.keyring.rotations.map(({ text }) => text),
  };
}

/** The outcome for one project. One that is refused stops no other. */
export type ImportOutcome = { project: string } & (Imported | { refused: MnemaError });

/** `workspace` need have no trail. No folder is pinned, since the envelope does not say which project belongs where. */
export async function importAllSecrets(
  workspace: Workspace,
  { projects }: Collection,
  sshKey?: PublicKey,
): Promise<ImportOutcome[]> {
  const outcomes: ImportOutcome[] = [];
  for (const secret of projects) {
    try {
      outcomes.push({ project: secret.project, ...(await importOne(workspace, secret, sshKey)) });
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
      outcomes.push({ project: secret.project, refused: error });
    }
  }
  return outcomes;
}

async function importOne(
  workspace: Workspace,
  secret: Collection['projects'][number],
  sshKey: PublicKey | undefined,
): Promise<Imported> {
  const project = parseProject(secret.founding);
  if (project?.id !== secret.project)
    throw new MnemaError(
      'bad-input',
      "the public key in the exported secret is not this project's",
      'Export the secrets again',
    );
  const store = workspace.storeOf(project.id);
  const trail = knownKeys(
    store,
    project,
    secret.rotations.flatMap((text) => openRotation(text) ?? []),
  );
  const imported = await keepSecret(workspace, store, trail, secret, sshKey);
  store.knowledge.addProject(project);
  for (const rotation of trail.keyring.rotations) store.knowledge.addRotation(rotation);
  return imported;
}

function knownKeys(store: ProjectStore, project: Project, further: readonly Rotation[] = []): ProjectKeys {
  const { rotations, revocations, chosen } = store.knowledge.read();
  const keyring = new Keyring(project, [...rotations, ...further], chosen);
  return { keyring, revocations: new Revocations(revocations, keyring) };
}
