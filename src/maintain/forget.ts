/** Erases kept content. No event and no verdict rests on it, so the trail verifies as before. */

import { isAbsolute } from 'node:path';
import { chunks } from '../base/collections.ts';
import { fit } from '../base/json.ts';
import type { Event } from '../chain/event.ts';
import { readEvent } from '../chain/event.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { readLocalWrites } from '../home/local-writes.ts';
import { hiddenName, labelOf, type PayloadLabel } from '../home/payloads.ts';
import { foundingKey } from '../identity/credentials.ts';
import { liveSignatures } from '../memory/history.ts';
import { parseVersion } from '../memory/version.ts';
import { EventLog } from '../query/event-log.ts';
import { hasPath } from '../query/filter.ts';
import { findLines } from '../query/runs.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { fileEvidence } from '../verify/files.ts';
import { signedSettings } from '../verify/signed.ts';
import { STRANDED_WRITE } from '../workspace/adopt-journals.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { erasedNamer, isForgottenPayload, isForgottenVersion } from '../write/forgotten.ts';
import { loggedId } from '../write/redacted-ids.ts';
import { Writer } from '../write/writer.ts';

/** Content must meet every condition that is set. With none, all of it does. */
export interface Selection {
  actor?: string;
  tenant?: string;
  /** Any of these, or anything under one. */
  paths?: readonly string[];
  /** A time as events have it. */
  before?: string;
}

export interface Forgotten {
  payloads: number;
  versions: number;
  /** Old versions that stay because they are the signed ones, which `restore` needs. */
  spared: number;
  /** Payloads that stay because they are part of the trail. */
  shared: number;
}

/** What an event says of a file's versions. */
interface VersionsInEvent extends PayloadLabel {
  at: string;
  made?: string;
  replaced?: string;
}

/** With their counts and conditions, this many names fit into one event. */
const ERASED_PER_EVENT = 15_000;

/** `forget` works on a broken trail too. Its own event is left pending, as sealing might be refused. */
export async function forget(workspace: Workspace, selection: Selection, dryRun = false): Promise<Forgotten> {
  const writer = dryRun ? undefined : await Writer.open(workspace);
  const log = await EventLog.open(workspace);
  const { mentions, shared, isNamed } = await readEvents(log, selection);
  const store = workspace.store();

  // A memory tool's payload holds what its file does, under another path. Choosing one chooses both.
  const writing = new Set(mentions.map(({ call }) => call));
  const chosenCalls = new Set(mentions.flatMap((it) => (it.call && isNamed(it) ? it.call : [])));
  const choosePayload = (label: PayloadLabel): boolean => {
    if (label.call === undefined || !writing.has(label.call)) return isNamed(label);
    if (isNamed(label)) chosenCalls.add(label.call);
    return chosenCalls.has(label.call);
  };
  const payloads = store.payloads.erase(selection.before, choosePayload, dryRun);

  const old = oldVersions(store.content.list(), mentions, selection.before);
  const byWriter = selection.actor !== undefined || selection.tenant !== undefined;
  const byName = byWriter || selection.paths !== undefined;
  // A writer's versions are those that they wrote or signed. A path's are all that it ever had.
  const named = new Set(
    mentions
      .filter((it) => isNamed(it) || (it.call !== undefined && chosenCalls.has(it.call)))
      .flatMap(({ made, replaced }) => (byWriter ? [made] : [made, replaced])),
  );
  const signed = !byName && selection.before !== undefined ? signedVersions(log) : undefined;
  const versions = old.filter((digest) => (byName ? named.has(digest) : !signed?.has(digest)));
  if (writer) {
    store.content.remove(versions);
    await logErasure(workspace, writer, selection, payloads, versions);
  }
  const spared = signed ? old.length - versions.length : 0;
  return { payloads: payloads.length, versions: versions.length, spared, shared };
}

/** Erases what this machine has forgotten before, and a backup has brought back. The trail lists that already. */
export async function forgetAgain(workspace: Workspace, dryRun = false): Promise<Forgotten> {
  const { loaded } = await EventLog.open(workspace);
  const { store } = loaded;
  const payloads = store.payloads.erase(
    undefined,
    ({ call }, digest, second) => isForgottenPayload(loaded, digest, call, second),
    dryRun,
  );
  const versions = [...store.content.list().keys()].filter((digest) => isForgottenVersion(loaded, digest));
  if (!dryRun) store.content.remove(versions);
  return { payloads: payloads.length, versions: versions.length, spared: 0, shared: 0 };
}

