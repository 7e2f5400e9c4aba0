import { groupBy } from '../base/collections.ts';
import { isSettings, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type Entry, type EntryType, isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import type { Policy } from './policy.ts';
import { contentDigest, formatVersion } from './version.ts';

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
  problem?: Unreadable['unreadable'] | 'too-deep' | 'too-many-entries';
}

export interface FoundFile extends TrackedPath {
  /** Undefined if there is a `problem`. */
  version?: string;
}

interface Place {
  path: string;
  source: string;
  outside: boolean;
  nested: boolean;
  /** The folders that hold each link followed on the way here. */
  via: readonly string[];
}

/** Walks the tree as an agent would, through links too. Only the policy hides anything. */
export function listTracked(tree: Tree, policy: Policy): TrackedPath[] {
  const found: TrackedPath[] = [];
  const places: Place[] = [{ path: '', source: '', outside: false, nested: false, via: [] }];
  let beyondLinks = 0;
  for (let place = places.pop(); place; place = places.pop()) {
    const linked = place.via.length > 0;
    if (linked && beyondLinks > LIMITS.entriesBeyondLinks) continue;
    const entries = tree.list(place.source);
    if (linked && !isUnreadable(entries)) beyondLinks += entries.length + 1;
    if (isUnreadable(entries)) found.push({ ...place, problem: entries.unreadable });
    else if (linked && beyondLinks > LIMITS.entriesBeyondLinks) found.push({ ...place, problem: 'too-many-entries' });
    else if (isTooDeep(place, entries)) found.push({ ...place, problem: 'too-deep' });
    else {
      place.nested ||= place.path !== '' && entries.some(({ name }) => name === '.git');
      for (const entry of entries) {
        const next = meet(tree, policy, place, entry);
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

/** What an entry is to the scan: a folder to go into, a tracked path, or nothing. */
function meet(tree: Tree, policy: Policy, place: Place, entry: Entry): Place | TrackedPath | undefined {
  const path = childPath(place.path, entry.name.normalize('NFC'));
  if (entry.name.toLowerCase() === '.git' || (place.path === TRAIL && !isSettings(path))) return undefined;
  const own = childPath(place.source, entry.name);
  const link = entry.type === 'link' ? tree.follow(own) : undefined;
  const end: { path: string; type: EntryType } | undefined = link ? link.end : { path: own, type: entry.type };
  const { nested } = place;
  const outside = place.outside || (link?.leavesFolder ?? false);
  if (end?.type !== 'folder')
    return policy.classOf(path) && { path, entry: own, source: end?.path, link: link?.target, outside, nested };

  if (path !== TRAIL && policy.skips(path)) return undefined;
  const via = link ? [...place.via, place.source] : place.via;
  const loops = link && via.some((holder) => end.path === '' || `${holder}/`.startsWith(`${end.path}/`));
  if (!loops) return { path, source: end.path, outside, nested, via };
  // There is no end to what lies behind a loop. Where that could be a tracked file, the link itself needs a signature.
  return policy.classOf(path) || policy.names(path)
    ? { path, entry: own, link: link.target, outside, nested }
    : undefined;
}

/** Reads and hashes tracked files. `keep` sees the very bytes that were hashed, and must copy what it keeps. */
export function readTracked(
  tree: Tree,
  tracked: readonly TrackedPath[],
  keep?: (file: FoundFile, bytes: Uint8Array) => void,
): FoundFile[] {
  const found: FoundFile[] = [];
  const readable: TrackedPath[] = [];
  for (const file of tracked) {
    if (file.problem) found.push(file);
    else if (file.source !== undefined) readable.push(file);
    else found.push({ ...file, version: formatVersion({ executable: false, link: file.link }) });
  }
  const bySource = groupBy(readable, (file) => file.source ?? '');
  for (const [source, content] of tree.read([...bySource.keys()], LIMITS.trackedFileBytes)) {
    for (const file of bySource.get(source) ?? []) {
      if (isUnreadable(content)) {
        // A file that went away since it was listed is simply not there.
        if (content.unreadable !== 'missing' || file.path.includes('\ufffd'))
          found.push({ ...file, problem: content.unreadable });
        continue;
      }
      const digest = contentDigest(file.path, content.bytes);
      const { path, entry, link, outside, nested } = file;
      const version = formatVersion({ digest, executable: content.executable, link });
      const read = { path, entry, source, link, outside, nested, version };
      keep?.(read, content.bytes);
      found.push(read);
    }
  }
  return found;
}
