import {
  ARCHIVES,
  ATTEST,
  AUDIT,
  archiveOfPath,
  attestationPath,
  KEYS,
  PROJECT_KEY,
  segmentPath,
  TRAIL,
} from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type Entry, isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import { type Finding, unreadableFinding } from '../findings/finding.ts';
import { type ArchiveMemory, ArchiveTree } from './archive-tree.ts';

/** The files of a trail. One with an ending that mnema does not write has no meaning, and is passed over. */
export interface TrailListing {
  /** Each name that has a segment file, an attestation or both, loose or in an archive. */
  segments: string[];
  /** The paths of the sound archives. */
  archives?: string[];
  keyFiles: Map<string, Uint8Array | Unreadable>;
  findings: Finding[];
}

export interface OpenListing extends TrailListing {
  /** The tree that was listed, in which archived segments read as loose ones. */
  tree: ArchiveTree;
}

/** A trail's files as they are stored. */
export interface StoredFiles extends TrailListing {
  /** Only the names that have a loose file. */
  segments: string[];
  /** Sound or not. */
  archives: string[];
}

/** Without `memory`, every archive is unpacked. Call `listStored` if their contents do not matter. */
export function listTrail(stored: Tree, memory?: ArchiveMemory): OpenListing {
  const { segments, archives, keyFiles, findings } = listStored(stored);
  const tree = new ArchiveTree(stored, segments, archives, memory);
  const sound = tree.archives.map(({ path }) => path);
  return { segments: tree.segments, archives: sound, keyFiles, findings: [...findings, ...tree.findings], tree };
}

export function listStored(tree: Tree): StoredFiles {
  const findings: Finding[] = [];
  const trail = enterTrail(tree, findings);
  const audit = enter(tree, trail, AUDIT, findings);
  const segments = new Set<string>();
  const addNames = (entries: readonly Entry[], ending: string): void => {
    for (const { name } of entries)
      if (name.endsWith(ending) && name !== ending) segments.add(name.slice(0, -ending.length));
  };
  addNames(audit, '.jsonl');
  addNames(enter(tree, audit, ATTEST, findings), '.att');
  return {
    segments: [...segments],
    archives: paths(ARCHIVES, enter(tree, audit, ARCHIVES, findings))
      .filter((path) => archiveOfPath(path) !== undefined)
      .sort(),
    keyFiles: readKeyFiles(tree, paths(KEYS, enter(tree, trail, KEYS, findings))),
    findings,
  };
}

/** The paths of all that the listing names. A segment's file or its attestation may be absent. */
export function storedPaths({ keyFiles, segments, archives }: StoredFiles): string[] {
  return [...keyFiles.keys(), ...segments.flatMap((name) => [segmentPath(name), attestationPath(name)]), ...archives];
}

/** The keys alone, at a cost that does not grow with the trail. */
export function listKeyFiles(tree: Tree): Pick<TrailListing, 'keyFiles'> {
  return { keyFiles: readKeyFiles(tree, paths(KEYS, enter(tree, enterTrail(tree, []), KEYS, []))) };
}

function enterTrail(tree: Tree, findings: Finding[]): Entry[] {
  const top = tree.list('');
  return enter(tree, isUnreadable(top) ? [] : top, TRAIL, findings);
}

/** A link in place of one of the trail's folders is never followed. */
function enter(tree: Tree, siblings: readonly Entry[], path: string, findings: Finding[]): Entry[] {
  const own = path.slice(path.lastIndexOf('/') + 1);
  const entry = siblings.find(({ name }) => name === own);
  if (!entry) return [];
  const entries = entry.type === 'folder' ? tree.list(path) : ({ unreadable: 'not-a-file' } as const);
  if (!isUnreadable(entries)) return entries;
  findings.push({ ...unreadableFinding(path, entries), subjects: [] });
  return [];
}

function paths(folder: string, entries: readonly Entry[]): string[] {
  return entries.map(({ name }) => childPath(folder, name));
}

/** Once there are more bytes than all key files may have, the rest are not read. */
function readKeyFiles(tree: Tree, paths: readonly string[]): TrailListing['keyFiles'] {
  const keyFiles: TrailListing['keyFiles'] = new Map([[PROJECT_KEY, { unreadable: 'missing' }]]);
  const small = paths.filter((path) => /\.(pub|cert)$/.test(path));
  const rotations = paths.filter((path) => path.endsWith('.rotation'));
  for (const path of [...small, ...rotations]) keyFiles.set(path, { unreadable: 'too-large' });
  let room = LIMITS.allKeyBytes;
  const read = (wanted: readonly string[], limit: number): void => {
    for (const [path, file] of tree.read(wanted, limit)) {
      room -= isUnreadable(file) ? 0 : file.bytes.length;
      if (room < 0) return;
      keyFiles.set(path, isUnreadable(file) ? file : new Uint8Array(file.bytes));
    }
  };
  read(small, LIMITS.certificateBytes);
  read(rotations, LIMITS.keyFileBytes);
  return keyFiles;
}