async function logErasure(
  workspace: Workspace,
  writer: Writer,
  selection: Selection,
  payloads: readonly string[],
  versions: readonly string[],
): Promise<void> {
  // Where this machine has the folder stays out of the repository.
  const paths = selection.paths?.filter((path) => !isAbsolute(path) || workspace.pathOf(path) === undefined);
  const nameOf = erasedNamer(foundingKey(workspace, workspace.store()));
  const isVersion = new Set(versions);
  const [first = [], ...further] = chunks([...payloads, ...versions], ERASED_PER_EVENT);
  for (const part of [first, ...further]) {
    const versionCount = part.filter((digest) => isVersion.has(digest)).length;
    const counts = { payloads: part.length - versionCount, versions: versionCount };
    await writer.append({
      kind: 'forget',
      data: { ...selection, paths, ...counts, erased: part.map(nameOf).join('') },
    });
  }
  await writer.settle();
}

interface Candidates {
  mentions: VersionsInEvent[];
  shared: number;
  /** Whether something meets the conditions other than its age. */
  isNamed(label: PayloadLabel): boolean;
}

/** The home is one for all branches and working folders, so their events are read too. */
async function readEvents(log: EventLog, selection: Selection): Promise<Candidates> {
  const mentions: VersionsInEvent[] = [];
  const inTrail: PayloadLabel[] = [];
  const tenants = new Map<string | undefined, string | undefined>();
  const { store } = log.loaded;
  const localWrites = new Map(
    [store.stateFolder, ...store.otherStateFolders()].flatMap((it) => [...readLocalWrites(it)]),
  );
  const read = (bytes: Buffer): void => {
    mentions.push(...versionsIn(bytes, localWrites));
    if (selection.tenant === undefined) return;
    for (const { call, tenant } of eventsIn(bytes, '"tenant":').map(labelOf))
      if (call && tenant) tenants.set(call, tenant);
  };
  for (const { bytes } of log.open({}, 'oldest-first')) {
    read(bytes);
    for (const event of eventsIn(bytes, '"payload":')) {
      const old = selection.before === undefined || event.at < selection.before;
      if (old && event.data.payload !== undefined) inTrail.push(labelOf(event));
    }
  }
  for (const bytes of store.otherRuns(new Set(log.runs.map(({ name }) => name)))) read(bytes);

  const [isActor, isTenant] = [await idTest(log, selection.actor), await idTest(log, selection.tenant)];
  const { paths } = selection;
  const isNamed = ({ actor, tenant, call, path, hidden }: PayloadLabel): boolean =>
    isActor(actor) &&
    // What release 0.1.0 kept has its tenant only in its call's intent.
    isTenant(tenant ?? tenants.get(call)) &&
    (!paths || hasPath(paths, path) || paths.some((it) => hidden?.includes(hiddenName(it))));
  return { mentions, shared: inTrail.filter(isNamed).length, isNamed };
}

/** An id may have been logged as it is, and as a digest once a pattern came to match it. */
async function idTest({ workspace }: EventLog, wanted: string | undefined): Promise<(id?: string) => boolean> {
  if (wanted === undefined) return () => true;
  const logged = await loggedId(workspace, wanted);
  return (id) => id === wanted || id === logged;
}

/** `localWrites` has the versions that the events of ignored files leave out, by each event's `mac`. */
function versionsIn(bytes: Buffer, localWrites: ReadonlyMap<unknown, object>): VersionsInEvent[] {
  const digest = (version: string | null | undefined): string | undefined => parseVersion(version ?? '').digest;
  return ['write', STRANDED_WRITE, 'sign'].flatMap((kind) =>
    eventsIn(bytes, `"kind":"${kind}"`).flatMap(({ mac, at, actor, ...event }): VersionsInEvent[] => {
      if (event.kind !== kind) return [];
      const data = { ...event.data, ...localWrites.get(mac) };
      const step = fit(WriteData, data);
      const made = digest(step ? step.after : fit(SignData, data)?.digest);
      return [{ ...labelOf({ actor, data }), at, made, replaced: digest(step?.before) }];
    }),
  );
}

/** A version is as old as the last event that names it. */
function oldVersions(
  kept: Map<string, string>,
  mentions: readonly VersionsInEvent[],
  before: string | undefined,
): string[] {
  if (before === undefined) return [...kept.keys()];
  const recent = new Set(mentions.flatMap(({ at, made, replaced }) => (at < before ? [] : [made, replaced])));
  return [...kept].flatMap(([digest, keptAt]) => (keptAt < before && !recent.has(digest) ? digest : []));
}

function signedVersions({ loaded }: EventLog): Set<unknown> {
  const shared = buildLedger(loaded.trail);
  const { local } = fileEvidence(loaded, signedSettings(shared).policy, shared);
  const live = [shared, local?.ledger].flatMap(
    (ledger) => ledger?.paths().flatMap((path) => liveSignatures(ledger.history(path, 'normal').signatures)) ?? [],
  );
  return new Set(live.map(({ digest }) => parseVersion(digest ?? '').digest));
}

/** The events whose lines may hold a text. */
function eventsIn(bytes: Buffer, needle: string): Event[] {
  return [...findLines(bytes, needle, 'oldest-first')].flatMap((place) => readEvent(bytes.subarray(...place)) ?? []);
}
