import { ATTEST, AUDIT, KEYS, PROJECT_KEY, segmentOfPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type Entry, isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import { type Finding, unreadableFinding } from './findings.ts';

/** The files of a trail. One with an ending that mnema does not write has no meaning, and is passed over. */
export interface TrailListing {
  /** Each name that has a segment file, an attestation or both. */
  segments: string[];
  keyFiles: Map<string, Uint8Array | Unreadable>;
  findings: Finding[];
}

export function listTrail(tree: Tree): TrailListing {
  const findings: Finding[] = [];
  /** A link in place of one of the trail's folders is never followed. */
  const enter = (siblings: readonly Entry[], path: string): Entry[] => {
    const entry = siblings.find(({ name }) => name === path.slice(path.lastIndexOf('/') + 1));
    if (!entry) return [];
    const entries = entry.type === 'folder' ? tree.list(path) : ({ unreadable: 'not-a-file' } as const);
    if (!isUnreadable(entries)) return entries;
    findings.push({ ...unreadableFinding(path, entries), subjects: [] });
    return [];
  };
  const paths = (folder: string, entries: readonly Entry[]): string[] =>
    entries.map(({ name }) => childPath(folder, name));

  const top = tree.list('');
  const trail = enter(isUnreadable(top) ? [] : top, TRAIL);
  const audit = enter(trail, AUDIT);
  const files = [...paths(AUDIT, audit), ...paths(ATTEST, enter(audit, ATTEST))];
  const segments = [...new Set(files.flatMap((path) => segmentOfPath(path) ?? []))];

  return { segments, keyFiles: readKeyFiles(tree, paths(KEYS, enter(trail, KEYS))), findings };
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
