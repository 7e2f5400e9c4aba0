/** Erases kept content. No event and no verdict rests on it, so the trail verifies as before. */
import { isAbsolute } from 'node:path';
import { fit } from '../base/json.ts';
import type { Event } from '../chain/event.ts';
import { readEvent } from '../chain/lines.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { hiddenName, labelOf, type PayloadLabel } from '../home/payloads.ts';
import { liveSignatures } from '../memory/history.ts';
import { parseVersion } from '../memory/version.ts';
import { EventLog } from '../query/event-log.ts';
import { hasPath } from '../query/filter.ts';
import { findLines } from '../query/runs.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { fileEvidence } from '../verify/files.ts';
import { signedSettings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from '../write/redact.ts';
import { Writer } from '../write/writer.ts';

/** Content must meet every condition that is set. With none, all of it does. */
export interface Selection {
  actor?: string;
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
interface Mention extends PayloadLabel {
  at: string;
  made?: string;
  replaced?: string;
}

/** It works on a broken trail too. The event that says so is left pending, as sealing might be refused. */
export async function forget(workspace: Workspace, selection: Selection, dryRun = false): Promise<Forgotten> {
  const writer = dryRun ? undefined : await Writer.open(workspace);
  const log = await EventLog.open(workspace);
  const { mentions, shared } = readEvents(log, selection);
  const store = workspace.store();

  // A memory tool's payload holds what its file does, under another path. Choosing one chooses both.
  const writing = new Set(mentions.map(({ call }) => call));
  const chosenCalls = new Set(mentions.flatMap((it) => (it.call && isNamed(selection, it) ? it.call : [])));
  const choosePayload = (label: PayloadLabel): boolean => {
    if (label.call === undefined || !writing.has(label.call)) return isNamed(selection, label);
    if (isNamed(selection, label)) chosenCalls.add(label.call);
    return chosenCalls.has(label.call);
  };
  const payloads = store.payloads.erase(selection.before, choosePayload, dryRun);

  const old = oldVersions(store.content.list(), mentions, selection.before);
  const byName = selection.actor !== undefined || selection.paths !== undefined;
  const named = byName ? namedVersions(mentions, selection, chosenCalls) : undefined;
  const signed = !byName && selection.before !== undefined ? signedVersions(log) : undefined;
  const versions = old.filter((digest) => (named ? named.has(digest) : !signed?.has(digest)));
  if (writer) {
    for (const digest of versions) store.content.remove(digest);
    const paths = selection.paths && (await publicPaths(workspace, selection.paths));
    await writer.append({ kind: 'forget', data: { ...selection, paths, payloads, versions: versions.length } });
    await writer.settle();
  }
  return { payloads, versions: versions.length, spared: signed ? old.length - versions.length : 0, shared };
}

/** Asking to forget must not put into the repository what redaction kept out, or where this machine has the folder. */
async function publicPaths(workspace: Workspace, paths: readonly string[]): Promise<string[]> {
  const redactor = new Redactor((await settingsInForce(workspace)).config.redact);
  return paths
    .filter((path) => !isAbsolute(path) || workspace.pathOf(path) === undefined)
    .map((path) => redactor.redact(path));
}

function isNamed({ actor, paths }: Selection, label: PayloadLabel): boolean {
  if (actor !== undefined && actor !== label.actor) return false;
  return !paths || hasPath(paths, label.path) || paths.some((path) => label.hidden?.includes(hiddenName(path)));
}

/** The home is one for all branches and working folders, so their events are read too. */
function readEvents(log: EventLog, selection: Selection): { mentions: Mention[]; shared: number } {
  const mentions: Mention[] = [];
  let shared = 0;
  for (const { bytes } of log.open({}, 'oldest-first')) {
    mentions.push(...mentionsIn(bytes));
    for (const event of eventsWith(bytes, '"payload":')) {
      const old = selection.before === undefined || event.at < selection.before;
      if (old && event.data.payload !== undefined && isNamed(selection, labelOf(event))) shared++;
    }
  }
  const read = new Set(log.runs.map(({ name }) => name));
  for (const bytes of log.loaded.store.otherRuns(read)) mentions.push(...mentionsIn(bytes));
  return { mentions, shared };
}

function eventsWith(bytes: Buffer, needle: string): Event[] {
  return [...findLines(bytes, needle, 'oldest-first')].flatMap((place) => readEvent(bytes.subarray(...place)) ?? []);
}

function mentionsIn(bytes: Buffer): Mention[] {
  const digest = (version: string | null | undefined): string | undefined => parseVersion(version ?? '').digest;
  return ['write', 'sign'].flatMap((kind) =>
    eventsWith(bytes, `"kind":"${kind}"`).flatMap((event): Mention[] => {
      if (event.kind !== kind) return [];
      const step = fit(WriteData, event.data);
      const made = digest(step ? step.after : fit(SignData, event.data)?.digest);
      return [{ ...labelOf(event), at: event.at, made, replaced: digest(step?.before) }];
    }),
  );
}

/** A version is as old as the last event that names it. */
function oldVersions(kept: Map<string, string>, mentions: readonly Mention[], before: string | undefined): string[] {
  if (before === undefined) return [...kept.keys()];
  const recent = new Set(mentions.flatMap(({ at, made, replaced }) => (at < before ? [] : [made, replaced])));
  return [...kept].flatMap(([digest, keptAt]) => (keptAt < before && !recent.has(digest) ? digest : []));
}

/** An actor's versions are those that they wrote or signed. A path's are all that it ever had. */
function namedVersions(mentions: readonly Mention[], selection: Selection, calls: ReadonlySet<string>): Set<unknown> {
  const chosen = mentions.filter((it) => isNamed(selection, it) || (it.call !== undefined && calls.has(it.call)));
  return new Set(chosen.flatMap(({ made, replaced }) => (selection.actor === undefined ? [made, replaced] : [made])));
}

function signedVersions({ loaded }: EventLog): Set<unknown> {
  const shared = buildLedger(loaded.trail);
  const { local } = fileEvidence(loaded, signedSettings(shared).policy, shared);
  const live = [shared, local?.ledger].flatMap(
    (ledger) => ledger?.paths().flatMap((path) => liveSignatures(ledger.history(path, 'normal').signatures)) ?? [],
  );
  return new Set(live.map(({ digest }) => parseVersion(digest ?? '').digest));
}
