/** Fetches what the anchors witness needs, calls it, and pins the anchors that it returns. */

import { awaitPushStamp } from '../anchor/push-stamp.ts';
import { segmentPath, TRAIL } from '../base/layout.ts';
import { pinned } from '../chain/pin.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { ifHomeWritable } from '../disk/state-file.ts';
import type { Finding } from '../findings/finding.ts';
import { Branches } from '../git/branches.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { isOutage } from '../git/network.ts';
import { GitSegmentLocations } from '../git/segment-locations.ts';
import type { ProviderConfig } from '../memory/providers.ts';
import { rootSubject } from '../verify/anchors/confirmation.ts';
import type { Outage, Reach } from '../verify/anchors/evidence.ts';
import { verifyAnchors } from '../verify/anchors/witness.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Checked } from './check.ts';
import type { StoredTrail } from './load-anchors.ts';
import { Providers } from './load-anchors.ts';

export interface AnchorOptions {
  /** `offline` checks only the receipts in the trail and the times that they prove, and is no witness. */
  reach: Reach;
  /** Witnesses that the verifier knows of from outside the trail. */
  witnesses?: readonly ProviderConfig[];
}

/** `commit` is the one that was checked, if not the working folder. */
export async function withAnchors(
  workspace: Workspace,
  checked: Checked,
  { reach, witnesses: named }: AnchorOptions,
  { commit, fromScratch }: { commit?: string; fromScratch?: boolean },
): Promise<Checked> {
  const { basis } = checked;
  if (!basis) return checked;
  const { repository } = workspace;
  if (reach === 'online') await awaitPushStamp(basis.store, repository, workspace.env);
  const tree = repository && commit ? new GitTree(repository, commitFiles(repository, commit, TRAIL)) : workspace.tree;
  const providers = new Providers(workspace, basis, { tree, fromScratch, named });
  const { anchors: pins, confirmed } = providers.pins.read();
  const branches = repository && reach !== 'offline' ? new Branches(repository, workspace.env, commit) : undefined;
  const { outcome, remember } = await verifyAnchors(checked, basis, {
    reach,
    known: providers.known,
    named: providers.named,
    pins,
    confirmed,
    tree,
    receipts: providers.receipts,
    read: (known) => orOutage(() => providers.read(known, reach)),
    hasGained: (head) => commit === undefined && existsInFolder(workspace.root, segmentPath(pinned(head).name)),
    git: repository &&
      branches && {
        branches,
        commit,
        locations: new GitSegmentLocations(repository),
        askRemote: (wanted) => orOutage(() => branches.askRemote(wanted)),
      },
  });
  if (remember) await ifHomeWritable(() => providers.pins.addAnchors(basis.trail, remember.anchors, remember.mayDrop));
  return { ...checked, ...outcome };
}

async function orOutage<Value>(ask: () => Promise<Value>): Promise<Value | Outage> {
  try {
    return await ask();
  } catch (error) {
    if (!isOutage(error)) throw error;
    return { outage: error.message };
  }
}

/** A person on this machine vouches for what these findings are about. */
export async function confirmFindings(
  workspace: Workspace,
  seen: StoredTrail,
  findings: readonly Finding[],
): Promise<void> {
  const { pins, known } = new Providers(workspace, seen);
  const subjects = findings.flatMap((finding) => finding.subjects);
  const roots = known.flatMap(({ changed }) => changed).filter((config) => subjects.includes(rootSubject(config)));
  await pins.addProviders(roots, 'named');
  await pins.confirm(subjects);
}
