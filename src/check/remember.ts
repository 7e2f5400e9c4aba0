/** The one place where verifying a trail changes the machine's home. It runs after the verdict. */

import { ifWritable } from '../disk/atomic-file.ts';
import { isBreak } from '../findings/table.ts';
import { remotePin, saveRemotePin } from '../home/known-folders.ts';
import { ArchiveTree } from '../verify/archive-tree.ts';
import type { TrustPin } from '../verify/trust.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { saveBranchPins } from './branch-pins.ts';
import type { Checked } from './check.ts';
import type { LoadedTrail } from './read-heads.ts';
import { rememberSettings } from './settings.ts';

/** Rotations and revocations stay in force on every branch, once the trusted project has shown them. */
export function rememberKeys({ store, trail, trust, tree }: LoadedTrail): void {
  const { keyring, revocations } = trail;
  const cache = store.cache();
  const loose = tree instanceof ArchiveTree ? new Set(tree.onlyLoose) : undefined;
  trail.attested.forEach(({ name, inspection }) => {
    if (!loose || loose.has(name)) cache.alias(name, inspection);
  });
  cache.save();
  if (trust.finding) return;
  ifWritable(() => {
    if (keyring.certificates.length > 0) store.knowledge.addProject(keyring.project);
    for (const rotation of keyring.rotations) store.knowledge.addRotation(rotation);
    for (const revocation of revocations.all) store.knowledge.addRevocation(revocation);
  });
}

/** Run it under the folder lock that the verification ran under. */
export function remember(workspace: Workspace, { basis, findings, pins }: Checked): void {
  if (!basis) return;
  rememberKeys(basis);
  // Only a working folder has pins and settings of its own.
  if (!pins) return;
  const { store, trust } = basis;
  ifWritable(() => {
    // Branches first: a crash in between leaves a pin in both places, never in neither.
    saveBranchPins(workspace, store, pins.branches);
    if (pins.loose) store.loosePins.save(pins.loose);
  });
  if (!findings.some(isBreak)) ifWritable(() => confirmPin(workspace, { project: store.project, named: trust.named }));
  rememberSettings(store, basis.settings, findings);
}

/** A verification pins what has no pin, and marks a pin as named. It never replaces one with another project. */
function confirmPin(workspace: Workspace, pin: TrustPin): void {
  const improves = (held: TrustPin | undefined): boolean =>
    !held || (held.project === pin.project && pin.named && !held.named);
  if ((workspace.place.pin ?? pin).project !== pin.project) return;
  if (improves(workspace.place.pin)) workspace.pinFolder(pin);
  const remote = workspace.remoteToPin();
  if (remote && improves(remotePin(workspace.home, remote))) saveRemotePin(workspace.home, remote, pin);
}

/** Pins the folder and its remote to a project that a person has named, in place of any other. */
export function pinProject(workspace: Workspace, project: string): void {
  const pin = { project, named: true };
  workspace.pinFolder(pin);
  const remote = workspace.repository?.remoteKey();
  if (remote !== undefined) saveRemotePin(workspace.home, remote, pin);
}
