/** Runs the user's test in the working folder, and logs its outcome with the versions that it ran on. */
import { resolve } from 'node:path';
import * as v from 'valibot';
import { MnemaError } from '../base/errors.ts';
import { eventId } from '../chain/event.ts';
import { type TestData, TestName } from '../chain/test-data.ts';
import { type CheckedTrail, checkFolder } from '../check/check.ts';
import { changeStamp } from '../disk/change-stamp.ts';
import { blockedSince } from '../hosts/guard/state.ts';
import { type CommandEnd, runCommand } from '../hosts/run-command.ts';
import { appendKey } from '../identity/credentials.ts';
import { underEveryName } from '../memory/every-name.ts';
import { requireSound } from '../report/refusal.ts';
import {
  differences,
  type FileVersions,
  loggedVersions,
  sharedVersions,
  UNREADABLE,
  versionsDigest,
} from '../verify/test-outcomes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Writer } from '../write/writer.ts';

/** An event lists the files that the trail has not logged yet, up to this much JSON. */
const MOST_EXCEPTION_CHARACTERS = 32 * 1024;

export interface TestRun extends Pick<TestData, 'name' | 'outcome' | 'reason'> {
  end: CommandEnd;
  event: string;
  files: number;
  /** The files that were changed, or could not be read. */
  affected: string[];
}

interface FilesNow {
  basis: CheckedTrail;
  versions: FileVersions;
  stamps: FileVersions;
}

/** A command that cannot be started is no outcome, and is not logged. */
export async function runTest(
  workspace: Workspace,
  given: string,
  words: readonly string[],
  cwd: string,
): Promise<TestRun | { notStarted: CommandEnd }> {
  const name = testName(given);
  // Asked first, so that no long run is in vain.
  appendKey(workspace);
  const before = await filesNow(workspace);
  const started = Date.now();
  const end = await runCommand(words, { cwd });
  if (end.failure) return { notStarted: end };
  const after = await filesNow(workspace);

  const changed = [...differences(before.versions, after.versions), ...differences(before.stamps, after.stamps)];
  const unreadable = [...before.versions].filter(([, version]) => version === UNREADABLE);
  const affected = [...new Set((changed.length > 0 ? changed : unreadable).map(([path]) => path))];
  let reason: TestData['reason'];
  if (affected.length > 0) reason = changed.length > 0 ? 'files-changed' : 'files-unreadable';
  else if (blockedSince(workspace, started)) reason = 'prompt-blocked';
  const outcome = reason ? 'inconclusive' : end.status === 0 ? 'passed' : 'failed';

  const data: TestData = { name, outcome, reason, exit: end.status, ...describeVersions(before) };
  const writer = await Writer.open(workspace);
  const receipt = await writer.append({ kind: 'test', data });
  await writer.settle();
  return { name, outcome, reason, end, event: eventId(receipt), files: before.versions.size, affected };
}

export function testName(given: string): string {
  const name = given.trim().normalize('NFC');
  if (v.is(TestName, name)) return name;
  const remedy = 'Use up to 64 letters, digits, spaces and . _ : / @ + -, starting with a letter or a digit';
  throw new MnemaError('usage', `"${given.slice(0, 80)}" cannot be a test's name`, remedy);
}

/** The stamps show a file that was changed and put back between two of these. */
async function filesNow(workspace: Workspace): Promise<FilesNow> {
  const checked = await checkFolder(workspace);
  const basis = requireSound(checked);
  const versions = sharedVersions(checked.files, basis.folder?.localPaths);
  const stamps = underEveryName(checked.files).flatMap(({ path, found }) =>
    versions.has(path) && found?.source ? [[path, changeStamp(resolve(workspace.root, found.source))] as const] : [],
  );
  return { basis, versions, stamps: new Map(stamps) };
}

function describeVersions({ basis: { trail }, versions }: FilesNow): Pick<TestData, 'files' | 'heads' | 'except'> {
  const heads = trail.graph.heads().map(({ root }) => root);
  const except = differences(loggedVersions(trail, heads), versions);
  const fits =
    JSON.stringify(except).length <= MOST_EXCEPTION_CHARACTERS && except.every(([, version]) => version !== UNREADABLE);
  return { files: versionsDigest(versions), heads, except: fits && except.length > 0 ? except : undefined };
}
