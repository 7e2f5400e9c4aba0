import fs from 'node:fs';
import { compareText } from '../base/collections.ts';
import { knownPlaces } from '../home/known-folders.ts';

export interface KnownTrail {
  path: string;
  /** The project that the folder is pinned to. */
  project: string;
}

/** The folders in which this machine has used a trail, as far as they are still there. */
export function knownTrails(home: string): KnownTrail[] {
  return knownPlaces(home)
    .flatMap(({ path, pin }) => (pin && fs.existsSync(path) ? [{ path, project: pin.project }] : []))
    .sort((a, b) => compareText(a.path, b.path));
}
