/** What questions about tracked files start from: a verification, the events and the content of versions. */
import { MnemaError } from '../base/errors.ts';
import { type Checked, type CheckOptions, checkFolder } from '../check/check.ts';
import type { FileState } from '../memory/state.ts';
import { missingOrUntracked } from '../report/not-tracked.ts';
import { refusal } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { EventLog } from './event-log.ts';
import { Versions } from './version-content.ts';

/** On a broken trail the answers rest on what is still sound, and must be shown with the `findings`. */
export interface TrailReader extends Checked {
  workspace: Workspace;
  basis: NonNullable<Checked['basis']>;
  /** Set if `files` holds only what is at or under these. */
  paths?: readonly string[];
  log: EventLog;
  versions: Versions;
}

/** `checked` is a check of this workspace, or of one of its commits, that the caller has just made. */
export async function openReader(
  workspace: Workspace,
  { paths }: Pick<CheckOptions, 'paths'> = {},
  checked?: Checked,
): Promise<TrailReader> {
  const examined = checked ?? (await checkFolder(workspace, { paths }));
  const { basis, findings } = examined;
  if (!basis || basis.trust.finding) throw refusal(findings);
  const log = basis.folder ? await EventLog.open(workspace) : EventLog.ofCommit(workspace, basis, findings);
  return { ...examined, workspace, basis, paths, log, versions: new Versions(workspace, basis) };
}

/** Undefined for a file that is not there and is not expected. */
export function stateOf({ files }: TrailReader, path: string): FileState | undefined {
  const isIt = (file: FileState): boolean => file.path === path;
  return files.find(isIt) ?? files.flatMap(({ twins = [] }) => twins).find(isIt);
}

export function notTracked({ basis, files }: TrailReader, path: string): MnemaError {
  if (files.some((file) => file.path.startsWith(`${path}/`)))
    return new MnemaError('usage', `${path} is a folder`, 'Name one file in it: mnema status lists them');
  return missingOrUntracked(basis.settings.policy, path);
}
