/** Reads a trail from any source of bytes and judges it with what this machine knows. */
import type { Project } from '../auth/project.ts';
import type { Rotation } from '../auth/rotation.ts';
import { attestationPath, segmentPath } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import { ifWritable } from '../store/files.ts';
import type { InspectionCache } from '../store/inspection-cache.ts';
import { remotePin, saveRemotePin } from '../store/places.ts';
import type { ProjectStore } from '../store/project-store.ts';
import { digestOf, type Inspection, readSegmentFiles } from '../verify/inspect.ts';
import type { TrailListing } from '../verify/listing.ts';
import { type JudgedTrail, judgeTrail } from '../verify/trail.ts';
import { checkTrust, parseIds, type Trust, type TrustPin } from '../verify/trust.ts';
import { environmentEnvelope, heldHmacKeys } from './credentials.ts';
import { Inspector } from './inspector.ts';
import type { Workspace } from './workspace.ts';

export interface SurveyOptions {
  /**
   * `content` reads every byte and skips work that was done on exactly those bytes. `none` does it
   * all again. `name` does not even read a segment that was sound before: it serves to find heads
   * and settings at a cost that does not grow with the trail's bytes, and never for a verdict.
   */
  cache: 'content' | 'none' | 'name';
  /** Project ids given for this run. The default is `MNEMA_TRUST`. */
  trust?: string;
  mayPark?: (name: string) => boolean;
  /** Those that git's history holds, beyond the trail's own and the ones that this machine remembers. */
  rotations?: readonly Rotation[];
}

export interface Survey {
  store: ProjectStore;
  trail: JudgedTrail;
  trust: Trust;
  keys: HmacKey[];
}

export function survey(
  workspace: Workspace,
  tree: Tree,
  listing: TrailListing,
  project: Project,
  options: SurveyOptions,
): Survey {
  const store = workspace.storeOf(project.id);
  const keys = heldHmacKeys(workspace, store);
  const cache = options.cache === 'none' ? undefined : store.cache();
  const named = namedIds(workspace, project, options, keys);
  const inspections = inspectAll(workspace, tree, listing.segments, keys, cache, options.cache === 'name');
  const remembered = store.knowledge.read();
  const rotations = [...remembered.rotations, ...(options.rotations ?? [])];
  const known = { ...remembered, rotations, chosen: [...remembered.chosen, ...named] };
  const mayPark = (name: string): boolean => !!options.mayPark?.(name) && isOwnCopy(store, name, inspections.get(name));
  const trail = judgeTrail({ project, listing, inspections, known, mayPark });
  for (const { name, inspection } of trail.attested) cache?.alias(name, inspection);
  cache?.save();

  const folder = workspace.place.pin;
  const remote = folder || named.length > 0 ? undefined : workspace.pinOfRemote();
  const trust = checkTrust(trail.keyring, { named, folder, remote });
  if (!trust.finding) ifWritable(() => remember(store, trail));
  return { store, trail, trust, keys };
}

/** A parked segment is not judged, so other bytes under its name must not pass for it. */
function isOwnCopy({ copies }: ProjectStore, name: string, inspection: Inspection | undefined): boolean {
  const [segment, attestation] = [copies.segment(name), copies.attestation(name)];
  return !!segment && !!attestation && inspection?.digest === digestOf({ segment, attestation });
}

function namedIds(workspace: Workspace, project: Project, options: SurveyOptions, keys: readonly HmacKey[]): string[] {
  const given = options.trust ?? (workspace.env.MNEMA_TRUST?.trim() || undefined);
  if (given !== undefined) return parseIds(given);
  // A machine that is handed one project's secret does not meet another by first use.
  const expected = workspace.place.pin ? undefined : environmentEnvelope(workspace)?.project;
  return expected && (expected === project.id || keys.length === 0) ? [expected] : [];
}

/** Pins the folder and its remote to a project. A first use never replaces a pin. */
export function pinProject(workspace: Workspace, pin: TrustPin, how: 'replace' | 'if-unpinned'): void {
  if (how === 'replace' || !workspace.place.pin) workspace.pinFolder(pin);
  const remote = workspace.repository?.remoteKey();
  if (remote !== undefined && (how === 'replace' || !remotePin(workspace.home, remote)))
    saveRemotePin(workspace.home, remote, pin);
}

function remember({ knowledge }: ProjectStore, { keyring, revocations }: JudgedTrail): void {
  if (keyring.certificates.length > 0) knowledge.addProject(keyring.project);
  for (const rotation of keyring.rotations) knowledge.addRotation(rotation);
  for (const revocation of revocations.all) knowledge.addRevocation(revocation);
}

function inspectAll(
  workspace: Workspace,
  tree: Tree,
  names: readonly string[],
  keys: readonly HmacKey[],
  cache: InspectionCache | undefined,
  byName: boolean,
): Map<string, Inspection> {
  const inspections = new Map<string, Inspection>();
  const sourceKey = (name: string): string | undefined => {
    const ids = [segmentPath(name), attestationPath(name)].map((path) => tree.contentId?.(path));
    return ids.every(Boolean) ? `git:${ids.join(':')}` : undefined;
  };
  const keep = (name: string, inspection: Inspection): void => {
    const key = sourceKey(name);
    if (key) cache?.alias(key, inspection);
    inspections.set(name, inspection);
    workspace.options.onProgress?.(inspections.size, names.length);
  };
  /** What a machine with other HMAC keys than today's found is not what this run would find. */
  const recall = (name: string, key: string | undefined): boolean => {
    const inspection = key === undefined ? undefined : cache?.get(key);
    const segment = inspection?.segment;
    if (!inspection || !segment || !('root' in segment)) return false;
    if (segment.macChecked !== keys.some(({ fingerprint }) => fingerprint === segment.hmac)) return false;
    keep(name, inspection);
    return true;
  };

  const unread = names.filter((name) => !recall(name, byName ? name : sourceKey(name)));
  const inspector = new Inspector(keys, (name, inspection) => {
    cache?.add(inspection);
    keep(name, inspection);
  });
  let remaining = unread.length;
  for (const [name, files] of readSegmentFiles(tree, unread)) {
    const digest = cache && digestOf(files);
    remaining--;
    if (!recall(name, digest)) inspector.add(name, files, digest, remaining);
  }
  inspector.finish();
  return inspections;
}
