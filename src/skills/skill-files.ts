/** Compares a skill's folder with what its publisher signed. Files are found by listing: no name from a signature is opened. */
import { sha256 } from '#crypto';
import { compareText, groupBy } from '../base/collections.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type EntryType, isUnreadable, type Tree } from '../base/tree.ts';
import { canonicalContent, contentDigest } from '../memory/version.ts';
import { SIGNATURE_FILE, SKILL_LIMITS } from './constants.ts';
import type { Manifest } from './signature-file.ts';

/** Anything in a skill's folder but a folder that was listed. */
export interface SkillEntry {
  /** Its path in the skill's folder. */
  name: string;
  /** Its path in the tree. */
  source: string;
  type: EntryType;
}

/** All are paths in the skill's folder. */
export interface SkillComparison {
  /** The files that are as signed, each with the digest that its version has in a trail. */
  unchanged: Map<string, string>;
  changed: string[];
  /** Text files that differ in nothing but their line endings. They are in `unchanged` too. */
  converted: string[];
  missing: string[];
  extra: string[];
  /** What the signature tells a verifier to ignore. */
  notCovered: string[];
  unreadable: string[];
}

/** No link is followed. A folder that cannot be listed is an entry itself, and so is `.git`. Undefined past the limit. */
export function listSkill(tree: Tree, folder: string): SkillEntry[] | undefined {
  const found: SkillEntry[] = [];
  const folders: SkillEntry[] = [{ name: '', source: folder, type: 'folder' }];
  for (const place of folders) {
    const entries = place.name === '.git' ? undefined : tree.list(place.source);
    if (!entries || isUnreadable(entries)) found.push(place);
    else {
      if (found.length + folders.length + entries.length > SKILL_LIMITS.entries) return undefined;
      for (const { name, type } of entries) {
        const entry = { name: childPath(place.name, name), source: childPath(place.source, name), type };
        if (entry.name !== SIGNATURE_FILE) (type === 'folder' ? folders : found).push(entry);
      }
    }
  }
  return found.sort((a, b) => compareText(a.name, b.name));
}

export function isIgnored(name: string, ignored: readonly string[]): boolean {
  return ignored.some((path) => name === path || name.startsWith(`${path}/`));
}

export function compareSkill(tree: Tree, folder: string, entries: SkillEntry[], manifest: Manifest): SkillComparison {
  const result: SkillComparison = {
    unchanged: new Map(),
    changed: [],
    converted: [],
    missing: [],
    extra: [],
    notCovered: [],
    unreadable: [],
  };
  // Git and macOS can hand a name back in the other Unicode form.
  const unmatched = groupBy(manifest.digests, ([name]) => name.normalize('NFC'));
  const toRead: { name: string; source: string; digest: string }[] = [];
  for (const entry of entries) {
    const { name, type } = entry;
    const [, digest] = unmatched.get(name.normalize('NFC'))?.shift() ?? [];
    const source = contentOf(tree, folder, entry, manifest.followsLinks);
    if (digest !== undefined && source !== undefined) toRead.push({ name, source, digest });
    else if (digest !== undefined) result.changed.push(name);
    else if (isIgnored(name, manifest.ignored)) result.notCovered.push(name);
    else (type === 'folder' ? result.unreadable : result.extra).push(name);
  }
  const unlisted = result.unreadable.slice();
  for (const [name] of [...unmatched.values()].flat()) if (!isIgnored(name, unlisted)) result.missing.push(name);

  const bySource = groupBy(toRead, ({ source }) => source);
  for (const [source, file] of tree.read([...bySource.keys()], LIMITS.trackedFileBytes)) {
    for (const { name, digest } of bySource.get(source) ?? []) {
      if (isUnreadable(file)) result.unreadable.push(name);
      else if (sha256(file.bytes) === digest) result.unchanged.set(name, contentDigest(name, file.bytes));
      else if (hasOtherLineEndings(name, file.bytes, digest)) {
        result.unchanged.set(name, contentDigest(name, file.bytes));
        result.converted.push(name);
      } else result.changed.push(name);
    }
  }
  return result;
}

/** Where an entry's bytes are. A link counts only if the signature allows links, and it ends at a file of this skill. */
function contentOf(
  tree: Tree,
  folder: string,
  { source, type }: SkillEntry,
  followsLinks: boolean,
): string | undefined {
  if (type === 'file') return source;
  const link = type === 'link' && followsLinks ? tree.follow(source) : undefined;
  if (link?.end?.type !== 'file') return undefined;
  const inside = folder === '' ? !link.leavesFolder : link.end.path.startsWith(`${folder}/`);
  return inside ? link.end.path : undefined;
}

/** Whether the signed bytes are these with LF throughout or CRLF throughout, in a file where a trail counts those the same. */
function hasOtherLineEndings(name: string, bytes: Uint8Array, digest: string): boolean {
  const lf = Buffer.from(canonicalContent(name, bytes));
  const crlf = Buffer.from(lf.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');
  return sha256(lf) === digest || (sha256(crlf) === digest && lf.equals(canonicalContent(name, crlf)));
}
