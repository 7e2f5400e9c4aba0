import { ATTEST, AUDIT, KEYS, PROJECT_KEY, segmentOfPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type Entry, isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import { type Finding, unreadableFinding } from '../findings/finding.ts';

/** The files of a trail. One with an ending that mnema does not write has no meaning, and is passed over. */
export interface TrailListing {
  /** Each name that has a segment file, an attestation or both. */
  segments: string[];
  keyFiles: Map<string, Uint8Array | Unreadable>;
  findings: Finding[];
}

export function listTrail(tree: Tree): TrailListing {
  const findings: Finding[] = [];
  const trail = enterTrail(tree, findings);
  const audit = enter(tree, trail, AUDIT, findings);
  const segments = new Set<string>();
  for (const path of [...paths(AUDIT, audit), ...paths(ATTEST, enter(tree, audit, ATTEST, findings))]) {
    const name = segmentOfPath(path);
    if (name !== undefined) segments.add(name);
  }
  return {
    segments: [...segments],
    keyFiles: readKeyFiles(tree, paths(KEYS, enter(tree, trail, KEYS, findings))),
    findings,
  };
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
