/** Takes tracked files to other versions, as a logged call. It signs nothing: see restore.ts. */

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import { pathArgument } from '../base/visible.ts';
import type { FileChange } from '../chain/write-data.ts';
import { Lock } from '../disk/lock.ts';
import { type Replacement, replaceFile, requireReplaceable } from '../disk/replace-file.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { respell, spellingOnDisk } from '../disk/spelling.ts';
import { readBlobs } from '../git/objects.ts';
import { withPresentKeys } from '../memory/loaded/rewritten.ts';
import { readTracked } from '../memory/scan.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest, isSubmoduleVersion, parseVersion } from '../memory/version.ts';
import { duringCall, type ObservedCall } from '../observe/tool-calls.ts';
import { EventLog } from '../query/event-log.ts';
import { revisions } from '../query/file-history.ts';
import { stateOf, type TrailReader } from '../query/trail-reader.ts';
import { describeNoLines } from '../report/diff-wording.ts';
import { describeFile } from '../report/file-wording.ts';

/** All that a restore needs, checked before anything is touched. */
export interface Plan extends FileChange {
  /** Undefined for a file that is not there and is not expected. */
  file?: FileState;
}

export interface RestoredFile extends FileChange {
  /** The id of the logged write; `<id>^` names what it overwrote. Behind a tool call that is still open, it is logged later. */
  event?: string;
}

export function plan(reader: TrailReader, path: string, after: string | null): Plan {
  const file = stateOf(reader, path);
  if (file && (file.version === undefined || file.reason === 'collision')) {
    const words = describeFile({ ...file, state: 'unknown', reason: file.found?.problem ?? file.reason });
    throw new MnemaError(
      'bad-input',
      `${words?.message}, so it could not be kept`,
      'Move it aside, then run this again',
    );
  }
  if (isSubmoduleVersion(file?.version) || isSubmoduleVersion(after))
    throw new MnemaError(
      'not-allowed',
      `${path} is a submodule`,
      `Put it back: git submodule update --init -- ${pathArgument(path)}`,
    );
  if (after === null && isSettings(path))
    throw new MnemaError('not-allowed', `a trail cannot be without ${path}`, 'Name a version that has content');
  const planned = { path, file, before: file?.version ?? null, after };
  if (planned.before !== after) {
    requireReplaceable(reader.workspace.root, isBeyondNewLink(reader, planned) ? path : entryOf(planned));
    replacementFor(reader, planned);
  }
  return planned;
}

/** A version of a host's own settings lacks the keys that the host rewrites, and those stay as they are. */
function replacementFor(reader: TrailReader, planned: Plan): Replacement {
  const replacement = contentFor(reader, planned);
  const { rewritten, source, link } = planned.file?.found ?? {};
  if (!rewritten || source === undefined || link !== undefined || (replacement && 'link' in replacement))
    return replacement;
  const present = readOne(reader.workspace.tree, source, LIMITS.hostSettingsBytes);
  if (!present) return replacement;
  const bytes = withPresentKeys(planned.path, replacement?.bytes ?? null, present, rewritten);
  return bytes && { bytes, executable: replacement?.executable ?? false };
}

/** Whether a link has taken the place of a committed folder, and leads to a file that is nobody's to restore. */
function isBeyondNewLink({ workspace: { repository }, basis }: TrailReader, { path, file }: Plan): boolean {
  if (!repository || file?.realPath === undefined || basis.settings.policy.classOf(file.realPath)) return false;
  const [committed] = readBlobs(repository, [`HEAD:${repository.prefix}${path}`], LIMITS.trackedFileBytes);
  return !!committed && !isUnreadable(committed);
}

