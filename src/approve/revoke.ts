/** Who may sign: listing keys, revoking them, and rotating the secret. */

import { base64nopad, hex } from '@scure/base';
import { random } from '#crypto';
import { actorSlug, type Certificate, certificateFiles, openCertificate, type Role } from '../auth/certificate.ts';
import { type Rotation, rotationPath, signRotation } from '../auth/rotation.ts';
import { seedSigner } from '../auth/signer.ts';
import { groupBy } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { segmentOfPath } from '../base/layout.ts';
import { type HmacKey, hmacKey } from '../chain/event.ts';
import { Graph, type GraphNode } from '../chain/graph.ts';
import type { RevokeData, RotateData } from '../chain/kinds.ts';
import { checkFolder } from '../check/check.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { readHeads } from '../check/read-heads.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { keyFilesOnBranches } from '../git/branch-keys.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import { refusal } from '../report/refusal.ts';
import { mayWrite } from '../verify/authority.ts';
import type { JudgedSegment, JudgedTrail } from '../verify/trail.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import type { AuthorityEvent } from '../write/sealer.ts';
import { requireProjectKey } from './envelopes.ts';

export interface KeyInfo {
  actor: string;
  role: Role;
  fingerprint: string;
  /** In OpenSSH's form. */
  publicKey: string;
  /** `unused` is a key that this machine issued or holds, and that is not in the trail yet. */
  status: 'active' | 'unused' | 'revoked';
  segments: number;
  thisMachine: boolean;
}

export interface KeyChange {
  revoked: KeyInfo[];
  /** Segments of the revoked keys that no longer count. */
  cut: string[];
  /** Set if the secret was rotated. */
  rotation?: { id: string; survivors: KeyInfo[]; cutOff: BranchKey[] };
}

/** A key that only branches other than the current one have. */
export interface BranchKey extends Pick<KeyInfo, 'actor' | 'role' | 'fingerprint'> {
  branches: string[];
}

/** With `findings`, a revocation may be among what is missing, so a key that is listed as active may not be. */
export async function listKeys(workspace: Workspace): Promise<{ keys: KeyInfo[]; findings: Finding[] }> {
  const { basis, findings } = await checkFolder(workspace, { trailOnly: true });
  if (!basis || basis.trust.finding) throw refusal(findings);
  return { keys: describeKeys(basis), findings: findings.filter(leavesFilesInDoubt) };
}

/** The trail's certificates, and those that this machine knows of. */
function knownCertificates({ store, trail }: LoadedTrail): Certificate[] {
  return distinct([
    ...trail.keyring.certificates,
    ...store.knowledge.certificates().filter((it) => trail.keyring.issued(it)),
  ]);
}

function distinct(certificates: readonly Certificate[]): Certificate[] {
  return [...new Map(certificates.map((it) => [it.id, it])).values()];
}

function describeKeys(loaded: LoadedTrail): KeyInfo[] {
  const { store, trail } = loaded;
  const own = store.secrets.identity()?.certificate;
  const sealedBy = groupBy(trail.attested, ({ key }) => key);
  return [...groupBy(knownCertificates(loaded), ({ key }) => key.fingerprint)].flatMap(
    ([fingerprint, certificates]) => {
      const standing = certificates.filter((certificate) => mayWrite(trail, certificate));
      const best = standing.find(({ role }) => role === 'member') ?? standing[0] ?? certificates[0];
      if (!best) return [];
      const used = trail.keyring.certificatesOf(fingerprint).length > 0;
      return {
        actor: best.actor,
        role: best.role,
        fingerprint,
        publicKey: best.key.text,
        status: standing.length === 0 ? 'revoked' : used ? 'active' : 'unused',
        segments: sealedBy.get(fingerprint)?.length ?? 0,
        thisMachine: certificates.some(({ text }) => text === own),
      };
    },
  );
}

/**
 * Revokes every key of an actor, or one key. Its segments that are here stay trusted; with `after`,
 * only that segment and those before it. A member holds the project key, so revoking one rotates.
 */
