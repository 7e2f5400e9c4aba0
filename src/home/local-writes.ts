/**
 * The versions behind the logged writes of files that git ignores. Their events name none, since even a digest
 * lets a reader test a guess. Each line is one write's JSON, and lines are only appended.
 */
import fs from 'node:fs';
import { isRecord, parseOwnJson } from '../base/json.ts';
import { PRIVATE_FILE, readText } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';

const NAME = 'local-writes.jsonl';

/** `mac` is the event's. Not synced: no verdict rests on it. */
export function addLocalWrites(stateFolder: string, writes: readonly { mac: string; data: object }[]): void {
  // The first line feed ends whatever a full disk cut short.
  const text = writes.map((write) => `\n${JSON.stringify(write)}`).join('');
  fs.appendFileSync(pathIn(stateFolder, NAME), text, { mode: PRIVATE_FILE });
}

/** The members that each event lacks, by its `mac`. */
export function readLocalWrites(stateFolder: string): Map<unknown, object> {
  const writes = (readText(pathIn(stateFolder, NAME)) ?? '').split('\n').map(parseOwnJson);
  return new Map(writes.flatMap((write) => (isRecord(write) && isRecord(write.data) ? [[write.mac, write.data]] : [])));
}
