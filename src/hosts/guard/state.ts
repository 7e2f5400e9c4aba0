/** What the guard keeps in the machine's home. None of it bears on a verdict. */
import fs from 'node:fs';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { ifPresent, ifWritable, listFolder, readText, removeFile, writeFile } from '../../disk/atomic-file.ts';
import { pathInside } from '../../disk/disk-tree.ts';
import { pathIn } from '../../disk/path-in.ts';
import { StateFile } from '../../disk/state-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const PERMIT_MS = 60 * 60_000;
const SESSION_MS = 90 * 24 * 60 * 60_000;
const MOST_KEYS = 20_000;

const Keys = v.array(v.string());

/** A version that the guard would not let through, and that a session's host may have loaded. */
const HeldVersion = v.object({ root: v.string(), path: v.string(), version: v.string(), since: v.number() });
export type HeldVersion = v.InferOutput<typeof HeldVersion>;

const SessionState = v.object({
  held: v.array(HeldVersion),
  /** The keys of what the session's model has been warned about. */
  told: Keys,
  /** True if the last check found a reason to block, in a host whose prompts go through all the same. */
  stopped: v.optional(v.boolean()),
});
const Permits = v.record(v.string(), v.number());

/** Names one version of one file in one trail. */
export function versionKey(root: string, path: string, version: string | null | undefined): string {
  return sha256(JSON.stringify([root, path, version === undefined ? false : version])).slice(0, 32);
}

/** The newest keys are kept. */
export function withKeys(keys: readonly string[], added: readonly string[]): string[] {
  return [...new Set([...keys, ...added])].slice(-MOST_KEYS);
}

function pathFor(home: string, kind: string, name: string): string {
  return pathIn(home, 'guard', kind, sha256(name).slice(0, 32));
}

/** The keys of the versions that `mnema allow` has let through in a trail. */
export function allowedVersions(home: string, root: string): StateFile<typeof Keys> {
  return new StateFile(pathFor(home, 'allowed', root), Keys, []);
}

/** The keys of the versions that the person has been warned about. */
export function warnedVersions(home: string): StateFile<typeof Keys> {
  return new StateFile(pathIn(home, 'guard', 'warned'), Keys, []);
}

export function sessionState(home: string, session: string): StateFile<typeof SessionState> {
  return new StateFile(pathFor(home, 'sessions', session), SessionState, { held: [], told: [] });
}

/** Whether the last check of a session left it blocked. */
export function isStopped(home: string, session: string | undefined): boolean {
  const state = session === undefined ? undefined : sessionState(home, session).read();
  return !!state && (state.held.length > 0 || !!state.stopped);
}

export function forgetOldSessions(home: string): void {
  const folder = pathIn(home, 'guard', 'sessions');
  for (const path of listFolder(folder).map((name) => pathIn(folder, name))) {
    if (Date.now() - (ifPresent(() => fs.statSync(path).mtimeMs) ?? 0) > SESSION_MS) ifWritable(() => removeFile(path));
  }
}

export function noteBlock(home: string, root: string): void {
  ifWritable(() => writeFile(pathFor(home, 'blocked', root), String(Date.now()), { durable: false }));
}

/** Whether, since that time, the guard has blocked a session that works with this trail, for a fault in any trail. */
export function blockedSince({ home, root }: Workspace, since: number): boolean {
  return Number(readText(pathFor(home, 'blocked', root)) ?? -1) >= since;
}

function permits(home: string): StateFile<typeof Permits> {
  return new StateFile(pathIn(home, 'guard', 'permits'), Permits, {});
}

/** Permits one write to each of these real paths, within the next hour. */
export function addPermits(home: string, files: readonly string[]): Promise<void> {
  const now = Date.now();
  return permits(home).change((all) =>
    Object.fromEntries([
      ...Object.entries(all).filter(([, until]) => until > now),
      ...files.map((file) => [file, now + PERMIT_MS]),
    ]),
  );
}

export function forgetPermits(home: string): Promise<void> {
  return permits(home).change(() => ({}));
}

/** Uses up the permits for these real paths, if each has one. */
export async function usePermits(home: string, files: readonly string[]): Promise<boolean> {
  let permitted = false;
  await permits(home).change((all) => {
    permitted = files.every((file) => (all[file] ?? 0) > Date.now());
    return permitted ? Object.fromEntries(Object.entries(all).filter(([file]) => !files.includes(file))) : all;
  });
  return permitted;
}

function scratchFolders(home: string): StateFile<typeof Keys> {
  return new StateFile(pathIn(home, 'guard', 'scratch'), Keys, []);
}

/** Until it is released, hooks and `mnema run` neither check nor log the trails in this folder, which is a real path. */
export async function markScratch(home: string, folder: string): Promise<() => Promise<void>> {
  const state = scratchFolders(home);
  await state.change((folders) => [...folders.filter((it) => fs.existsSync(it)), folder]);
  return () => state.change((folders) => folders.filter((it) => it !== folder));
}

/** Tells whether a trail lies in a scratch copy. */
export function scratchCopies(home: string): (root: string) => boolean {
  const folders = scratchFolders(home).read();
  return (root) => folders.some((folder) => pathInside(folder, root) !== undefined);
}