export function revokeKey(workspace: Workspace, who: string, after?: string): Promise<KeyChange> {
  return changeKeys(workspace, (keys) => matchKeys(keys, who), after);
}

export function rotateSecret(workspace: Workspace): Promise<KeyChange> {
  return changeKeys(workspace, () => []);
}

function matchKeys(keys: readonly KeyInfo[], who: string): KeyInfo[] {
  const name = who.trim();
  const lower = name.toLowerCase();
  const byActor = keys.filter(({ actor }) => actor.toLowerCase() === lower || actorSlug(actor) === lower);
  if (byActor.length > 0) return byActor;
  const byFingerprint = keys.filter(
    ({ fingerprint }) =>
      (lower.length >= 8 && fingerprint.startsWith(lower)) ||
      name === `SHA256:${base64nopad.encode(hex.decode(fingerprint))}`,
  );
  if (byFingerprint.length === 1) return byFingerprint;
  throw new MnemaError(
    'usage',
    `${name} is not the actor or the fingerprint of one key`,
    'See the keys: mnema keys list',
  );
}

/** The keys that a change revokes, and what becomes of their segments. */
interface Cut {
  isRevoked(key: string): boolean;
  /** The names of the segments that no longer count. */
  names: string[];
  /** The roots of a key's segments that stay trusted. */
  kept(key: string): string[];
  /** Of the segments that still count. */
  heads: GraphNode[];
}

/** It works on a broken trail too: that is when it is needed. */
function changeKeys(workspace: Workspace, choose: (keys: KeyInfo[]) => KeyInfo[], after?: string): Promise<KeyChange> {
  return whileSealing(workspace, async () => {
    const { basis, findings } = await checkFolder(workspace, { trailOnly: true });
    if (!basis) throw refusal(findings);
    const { keyring } = basis.trail;
    const keys = describeKeys(basis);
    const revoked = choose(keys);
    const cut = planCut(basis.trail, revoked, after);
    const sealer = await sealerFor(workspace, basis, cut.heads);
    requireMayCut(sealer.identity, cut);

    const certificates = distinct([sealer.identity.certificate, ...knownCertificates(basis)]);
    const ending = certificates.filter(({ key }) => cut.isRevoked(key.fingerprint));
    const files = ending.flatMap((it) => certificateFiles(it, keyring.project));
    const statements = revoked.map(
      ({ fingerprint: key }): AuthorityEvent => ({
        kind: 'revoke',
        data: { key, keep: cut.kept(key) } satisfies RevokeData,
      }),
    );
    if (revoked.length > 0 && !ending.some((it) => it.role === 'member' && keyring.counts(it))) {
      await sealer.authority(statements, { files });
      await learnKeys(workspace);
      return { revoked, cut: cut.names };
    }

    const cutOff = keysOnBranches(workspace, basis.trail, certificates).filter((it) => !cut.isRevoked(it.fingerprint));
    const { rotation, hmac } = await newRotation(workspace, basis, certificates, cut);
    statements.push({ kind: 'rotate', data: { rotation: rotation.id } satisfies RotateData });
    await sealer.authority(statements, { files: [...files, [rotationPath(rotation.id), rotation.text]], hmac });
    await learnKeys(workspace);
    const identity = basis.store.secrets.identity();
    if (identity) basis.store.secrets.saveIdentity({ ...identity, hmac: hmac.fingerprint });
    const survivors = keys.filter((key) => key.status !== 'revoked' && !cut.isRevoked(key.fingerprint));
    return { revoked, cut: cut.names, rotation: { id: rotation.id, survivors, cutOff } };
  });
}

/**
 * The keys in good standing whose certificates are not among the `known`. A rotation does not list them
 * as survivors, since whoever holds the old secret can make such a certificate and push it.
 */
