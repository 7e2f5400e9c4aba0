/** The names by which people refer to versions: `signed`, `working`, `none`, an event, `<event>^`, a git commit or a version itself. */
import { MnemaError } from '../base/errors.ts';
import { fit } from '../base/json.ts';
import { WriteData } from '../chain/write-data.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { narrowed } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import { findEvent, type Revision, revisionOf } from './file-history.ts';
import type { Inquiry } from './inquiry.ts';

/** The tracked files at one point. */
export interface Side {
  /** A file that is left out was absent; one at undefined could not be read. */
  versions: Map<string, string | null | undefined>;
  /** Set if the side is an event's, which speaks of one file only. */
  revision?: Revision;
}

/** `file` is the one that an event is to be about, if the caller has one in mind. */
export function sideOf(inquiry: Inquiry, name: string, file?: string): Side {
  const { files, log } = inquiry;
  if (name === 'none') return { versions: new Map() };
  if (name === 'working') return { versions: new Map(files.map(({ path, version }) => [path, version])) };
  if (name === 'signed') return { versions: new Map(files.map((it) => [it.path, signedVersion(it)])) };
  const event = findEvent(log, name.replace(/\^$/, ''));
  if (!event) return commitSide(inquiry, name) ?? literalSide(inquiry, name, file);
  const revision = revisionOf(log, event, file);
  return { versions: new Map([[revision.path, name.endsWith('^') ? revision.before : revision.after]]), revision };
}

/** Whether a word that names no tracked file names a version. */
export function namesVersion({ files, log, workspace }: Inquiry, word: string): boolean {
  if (files.some(({ path }) => path === word || path.startsWith(`${word}/`))) return false;
  if (['none', 'working', 'signed'].includes(word)) return true;
  return !!(findEvent(log, word.replace(/\^$/, '')) ?? workspace.repository?.findCommit(word));
}

/** Of rival signatures, the latest that the file differs from: there is something to see. */
export function signedVersion({ live, version }: FileState): string | null {
  return (live.findLast(({ digest }) => digest !== version) ?? live.at(-1))?.digest ?? null;
}

function commitSide({ workspace: { repository }, basis, paths }: Inquiry, name: string): Side | undefined {
  const commit = repository?.findCommit(name);
  if (!repository || !commit) return undefined;
  const tree = new GitTree(repository, commitFiles(repository, commit));
  const found = readTracked(tree, listTracked(tree, narrowed(basis.settings.policy, paths)));
  return { versions: new Map(found.map(({ path, version }) => [path, version])) };
}

function literalSide({ workspace }: Inquiry, name: string, file: string | undefined): Side {
  if (file !== undefined && fit(WriteData.entries.after, name)) return { versions: new Map([[file, name]]) };
  throw new MnemaError(
    'usage',
    `there is no event${workspace.repository ? ' or commit' : ''} ${name}`,
    'Name an event by its id as mnema log shows it (a seq is not unique), or say signed or working',
  );
}
