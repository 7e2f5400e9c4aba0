/**
 * Moves the segments of other homes' spools into the trail, byte for byte. Each is attested by the key
 * that wrote it, so this takes no key and vouches for nothing: the verifier judges them like any other.
 */

import { join } from 'node:path';
import { exactText, utf8 } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import { attestationPath, NAME_DIGITS, rootOfName, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { removeFile } from '../disk/atomic-file.ts';
import { addToFolder } from '../disk/safe-write.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { Spool } from '../home/spool-files.ts';
import { inspect } from '../verify/inspect.ts';
import { checkKeys, readProject } from '../verify/keys.ts';
import { listStored, listTrail } from '../verify/listing.ts';
import { Revocations } from '../verify/revocation.ts';
import { checkSegment } from '../verify/segment.ts';
import { heldHmacKeys } from './given-secret.ts';
import type { Workspace } from './workspace.ts';

/** A spool that would be a finding stays where it is: one that is damaged, of a revoked key, or of another branch. */
export function takeInSpools(workspace: Workspace, store: ProjectStore, paths: readonly string[]): void {
  const { root, tree } = workspace;
  const listing = listStored(tree);
  const project = readProject(listing);
  if (!('id' in project) || project.id !== store.project || listing.findings.length > 0) return;
  const known = store.knowledge.read();
  const { keyring } = checkKeys(project, listing, known);
  const revocations = new Revocations(known.revocations, keyring);
  const keys = heldHmacKeys(workspace, store);
  const loose = new Set(listing.segments.map(rootOfName));
  const archived = once(() => new Set(listTrail(tree).segments.map(rootOfName)));
  const isPresent = (root: string): boolean => loose.has(root) || archived().has(root);

  const takeIn = ({ name, segment, attestation }: Spool[number]): boolean => {
    const { sound } = checkSegment(
      name,
      inspect({ segment: utf8(segment), attestation: utf8(attestation) }, keys),
      keyring,
    );
    if (sound?.sort !== 'activity' || revocations.cuts(sound.key, sound.root)) return false;
    if (!sound.parents.every((parent) => isPresent(parent.slice(0, NAME_DIGITS)))) return false;
    addToFolder(root, segmentPath(name), segment);
    addToFolder(root, attestationPath(name), attestation);
    loose.add(rootOfName(name));
    return true;
  };

  for (const path of paths) {
    const bytes = readOne(tree, path, LIMITS.spoolBytes);
    const spool = bytes && parseAs(Spool, exactText(bytes) ?? '');
    if (spool?.every(takeIn)) removeFile(join(root, path));
  }
}