function keysOnBranches({ repository }: Workspace, trail: JudgedTrail, known: readonly Certificate[]): BranchKey[] {
  const found = (repository ? keyFilesOnBranches(repository) : []).flatMap(({ branch, path, text }) => {
    const certificate = path.endsWith('.cert') ? openCertificate(text) : undefined;
    const isNew = certificate && mayWrite(trail, certificate) && !known.some(({ id }) => id === certificate.id);
    return isNew ? { branch, actor: certificate.actor, role: certificate.role, key: certificate.key.fingerprint } : [];
  });
  return [...groupBy(found, ({ key }) => key)].flatMap(([fingerprint, [first, ...others]]) =>
    first
      ? {
          actor: first.actor,
          role: first.role,
          fingerprint,
          branches: [...new Set([first, ...others].map((it) => it.branch))],
        }
      : [],
  );
}

function planCut(trail: JudgedTrail, revoked: readonly KeyInfo[], after: string | undefined): Cut {
  const isRevoked = (key: string): boolean => revoked.some(({ fingerprint }) => fingerprint === key);
  const before = after === undefined ? undefined : trail.graph.ancestry([rootOfSegment(trail.segments, after)]);
  const isCut = ({ key, root }: { key: string; root: string }): boolean =>
    isRevoked(key) && !!before && !before.has(root);
  const trusted = trail.segments.flatMap(({ name, authentic, status }) =>
    authentic && status !== 'accepted' && !trail.revocations.cuts(authentic.key, authentic.root)
      ? [{ name, ...authentic }]
      : [],
  );
  const byKey = groupBy(trusted, ({ key }) => key);
  return {
    isRevoked,
    names: trusted.filter(isCut).map(({ name }) => name),
    kept: (key) => (byKey.get(key) ?? []).filter((it) => !isCut(it)).map(({ root }) => root),
    heads: new Graph(trail.attested.filter((it) => !isCut(it) && !trail.waiting.has(it.root))).heads(),
  };
}

function requireMayCut(identity: Identity, cut: Cut): void {
  requireMember(identity, 'revoke keys or rotate the secret');
  if (!cut.isRevoked(identity.certificate.key.fingerprint)) return;
  throw new MnemaError(
    'usage',
    "that would revoke this machine's own key",
    "Name another key by its fingerprint (mnema keys list), or do this on another member's machine",
  );
}

/** The new keys are safe in the machine's home before anything endorses them. */
async function newRotation(
  workspace: Workspace,
  loaded: LoadedTrail,
  certificates: readonly Certificate[],
  cut: Cut,
): Promise<{ rotation: Rotation; hmac: HmacKey }> {
  const { store, trail, keys } = loaded;
  const projectKey = await requireProjectKey(workspace, loaded, 'revoke a member or rotate the secret');
  const survives = (it: Certificate): boolean => mayWrite(trail, it) && !cut.isRevoked(it.key.fingerprint);
  const retiring = certificates.filter((it) => trail.keyring.counts(it) && !survives(it));
  const [seed, hmac] = [random(32), hmacKey(random(32))];
  const rotation = await signRotation(seedSigner(projectKey), {
    project: store.project,
    key: seedSigner(seed).key,
    hmac: hmac.fingerprint,
    survivors: certificates.filter(survives).map(({ id }) => id),
    retired: Object.fromEntries(retiring.map(({ id, key }) => [id, cut.kept(key.fingerprint)])),
  });
  await store.secrets.add([...keys.map(({ bytes }) => bytes), hmac.bytes], seed);
  return { rotation, hmac };
}

/** Reading the trail makes the machine remember its revocations and rotations, on every branch. */
async function learnKeys(workspace: Workspace): Promise<void> {
  await withFolderLock(workspace, () => readHeads(workspace));
}

/** A segment as a person names it: by its name, its file or the start of its root. */
function rootOfSegment(segments: readonly JudgedSegment[], given: string): string {
  const wanted = segmentOfPath(given) ?? given.trim().replace(/\.(jsonl|att)$/, '');
  const [match, other] = segments.filter(
    ({ name, sound }) =>
      sound && (name === wanted || (wanted.length >= 8 && (name.startsWith(wanted) || sound.root.startsWith(wanted)))),
  );
  if (match?.sound && !other) return match.sound.root;
  throw new MnemaError('usage', `${given} does not name one sound trail file`, 'See their names: mnema audit verify');
}
