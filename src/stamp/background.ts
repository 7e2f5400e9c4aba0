/** The process that `startStamping` starts. Nobody reads its output: what fails stays in the queue. */
import { setTimeout as sleep } from 'node:timers/promises';
import { arrivedBranches, endPushStamp } from '../anchor/push-stamp.ts';
import { MnemaError } from '../base/errors.ts';
import { readHeads } from '../check/read-heads.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { Branches } from '../git/branches.ts';
import { stampLock } from '../home/anchor-files.ts';
import { refusal } from '../report/refusal.ts';
import type { Position } from '../verify/anchors/statement.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { isDue, writeTally } from '../write/anchor-trigger.ts';
import { currentPosition, pushedPosition, Stamper } from './stamp.ts';

const PUSH_PATIENCE_MS = 120_000;
const LONGEST_PAUSE_MS = 5000;

/** `updates` are those of a push that is under way, as `<commit>:<remote>/<name>`; none after a seal. */
export async function stampInBackground(workspace: Workspace, updates: readonly string[]): Promise<void> {
  const store = workspace.store();
  const stamp = (pushed: readonly string[]): Promise<void> =>
    stampLock(store).hold(() => stampOnce(workspace.fresh(), pushed));
  try {
    const pushed = await awaitPush(workspace, updates);
    if (updates.length > 0 && pushed.length === 0) return;
    await stamp(pushed);
  } finally {
    endPushStamp(store, updates);
  }
  while (isDue(store, (await settingsInForce(workspace.fresh())).config)) await stamp([]);
}

/** The branches that the remote took. The pre-push hook runs before the push, which may yet fail. */
async function awaitPush(workspace: Workspace, updates: readonly string[]): Promise<string[]> {
  const deadline = Date.now() + PUSH_PATIENCE_MS;
  for (let pause = 100; ; pause = Math.min(1.5 * pause, LONGEST_PAUSE_MS)) {
    const { repository, env } = workspace.fresh();
    if (!repository || updates.length === 0) return [];
    const branches = new Branches(repository, env);
    // What goes to another remote, such as a fork, is not what the team has.
    const awaited = updates.filter((update) => update.includes(`:${branches.remote}/`));
    const arrived = arrivedBranches(branches, awaited);
    if (arrived.length === awaited.length || Date.now() > deadline) return arrived;
    await sleep(pause);
  }
}

/** Reading only the heads holds writers up far less than a verification, and a stamp of a trail with a finding clears nothing. */
async function stampOnce(workspace: Workspace, pushed: readonly string[]): Promise<void> {
  writeTally(workspace.store());
  const { config } = await settingsInForce(workspace);
  const seen = await withFolderLock(workspace, () => readHeads(workspace));
  if (seen.findings.some(leavesFilesInDoubt)) throw refusal(seen.findings);
  const stamper = await Stamper.open(workspace, seen, config.anchors);
  await stamper.run(positions(workspace, seen.trail, pushed), 'once');
}

/** A branch that cannot be stamped, such as one from before `init`, does not keep the others from it. */
function positions(workspace: Workspace, trail: JudgedTrail, pushed: readonly string[]): Position[] {
  const branches = workspace.repository && new Branches(workspace.repository, workspace.env);
  const finders = [...(branches?.tracked() ?? [])].flatMap(([name, tip]) =>
    branches && pushed.includes(name) ? () => pushedPosition(workspace, trail, branches, name, tip) : [],
  );
  return (finders.length > 0 ? finders : [() => currentPosition(workspace, trail)]).flatMap((find) => {
    try {
      return find();
    } catch (error) {
      if (error instanceof MnemaError) return [];
      throw error;
    }
  });
}
