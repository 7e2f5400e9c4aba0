/** Putting trail files back, byte for byte. Repairs are deliberate, and are logged as events. */

import { basename, join } from 'node:path';
import { sha256 } from '#crypto';
import { attestationBody, signAttestation } from '../auth/attestation.ts';
import { sameBytes, utf8 } from '../base/bytes.ts';
import { chunks } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import {
  archiveOfPath,
  attestationPath,
  CONFIG,
  GIT_SETTINGS,
  POLICY,
  PROJECT_KEY,
  segmentOfPath,
} from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { encodeDraft, hasValidMac, readEvent } from '../chain/event.ts';
import type { RepairData } from '../chain/kinds.ts';
import { splitLines } from '../chain/lines.ts';
import { CHECKPOINT } from '../chain/segment.ts';
import { dropDeletedBranches } from '../check/branch-pins.ts';
import { type Checked, checkFolder } from '../check/check.ts';
import { machineOf } from '../check/evidence.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { ifWritable, writeFile } from '../disk/atomic-file.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { refusal } from '../report/refusal.ts';
import { keyOfBatch } from '../verify/journal.ts';
import { expectedProject } from '../verify/verify.ts';
import { removedSubject } from '../verify/witnesses/removal.ts';
import { adoptJournalsNow } from '../workspace/adopt-journals.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, sealJournal, whileSealing } from '../write/seal.ts';
import { groundsOf } from '../write/sealer.ts';
import { Writer } from '../write/writer.ts';
import { type RecoveredFile, RecoverySources } from './recovery-sources.ts';

const PATHS_PER_EVENT = 1000;

export interface Repaired {
  restored: string[];
  /** The folder where damaged bytes were kept. */
  keptAside?: string;
  /** Whether the repair is in the journal or the trail. A stranger's cannot be. */
  logged: boolean;
}

type KeepAside = (path: string, bytes: Uint8Array) => void;

/** Restores what is missing or damaged, as far as the machine's copies and git's objects allow. */
export async function repair(workspace: Workspace): Promise<Repaired> {
  const restored = new Set<string>();
  let unlogged: string[] = [];
  let keptAside: string | undefined;
  // A segment that comes back can name parents that are missing too.
  for (;;) {
    const checked = await checkFolder(workspace, { trailOnly: true });
    const { basis, findings } = checked;
    // A trail that is not the named one is neither mended nor logged to.
    if (!basis || (basis.trust.finding && basis.trust.by === 'name' && basis.trail.keyring.certificates.length > 0))
      break;
    if (!basis.trust.finding) await adoptJournalsNow(workspace, basis.store);
    ifWritable(() => dropDeletedBranches(workspace, basis.store));
    const due = (): Iterable<Mend> => differing(workspace, recoverableFiles(workspace, checked, basis));
    const batches = findings.filter(({ code }) => code === 'journal-damaged').map(({ where }) => basename(where));
    const found = [...Array.from(due(), ({ path }) => path), ...batches.map((name) => `journal/${name}`)];
    const paths = [...new Set(found)].filter((path) => !restored.has(path));
    if (paths.length === 0) break;

    // The event goes first, so that a crash never leaves a repair off the record.
    if (!(await appendRepair(workspace, paths))) unlogged = [...unlogged, ...paths];
    const keepAside: KeepAside = (path, bytes) => {
      keptAside = join(basis.store.folder, 'damaged');
      writeFile(join(keptAside, `${sha256(bytes).slice(0, 16)}-${basename(path)}`), bytes);
    };
    await basis.store.folderLock().hold(() => {
      for (const { path, bytes, damaged } of due()) {
        if (damaged) keepAside(path, damaged);
        writeInFolder(workspace.root, path, bytes);
      }
    });
    await salvageJournal(basis, batches, keepAside);
    for (const path of paths) restored.add(path);
  }
  const logged = restored.size > 0 && (await logRepair(workspace, unlogged));
  return { restored: [...restored], keptAside, logged };
}

interface Mend {
  path: string;
  bytes: Uint8Array;
  /** What is in its place now. */
  damaged?: Uint8Array;
}

function* differing({ tree, root }: Workspace, sources: Iterable<RecoveredFile>): Generator<Mend> {
  for (const [path, data] of sources) {
    const bytes = typeof data === 'string' ? utf8(data) : data;
    const damaged = readOne(tree, path, LIMITS.archiveBytes);
    // What cannot be read cannot be kept aside, so it is left for its owner to delete.
    if (!(damaged ? sameBytes(damaged, bytes) : existsInFolder(root, path))) yield { path, bytes, damaged };
  }
}

