/**
 * A spool keeps pending events in the trail's folder, for a writer whose home may not outlive it. It
 * is `.mnema/pending/<owner>-<random>.tmp`, which git ignores, and holds them as finished segments. Its owner
 * writes a new one before deleting the last, and others delete only what they have read, so no lock is shared.
 */
import { join } from 'node:path';
import { hex } from '@scure/base';
import * as v from 'valibot';
import { random } from '#crypto';
import { TRAIL } from '../base/layout.ts';
import { listFolder, readText, removeFile, writeFile } from '../disk/atomic-file.ts';
import { isRealFolder, writeInFolder } from '../disk/safe-write.ts';
import type { ProjectStore } from './project-store.ts';

const SPOOLS = `${TRAIL}/pending`;
const SPOOL_NAME = /^([0-9a-f]{16})-[0-9a-f]{16}\.tmp$/;

/** Oldest first. Each follows the one before it. */
export const Spool = v.array(v.object({ name: v.string(), segment: v.string(), attestation: v.string() }));
export type Spool = v.InferOutput<typeof Spool>;

/** The paths of the spools in a folder that another home wrote. */
export function othersSpools(root: string, store: ProjectStore): string[] {
  const spools = spoolsIn(root);
  const own = spools.length > 0 ? readText(ownerPath(store)) : undefined;
  return spools.filter(({ owner }) => owner !== own).map(({ path }) => path);
}

/** Whether this home has ever kept a spool for the working folder. */
export function hasSpooled(store: ProjectStore): boolean {
  return readText(ownerPath(store)) !== undefined;
}

/** Replaces this home's spool. An empty one is no file. */
export function replaceSpool(root: string, store: ProjectStore, spool: Spool): void {
  let own = readText(ownerPath(store));
  if (own === undefined) {
    own = randomName();
    writeFile(ownerPath(store), own);
  }
  const outdated = spoolsIn(root).filter(({ owner }) => owner === own);
  if (spool.length > 0) writeInFolder(root, `${SPOOLS}/${own}-${randomName()}.tmp`, JSON.stringify(spool));
  for (const { path } of outdated) removeFile(join(root, path));
}

function spoolsIn(root: string): { path: string; owner: string }[] {
  if (!isRealFolder(root, SPOOLS) || !isRealFolder(root, TRAIL)) return [];
  return listFolder(join(root, SPOOLS)).flatMap((name) => {
    const owner = SPOOL_NAME.exec(name)?.[1];
    return owner ? [{ path: `${SPOOLS}/${name}`, owner }] : [];
  });
}

/** Containers that mount one folder at one path have the same place, so the owner is a random name in the home. */
function ownerPath({ stateFolder }: ProjectStore): string {
  return join(stateFolder, 'spool-owner');
}

function randomName(): string {
  return hex.encode(random(8));
}
