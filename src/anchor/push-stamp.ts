/** A note in the home that a push is being stamped in the background, so that a check right after the push can wait. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { parseAs } from '../base/json.ts';
import { ifWritable, readText, removeFile, writeFile } from '../disk/atomic-file.ts';
import { Branches } from '../git/branches.ts';
import { networkSeconds } from '../git/network.ts';
import type { Repository } from '../git/repository.ts';
import type { ProjectStore } from '../home/project-store.ts';

const POLL_MS = 25;

/** `updates` are the branches that the push moves, each as `<commit>:<remote>/<name>`. */
const Note = v.object({ updates: v.array(v.string()), since: v.number() });

const notePath = ({ stateFolder }: ProjectStore): string => join(stateFolder, 'push-stamp.json');
const readNote = (store: ProjectStore): v.InferOutput<typeof Note> | undefined =>
  parseAs(Note, readText(notePath(store)) ?? '');

export function notePushStamp(store: ProjectStore, updates: readonly string[]): void {
  ifWritable(() => writeFile(notePath(store), JSON.stringify({ updates, since: Date.now() }), { durable: false }));
}

/** Removes the note of these updates. That of a later push stays. */
export function endPushStamp(store: ProjectStore, updates: readonly string[]): void {
  if (readNote(store)?.updates.join() === updates.join()) removeFile(notePath(store));
}

/** The branches among these updates that the remote has taken: only then does git move a remote-tracking branch. */
export function arrivedBranches(branches: Branches, updates: readonly string[]): string[] {
  const { remote, tracked } = branches;
  return [...tracked()].flatMap(([name, tip]) => (updates.includes(`${tip}:${remote}/${name}`) ? name : []));
}

/** Waits for the stamp of the last push: no longer than a provider may take, and not for a push that failed. */
export async function awaitPushStamp(
  store: ProjectStore,
  repository: Repository | undefined,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const note = readNote(store);
  if (!note || !repository || arrivedBranches(new Branches(repository, env), note.updates).length === 0) return;
  const deadline = Math.min(note.since, Date.now()) + 1000 * networkSeconds(env);
  while (readNote(store) && Date.now() < deadline) await sleep(POLL_MS);
}
