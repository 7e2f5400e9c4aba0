import { groupBy } from '../base/collections.ts';
import { isSettings, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import {
  childPath,
  type Entry,
  type EntryType,
  type FileContent,
  isUnreadable,
  type Tree,
  type Unreadable,
} from '../base/tree.ts';
import { isLoadedFrom, isSearchedByTools } from './loaded/litter.ts';
import { rewrittenKeys, withoutKeys } from './loaded/rewritten.ts';
import type { Policy } from './policy.ts';
import { contentDigest, formatVersion, isScriptName, scriptWithLf } from './version.ts';

/** A tracked path that is in the tree. */
export interface TrackedPath {
  /** As an agent would name it, in NFC. */
  path: string;
  /** Where its own entry is, with links to folders resolved. */
  entry?: string;
  /** Where the content is, with links resolved; undefined for a link to nothing. */
  source?: string;
  link?: string;
  /** It is reached through a link that leaves the trail's folder. */
  outside: boolean;
  /** It lies in another git repository, nested in this folder. */
  nested: boolean;
  /** Why it cannot be checked. The path may then be a folder's. */
  problem?: Unreadable['unreadable'] | 'too-deep' | 'too-many-entries' | 'not-utf8';
  /** The keys that a host rewrites in it, which are left out of its version. */
  rewritten?: readonly string[];
}

export interface FoundFile extends TrackedPath {
  /** Undefined if there is a `problem`, or if it holds nothing but `rewritten` keys, which is as if it were absent. */
  version?: string;
  /** The version of all its bytes, where `rewritten` keys were left out. */
  wholeVersion?: string;
  /** For a script whose every line ends in CRLF: its version with LF. */
  versionWithLf?: string;
}

/** What a walk passes that is no tracked file. */
export interface Passed {
  /** Generated files and folders that were left out. */
  litter: string[];
  linksToFolders: TrackedPath[];
  /** Links that lead nowhere in this tree. In a commit, one may lead into a submodule. */
  linksToNothing?: TrackedPath[];
}

interface Place {
  path: string;
  source: string;
  outside: boolean;
  nested: boolean;
  /** It is in a generated folder of which git holds nothing. */
  generated: boolean;
  /** The folders that hold each link followed on the way here. */
  via: readonly string[];
}

/** Walks the tree as an agent would, through links too. Only the policy hides anything. */
export function listTracked(tree: Tree, policy: Policy, passed?: Passed): TrackedPath[] {
  return listTrackedIn(tree, policy, { path: '', source: '' }, passed);
}

/** As `listTracked`, for the folder at `source` that an agent reaches as `path`. */
export function listTrackedIn(
  tree: Tree,
  policy: Policy,
  start: Pick<Place, 'path' | 'source'>,
  passed?: Passed,
): TrackedPath[] {
  const found: TrackedPath[] = [];
  const places: Place[] = [{ ...start, outside: false, nested: false, generated: false, via: [] }];
  let beyondLinks = 0;
  for (let place = places.pop(); place; place = places.pop()) {
    const linked = place.via.length > 0;
    if (linked && beyondLinks > LIMITS.entriesBeyondLinks) continue;
    const entries = tree.list(place.source);
    if (linked && !isUnreadable(entries)) beyondLinks += entries.length + 1;
    if (isUnreadable(entries)) found.push({ ...place, problem: problemOf(place, entries) });
    else if (linked && beyondLinks > LIMITS.entriesBeyondLinks) found.push({ ...place, problem: 'too-many-entries' });
    else if (isTooDeep(place, entries)) found.push({ ...place, problem: 'too-deep' });
    else {
      place.nested ||= place.path !== '' && entries.some(({ name }) => name === '.git');
      for (const entry of entries) {
        const next = visit(tree, policy, place, entry, passed);
        if (next && 'via' in next) places.push(next);
        else if (next) found.push(next);
      }
    }
  }
  return found;
}

/** Matching costs more the longer a path is, and a git tree can hold paths of any length. */
function isTooDeep({ path }: Place, entries: readonly Entry[]): boolean {
  return path.split('/').length > LIMITS.pathDepth || entries.some(({ name }) => name.length > LIMITS.nameLength);
}

/** Node reads a name that is not UTF-8 with U+FFFD in it, and then finds no file of that name. */
function problemOf({ path }: Pick<TrackedPath, 'path'>, { unreadable }: Unreadable): TrackedPath['problem'] {
  return unreadable === 'missing' && path.includes('\ufffd') ? 'not-utf8' : unreadable;
}

/** What an entry is to the scan: a folder to go into, a tracked path, or nothing. */
function visit(
  tree: Tree,
  policy: Policy,
  place: Place,
  entry: Entry,
  passed?: Passed,
): Place | TrackedPath | undefined {
  const path = childPath(place.path, entry.name.normalize('NFC'));
  if (entry.type === 'file' && !policy.classOf(path)) return undefined;
  if (entry.name.toLowerCase() === '.git' || (place.path === TRAIL && !isSettings(path))) return undefined;
  const own = childPath(place.source, entry.name);
  const link = entry.type === 'link' ? tree.follow(own) : undefined;
  const end: { path: string; type: EntryType } | undefined = link ? link.end : { path: own, type: entry.type };
  const isFolder = end?.type === 'folder';
  if (link && !end)
    passed?.linksToNothing?.push({ path, entry: own, link: link.target, outside: false, nested: false });
  if (isFolder ? path !== TRAIL && policy.skips(path) : entry.type !== 'file' && !policy.classOf(path))
    return undefined;

  const litter = policy.litterOn?.(path);
  const generated = litter !== undefined && (place.generated || place.outside || !tree.git?.holds(own));
  if (generated) {
    if (!place.generated) passed?.litter.push(path);
    if (!(isFolder ? isSearchedByTools(litter) : isLoadedFrom(litter, path))) return undefined;
  }

  const { nested } = place;
  const outside = place.outside || (link?.leavesFolder ?? false);
  const tracked: TrackedPath = { path, entry: own, source: end?.path, link: link?.target, outside, nested };
  if (!isFolder) return withRewrittenKeys(tree, policy, tracked);

  const asLink = { ...tracked, source: undefined };
  const via = link ? [...place.via, place.source] : place.via;
  const loops = link && via.some((holder) => end.path === '' || `${holder}/`.startsWith(`${end.path}/`));
  // There is no end to what lies behind a loop. Where that could be a tracked file, the link itself needs a signature.
  if (loops) return !generated && (policy.classOf(path) || policy.names(path)) ? asLink : undefined;
  if (link) passed?.linksToFolders.push(asLink);
  return { path, source: end.path, outside, nested, generated, via };
}

/** Every byte counts if git holds the file, or the link to it. */
function withRewrittenKeys({ git }: Tree, { inHome }: Policy, file: TrackedPath): TrackedPath {
  const { path, entry = path, source = entry, outside } = file;
  const rewritten = rewrittenKeys(path, inHome);
  if (!rewritten || git?.holds(entry) || (!outside && git?.holds(source))) return file;
  return { ...file, rewritten };
}

/** Reads and hashes tracked files. `keep` sees the very bytes that were hashed, and must copy what it keeps. */
export function readTracked(
  tree: Tree,
  tracked: readonly TrackedPath[],
  keep?: (file: FoundFile, bytes: Uint8Array) => void,
): FoundFile[] {
  const found: FoundFile[] = [];
  const unread: TrackedPath[] = [];
  for (const file of tracked) {
    const { path, source, link, problem } = file;
    const known = keep || problem || source === undefined ? undefined : tree.digests?.get(source, isScriptName(path));
    if (problem) found.push(file);
    else if (source === undefined) found.push({ ...file, version: formatVersion({ executable: false, link }) });
    else if (known) found.push({ version: formatVersion({ ...known, link }), ...file });
    else unread.push(file);
  }
  const bySource = groupBy(unread, (file) => file.source ?? '');
  for (const [source, content] of tree.read([...bySource.keys()], LIMITS.trackedFileBytes)) {
    for (const file of bySource.get(source) ?? []) {
      if (!isUnreadable(content)) found.push(hashFile(tree, file, source, content, keep));
      // A file that went away since it was listed is simply not there.
      else if (problemOf(file, content) !== 'missing') found.push({ ...file, problem: problemOf(file, content) });
    }
  }
  return found;
}

function hashFile(
  tree: Tree,
  { path, entry, link, outside, nested, rewritten }: TrackedPath,
  source: string,
  { bytes, executable }: FileContent,
  keep?: (file: FoundFile, bytes: Uint8Array) => void,
): FoundFile {
  const versionOf = (content: Uint8Array): string =>
    formatVersion({ digest: contentDigest(path, content), executable, link });
  const digest = contentDigest(path, bytes);
  tree.digests?.set(source, isScriptName(path), digest);
  const version = formatVersion({ digest, executable, link });
  const file: FoundFile = { path, entry, source, link, outside, nested, version };

  const rest = rewritten && withoutKeys(path, bytes, rewritten);
  if (rest !== undefined)
    Object.assign(file, { rewritten, wholeVersion: version, version: rest ? versionOf(rest) : undefined });
  const withLf = tree.git?.writesCrlf && scriptWithLf(path, bytes);
  if (withLf) file.versionWithLf = versionOf(withLf);
  if (rest !== null) keep?.(file, rest ?? bytes);
  return file;
}
