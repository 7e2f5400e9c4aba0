/** When stamping happens by itself. Writers only count and start a process: they never wait for a provider. */
import { spawn } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { systemCode } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';
import { readText, writeFile } from '../disk/atomic-file.ts';
import { ifHomeWritable } from '../disk/state-file.ts';
import { hasQueuedStamps, stampLock } from '../home/anchor-files.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Config } from '../memory/config.ts';
import { packageFile } from '../workspace/package-files.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** What has been sealed in a working folder since stamping last began there. */
const Tally = v.object({ events: v.number(), since: v.number() });
type Tally = v.InferOutput<typeof Tally>;

function tallyPath({ stateFolder }: ProjectStore): string {
  return join(stateFolder, 'anchor-tally.json');
}

function readTally(store: ProjectStore): Tally {
  return parseAs(Tally, readText(tallyPath(store)) ?? '') ?? { events: 0, since: Date.now() };
}

export function writeTally(store: ProjectStore, tally: Tally = { events: 0, since: Date.now() }): void {
  writeFile(tallyPath(store), JSON.stringify(tally), { durable: false });
}

/** A clock that has stepped back does not put stamping off. */
export function isDue(store: ProjectStore, config: Config): boolean {
  const { events, since } = readTally(store);
  return events >= config.anchorEveryEvents || Math.abs(Date.now() - since) >= 3_600_000 * config.anchorEveryHours;
}

/** A process that is stamping already looks again when it has finished. */
export function afterSeal(workspace: Workspace, store: ProjectStore, config: Config, events: number): Promise<void> {
  return ifHomeWritable(async () => {
    const tally = readTally(store);
    writeTally(store, { ...tally, events: tally.events + events });
    if (!isDue(store, config) && !hasQueuedStamps(store)) return;
    if (await stampLock(store).holdIfFree(() => true)) startStamping(workspace, []);
  });
}

/** `updates` are the branches that a push is about to move, each as `<commit>:<remote>/<name>`. */
export function startStamping({ root, home, env }: Workspace, updates: readonly string[]): void {
  try {
    const child = spawn(process.execPath, [packageFile('dist/cli/mnema.cjs'), 'anchor-background', root, ...updates], {
      cwd: home,
      env: { ...env, MNEMA_HOME: home },
      // It shares no pipe and no terminal with whatever started it.
      detached: true,
      stdio: 'ignore',
      windowsHide: true,
    });
    // One that cannot start loses nothing: the stamp stays due, and `doctor` says so.
    child.on('error', () => {}).unref();
    if (child.pid !== undefined) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  } catch (error) {
    if (!systemCode(error)) throw error;
  }
}
