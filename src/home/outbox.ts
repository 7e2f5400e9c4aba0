/**
 * A seal adds several files to the trail and takes a batch from the journal. The outbox is its
 * point of no return: once that one file is written, whoever next holds the folder's lock finishes
 * the seal. Every step of that can be repeated.
 */
import fs from 'node:fs';
import * as v from 'valibot';
import { MnemaError } from '../base/errors.ts';
import { attestationPath, segmentPath } from '../base/layout.ts';
import { type Pin, pinned } from '../chain/pin.ts';
import { readState, removeFile, syncFolder, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import type { ProjectStore } from './project-store.ts';

const Delivery = v.object({
  /** The segment, whose bytes are among the machine's copies. */
  pin: v.string(),
  /** Keys and settings that must be in the folder first. */
  files: v.array(v.tuple([v.string(), v.string()])),
  /** The journal's batch that the segment was made from. */
  batch: v.optional(v.string()),
  /** The id of that batch's first event. */
  first: v.optional(v.string()),
  /** The folder that gets the files in place of the working folder. */
  into: v.optional(v.string()),
});
export type Delivery = v.InferOutput<typeof Delivery>;

function outboxPath(store: ProjectStore): string {
  return pathIn(store.stateFolder, 'outbox.json');
}

function lastElsewherePath(store: ProjectStore): string {
  return pathIn(store.stateFolder, 'sealed-elsewhere.json');
}

/** The last segment that was sealed into a folder other than the working one, for the next to follow. */
export function lastSealedInto(store: ProjectStore, into: string): Pin | undefined {
  const last = readState(lastElsewherePath(store), v.pick(Delivery, ['into', 'pin']));
  return last?.into === into ? last.pin : undefined;
}

export function hasDelivery(store: ProjectStore): boolean {
  return fs.existsSync(outboxPath(store));
}

export function postDelivery(store: ProjectStore, delivery: Delivery): void {
  writeFile(outboxPath(store), JSON.stringify(delivery));
}

/** Adds what is absent and changes nothing, so it never mends tampering by the way. */
export function finishDelivery(store: ProjectStore, workingFolder: string): void {
  const delivery = readState(outboxPath(store), Delivery);
  if (!delivery) return;
  const { name } = pinned(delivery.pin);
  const root = delivery.into ?? workingFolder;
  const files: [string, Uint8Array | string | undefined][] = [
    ...delivery.files,
    [segmentPath(name), store.copies.segment(name)],
    [attestationPath(name), store.copies.attestation(name)],
  ];
  for (const [path, data] of files) {
    if (existsInFolder(root, path)) continue;
    if (data === undefined) {
      throw new MnemaError(
        'bad-input',
        `this machine's copy of trail file ${name} is gone`,
        `Delete ${outboxPath(store)}, then run: mnema doctor`,
      );
    }
    writeInFolder(root, path, data);
  }
  if (delivery.into) writeFile(lastElsewherePath(store), JSON.stringify({ into: delivery.into, pin: delivery.pin }));
  else store.loosePins.add(delivery.pin);
  if (delivery.first) store.sealedBatches.add(delivery.first);
  if (delivery.batch) store.journal.remove(delivery.batch);
  removeFile(outboxPath(store));
  syncFolder(store.stateFolder);
}