function contentFor({ versions }: TrailReader, { path, before, after }: Plan): Replacement {
  if (after === null) return null;
  const { link, executable } = parseVersion(after);
  if (link !== undefined && link === parseVersion(before ?? '').link) {
    throw new MnemaError(
      'not-allowed',
      `${path} is still a link to ${link}: it is that file that changed, and nothing is written through a link`,
      'Restore that file',
    );
  }
  if (link !== undefined) return { link };
  const bytes = versions.content(path, after);
  if (bytes) return { bytes, executable };
  throw new MnemaError(
    'unchecked',
    `that version of ${path} ${describeNoLines('unavailable')}`,
    'Restore it on the machine that wrote or signed it, or fetch the commit that has it',
  );
}

export function canLog({ basis }: TrailReader): boolean {
  return basis.keys.length > 0;
}

/** Where a file is on disk. One that a link to a folder leads to is written in the folder where it really is. */
export function entryOf({ path, file }: Pick<Plan, 'path' | 'file'>): string {
  return file?.found?.entry ?? file?.realPath ?? path;
}

/**
 * What is overwritten is on disk in the machine's home, and the intent in the journal, before a file is
 * touched. A file that is no longer what was planned for is left alone, and is not among those given back.
 * A machine with no secret logs nothing.
 */
export async function writePlans(
  reader: TrailReader,
  plans: readonly Plan[],
  call: Pick<ObservedCall, 'operation' | 'undoes'>,
): Promise<RestoredFile[]> {
  const { workspace, basis } = reader;
  // Removals come first: where case is ignored, a file that goes can have the name of one that comes.
  const due = plans
    .filter(({ before, after }) => before !== after)
    .sort((a, b) => Number(a.after !== null) - Number(b.after !== null));
  if (due.length === 0) return [];
  const id = randomUUID();
  const namesOf = (planned: Plan): string[] => [
    planned.path,
    entryOf(planned),
    spellingOnDisk(workspace.root, entryOf(planned)),
  ];
  const paths = [...new Set(due.flatMap(namesOf).map((name) => name.normalize('NFC')))];
  const write = (planned: Plan): boolean => {
    const entry = entryOf(planned);
    requireReplaceable(workspace.root, entry);
    const spelled = spellingOnDisk(workspace.root, entry);
    if (!(spelled === entry ? keepIfAsPlanned(reader, planned) : keepOtherCase(reader, planned, spelled))) return false;
    respell(workspace.root, entry);
    replaceFile(workspace.root, entry, replacementFor(reader, planned));
    return true;
  };
  const done = await new Lock(join(basis.store.stateFolder, 'restore.lock')).hold(() =>
    canLog(reader) ? duringCall(workspace, { ...call, id, paths }, () => due.filter(write)) : due.filter(write),
  );

  const log = await EventLog.open(workspace);
  const known = new Set(reader.log.runs.map(({ name }) => name));
  const logged = [
    ...revisions(
      log,
      { call: id, kinds: ['write'] },
      log.runs.filter(({ name, journal }) => journal || !known.has(name)),
    ),
  ];
  return done.map(({ path, before, after }) => ({
    path,
    before,
    after,
    event: logged.find((write) => write.path === path && write.before === before)?.event.id,
  }));
}

/** A missing file takes the place of the one that has its name in another case. A file that has changed case since the plan stays. */
function keepOtherCase(reader: TrailReader, { before }: Plan, spelled: string): boolean {
  if (before !== null) return false;
  const path = spelled.normalize('NFC');
  return (
    !existsInFolder(reader.workspace.root, spelled) || keepIfAsPlanned(reader, { path, file: stateOf(reader, path) })
  );
}

/** It keeps the content whatever `capture` says: it is about to be the only copy. A link's is its target's, and stays. */
function keepIfAsPlanned(
  { workspace: { root, tree }, basis }: TrailReader,
  planned: Pick<Plan, 'path' | 'file'>,
): boolean {
  const { path, file } = planned;
  const found = file?.found;
  if (!found?.entry) return !existsInFolder(root, entryOf(planned));
  if (found.link !== undefined) return tree.follow(found.entry).target === found.link;
  const [now] = readTracked(tree, [found], (_, bytes) => basis.store.content.keep(contentDigest(path, bytes), bytes));
  return now?.version === found.version && !now?.problem;
}