export function* recoverableFiles(
  workspace: Workspace,
  { findings, basis }: Checked,
  loaded: LoadedTrail,
): Generator<RecoveredFile> {
  // A project key that certifies nobody is damaged. One that does is another project's, and is left alone.
  const { keyring } = loaded.trail;
  const expected = expectedProject({ machine: machineOf(workspace, 'content'), history: basis?.history });
  const foreign = expected !== undefined && expected.id !== keyring.project.id;
  if (expected && (foreign ? keyring.certificates.length === 0 : findings.some(({ code }) => code === 'bad-project'))) {
    yield [PROJECT_KEY, expected.text];
  }
  if (foreign && (keyring.certificates.length === 0 || loaded.trust.finding)) return;
  yield* Object.entries(GIT_SETTINGS).filter(([path]) => !existsInFolder(workspace.root, path));
  // An edited policy or config is drift, for its owner to judge. One that is gone is a missing trail file.
  for (const [path, texts] of [
    [POLICY, basis?.settings.texts.policy],
    [CONFIG, basis?.settings.texts.config],
  ] as const) {
    if (texts?.[0] !== undefined && !findings.some(leavesFilesInDoubt) && !existsInFolder(workspace.root, path))
      yield [path, texts[0]];
  }
  yield* loaded.recovered.files;
  const sources = new RecoverySources(workspace, loaded);
  // An archive comes back whole. What is still missing after that is left for the next round.
  const archives = findings.flatMap((finding) =>
    archiveOfPath(finding.where) === undefined
      ? [...sources.archivesWith(removedRoots(finding))]
      : sources.archive(finding.where),
  );
  if (archives.length > 0) yield* archives;
  else for (const finding of findings) yield* filesForFinding(sources, finding);
}

function removedRoots(finding: Finding): string[] {
  if (finding.code !== 'removed' || finding.what !== 'segment') return [];
  return finding.subjects.map((subject) => subject.slice(removedSubject('').length));
}

function* filesForFinding(sources: RecoverySources, finding: Finding): Generator<RecoveredFile> {
  const name = segmentOfPath(finding.where);
  for (const root of removedRoots(finding)) yield* sources.segment(root);
  if (finding.code === 'untrusted-key') yield* sources.certificatesOf(finding.key);
  if (name) yield* sources.segment(name);
  else yield* sources.keyFile(finding.where);
}

/** Every line of a damaged batch that still has its MAC is appended again, before the batch goes. */
async function salvageJournal(
  { store, keys }: LoadedTrail,
  names: readonly string[],
  keepAside: KeepAside,
): Promise<void> {
  if (names.length === 0) return;
  const { journal } = store;
  await store.sealLock().hold(async () => {
    await journal.close();
    for (const batch of journal.closedBatches().filter(({ name }) => names.includes(name))) {
      const bytes = journal.read(batch);
      const key = keyOfBatch(batch, keys);
      keepAside(batch.name, bytes);
      const events = [...splitLines(bytes)].flatMap((line) => {
        const event = readEvent(line);
        return key && event && event.kind !== CHECKPOINT && hasValidMac(line, event, key) ? [event] : [];
      });
      const distinct = [...new Map(events.map((event) => [event.mac, event])).values()];
      if (key && distinct.length > 0) await journal.append(distinct.map(encodeDraft), key, Number.POSITIVE_INFINITY);
      journal.remove(batch.name);
    }
  });
}

/** Whether the work was done. A machine without the secret, or a trail that is still broken, refuses it. */
async function unlessRefused(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof MnemaError) return false;
    throw error;
  }
}

/** Returns whether the event is in the journal. */
export function appendRepair(workspace: Workspace, paths: readonly string[]): Promise<boolean> {
  return unlessRefused(async () => {
    const writer = await Writer.open(workspace);
    for (const part of chunks(paths, PATHS_PER_EVENT))
      await writer.append({ kind: 'repair', data: { paths: part } satisfies RepairData });
    await writer.settle();
  });
}

/** Appends the repair and seals it if the trail now allows. Returns whether it is on the record. */
export async function logRepair(workspace: Workspace, paths: readonly string[]): Promise<boolean> {
  const logged = await appendRepair(workspace, paths);
  if (logged) await unlessRefused(() => sealJournal(workspace));
  return logged;
}

/** Signs again where an attestation is lost, and only bytes that equal this machine's own copy. */
export async function reattest(workspace: Workspace): Promise<{ attested: string[]; refused: string[] }> {
  const result = await whileSealing(workspace, async () => {
    const { basis, findings } = await checkFolder(workspace, { trailOnly: true });
    if (!basis) throw refusal(findings);
    const { store, trail } = basis;
    const { signer } = (await sealerFor(workspace, basis)).identity;
    const attested: string[] = [];
    const refused: string[] = [];
    for (const { name, status, inspection } of trail.segments) {
      const { segment, attestation } = inspection;
      if (status === 'accepted' || !('unreadable' in attestation) || attestation.unreadable !== 'missing') continue;
      const copy = ownCopy(store, name, inspection.digest);
      if (copy && segment && 'root' in segment && segment.key === signer.key.fingerprint) {
        const body = attestationBody(store.project, Number.parseInt(name, 10), segment);
        const text = await signAttestation(signer, body, groundsOf(workspace, copy, inspection.contents));
        await store.folderLock().hold(() => writeInFolder(workspace.root, attestationPath(name), text));
        attested.push(name);
      } else refused.push(name);
    }
    return { attested, refused };
  });
  if (result.attested.length > 0) await logRepair(workspace, result.attested.map(attestationPath));
  return result;
}

function ownCopy(store: ProjectStore, name: string, digest: string): Uint8Array | undefined {
  const copy = store.copies.segment(name);
  return copy && digest.startsWith(`${sha256(copy)}:`) ? copy : undefined;
}
