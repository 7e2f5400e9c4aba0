/** The names by which people refer to versions: `signed`, `logged`, `working`, `none`, an event, `<event>^`, a git commit or a version itself. */
import { MnemaError } from '../base/errors.ts';
import { fit } from '../base/json.ts';
import { WriteData } from '../chain/write-data.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { narrowed } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import type { LoggedEvent } from './event-log.ts';
import { findEvent, type Revision, revisionOf, revisions, revisionsOf } from './file-history.ts';
import type { TrailReader } from './trail-reader.ts';

/** The tracked files at one point. */
export interface NamedVersions {
  /** A file that is left out was absent; one at undefined could not be read. */
  versions: Map<string, string | null | undefined>;
  /** Set if the name is an event's, which speaks of one file only. */
  revision?: Revision;
}

const WORDS = ['none', 'working', 'signed', 'logged'];

/** `file` is the one that an event is to be about, if the caller has one in mind. */
export function versionsNamed(reader: TrailReader, name: string, file?: string): NamedVersions {
  const { files, log } = reader;
  if (name === 'none') return { versions: new Map() };
  if (name === 'working') return { versions: new Map(files.map(({ path, version }) => [path, version])) };
  if (name === 'signed') return { versions: new Map(files.map((it) => [it.path, signedVersion(it)])) };
  if (name === 'logged')
    return {
      versions: new Map(files.map((it) => [it.path, it.lastLogged === undefined ? lastSound(it) : it.lastLogged])),
    };
  const event = findEvent(log, name.replace(/\^$/, ''));
  if (!event) return versionsInCommit(reader, name) ?? literalVersion(reader, name, file);
  const revision = revisionOf(log, event, file);
  return { versions: new Map([[revision.path, name.endsWith('^') ? revision.before : revision.after]]), revision };
}

/** Whether the way back for a suspect file is its last logged version: it was never signed, or being put back to that erased writes. */
export function leftItsLoggedVersion({ state, version, live, lastLogged }: FileState): boolean {
  return !!lastLogged && state === 'suspect' && live.every(({ digest }) => digest === null || digest === version);
}

/** With no writes beyond its version, a file's last logged version is that one, or else the signed one. */
function lastSound(file: FileState): string | null | undefined {
  return file.state === 'suspect' ? signedVersion(file) : file.version;
}

/** The files that were ever in a folder, as they were at an event, just before one, or in a commit. Undefined for another name. */
export function folderAt(reader: TrailReader, name: string, folder: string): Map<string, string | null> | undefined {
  const { log } = reader;
  if (WORDS.includes(name)) return undefined;
  const isInside = (path: string): boolean => folder === '' || path.startsWith(`${folder}/`);
  const event = findEvent(log, name.replace(/\^$/, ''));
  if (!event) {
    const committed = [...(versionsInCommit(reader, name)?.versions ?? [])];
    return new Map(committed.flatMap(([path, version]) => (version && isInside(path) ? [[path, version]] : [])));
  }

  const runs = new Map<unknown, number>(log.runs.map((run, index) => [run.name, index]));
  const compare = (a: LoggedEvent, b: LoggedEvent): number =>
    (runs.get(a.segment) ?? runs.size) - (runs.get(b.segment) ?? runs.size) || a.seq - b.seq;
  // One call can write many files, and the moment is before or after them all.
  const { call_id: call } = event.data;
  const ofCall =
    typeof call === 'string' ? [...revisions(log, { call, session: event.session })] : revisionsOf(log, event);
  const moment = ofCall.at(name.endsWith('^') ? 0 : -1)?.event ?? event;
  const versions = new Map<string, string | null>();
  const settled = new Set<string>();
  for (const { path, before, after, replaces, event: it } of revisions(log, {
    paths: folder === '' ? undefined : [folder],
  })) {
    if (!isInside(path) || settled.has(path)) continue;
    const isLater = compare(it, moment) >= (name.endsWith('^') ? 0 : 1);
    if (isLater) settled.add(path);
    if (!isLater || !replaces || !versions.has(path)) versions.set(path, isLater ? before : after);
  }
  return versions;
}

/** Whether a word that names no tracked file names a version. */
export function namesVersion({ files, log, workspace }: TrailReader, word: string): boolean {
  if (files.some(({ path }) => path === word || path.startsWith(`${word}/`))) return false;
  if (WORDS.includes(word)) return true;
  return !!(findEvent(log, word.replace(/\^$/, '')) ?? workspace.repository?.findCommit(word));
}

/** Of rival signatures, the latest that the file differs from: there is something to see. */
export function signedVersion({ live, version }: FileState): string | null {
  return (live.findLast(({ digest }) => digest !== version) ?? live.at(-1))?.digest ?? null;
}

function versionsInCommit(
  { workspace: { repository }, basis, paths }: TrailReader,
  name: string,
): NamedVersions | undefined {
  const commit = repository?.findCommit(name);
  if (!repository || !commit) return undefined;
  const tree = new GitTree(repository, commitFiles(repository, commit));
  const found = readTracked(tree, listTracked(tree, narrowed(basis.settings.policy, paths)));
  return { versions: new Map(found.map(({ path, version }) => [path, version])) };
}

function literalVersion({ workspace }: TrailReader, name: string, file: string | undefined): NamedVersions {
  if (file !== undefined && fit(WriteData.entries.after, name)) return { versions: new Map([[file, name]]) };
  throw new MnemaError(
    'usage',
    `there is no event${workspace.repository ? ' or commit' : ''} ${name}`,
    'Name an event by its id as mnema log shows it (a seq is not unique), or say signed or working',
  );
}
