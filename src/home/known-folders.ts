/**
 * A place is a folder that this machine has worked in. Its id names its journal and its pins, and
 * follows it when it is moved. A copy is another place. Nothing is written into the folder for this.
 */
import fs from 'node:fs';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { Hex32, parseAs } from '../base/json.ts';
import { ifPresent, ifWritable, listFolder, readState, readText, removeFile, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import type { TrustPin } from '../verify/trust.ts';

const Pin = v.object({ project: Hex32, named: v.boolean() });

const Place = v.object({
  id: v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/)),
  path: v.string(),
  /** The folder's inode and birth time, which a rename keeps. */
  inode: v.string(),
  /** The modification time of one file in it, which a move to another disk keeps. */
  stamp: v.string(),
  pin: v.optional(Pin),
});
export type Place = v.InferOutput<typeof Place>;

function placeFile(home: string, path: string): string {
  return pathIn(home, 'places', `${sha256(path).slice(0, 32)}.json`);
}

export function knownPlace(home: string, path: string): Place | undefined {
  return readState(placeFile(home, path), Place);
}

export function knownPlaces(home: string): Place[] {
  return listFolder(pathIn(home, 'places'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => parseAs(Place, readText(pathIn(home, 'places', name)) ?? '') ?? []);
}

/** The place at a real path. A new one is not saved, and its id is the same for all who meet it at once. */
export function findPlace(home: string, path: string, stampFile: string): Place {
  const { dev, ino, birthtimeNs } = fs.statSync(path, { bigint: true });
  const inode = `${dev}:${ino}:${birthtimeNs}`;
  const stamp = String(ifPresent(() => fs.lstatSync(pathIn(path, stampFile), { bigint: true }).mtimeMs) ?? '');
  const moved = (): Place | undefined => {
    const others = knownPlaces(home);
    return (
      others.find((other) => birthtimeNs > 0n && other.inode === inode) ??
      others.find((other) => stamp !== '' && other.stamp === stamp && !fs.existsSync(other.path))
    );
  };
  const before = knownPlace(home, path) ?? moved() ?? knownPlace(home, path);
  if (!before) return { id: sha256(`${path}\n${inode}`).slice(0, 32), path, inode, stamp };
  const place = { ...before, path, inode, stamp: stamp || before.stamp };
  if (JSON.stringify(place) !== JSON.stringify(before)) {
    ifWritable(() => {
      savePlace(home, place);
      if (before.path !== path) removeFile(placeFile(home, before.path));
    });
  }
  return place;
}

export function savePlace(home: string, place: Place): void {
  writeFile(placeFile(home, place.path), JSON.stringify(place));
}

/** `remote` is from `Repository.remoteKey`. */
function remoteFile(home: string, remote: string): string {
  return pathIn(home, 'remotes', `${remote}.json`);
}

export function remotePin(home: string, remote: string): TrustPin | undefined {
  return readState(remoteFile(home, remote), Pin);
}

export function saveRemotePin(home: string, remote: string, pin: TrustPin): void {
  writeFile(remoteFile(home, remote), JSON.stringify(pin));
}
