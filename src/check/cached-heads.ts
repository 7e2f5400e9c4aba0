/**
 * Where the last seal left the trail, so that the next need not list it. A seal is no verdict: if a
 * change slipped by, the new segment would merely not follow a head, as after any merge.
 */

import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { Count, Hex32, parseAs } from '../base/json.ts';
import { ATTEST, AUDIT, attestationPath, KEYS, segmentName, segmentPath } from '../base/layout.ts';
import type { GraphNode } from '../chain/graph.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import type { ProjectKeys } from '../verify/authority.ts';
import { checkKeys, readProject } from '../verify/keys.ts';
import { listKeyFiles } from '../verify/listing.ts';
import { Revocations } from '../verify/revocation.ts';
import { checkTrust } from '../verify/trust.ts';
import type { Workspace } from '../workspace/workspace.ts';

const Stored = v.object({
  stamp: v.string(),
  heads: v.array(v.object({ root: Hex32, to: Count, parents: v.array(Hex32) })),
});

export interface CachedHeads extends ProjectKeys {
  heads: readonly GraphNode[];
}

function storedAt(workspace: Workspace): string {
  return join(workspace.store().stateFolder, 'heads.json');
}

/** It changes whenever a key, a segment or an attestation comes or goes. */
export function trailStamp({ root }: Workspace): string {
  return [KEYS, AUDIT, ATTEST]
    .map((folder) => fs.lstatSync(join(root, folder), { bigint: true, throwIfNoEntry: false })?.ctimeNs)
    .join();
}

/** For a trail in which nothing was found, right after sealing. */
export function cacheHeads(workspace: Workspace, heads: readonly GraphNode[]): void {
  const stored = { stamp: trailStamp(workspace), heads: heads.map(({ root, to, parents }) => ({ root, to, parents })) };
  ifWritable(() => writeFile(storedAt(workspace), JSON.stringify(stored), { durable: false }));
}

/** Undefined if the trail has changed since. Keys are read afresh; the machine remembers every revocation that it saw. */
export function cachedHeads(workspace: Workspace): CachedHeads | undefined {
  const { stamp, heads = [] } = parseAs(Stored, readText(storedAt(workspace)) ?? '') ?? {};
  const files = heads
    .map(({ to, root }) => segmentName(to, root))
    .flatMap((name) => [segmentPath(name), attestationPath(name)]);
  if (stamp !== trailStamp(workspace) || !files.every((path) => existsInFolder(workspace.root, path))) return undefined;

  const store = workspace.store();
  const listing = listKeyFiles(workspace.tree);
  const project = readProject(listing);
  if (!('id' in project) || project.id !== store.project) return undefined;
  const known = store.knowledge.read();
  const { keyring, findings } = checkKeys(project, listing, known);
  const distrust = checkTrust(keyring, workspace.trustedIds(), { remotePin: () => undefined }).finding;
  return findings.length > 0 || distrust
    ? undefined
    : { keyring, revocations: new Revocations(known.revocations, keyring), heads };
}
