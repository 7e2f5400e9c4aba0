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

  const keyFiles: TrailListing['keyFiles'] = new Map();
  const keyPaths = paths(KEYS, enter(trail, KEYS)).filter((path) => /\.(pub|cert|rotation)$/.test(path));
  for (const [path, file] of tree.read(keyPaths, LIMITS.keyFileBytes)) {
    const tooLarge = !isUnreadable(file) && !path.endsWith('.rotation') && file.bytes.length > LIMITS.certificateBytes;
    keyFiles.set(path, tooLarge ? { unreadable: 'too-large' } : isUnreadable(file) ? file : new Uint8Array(file.bytes));
  }
  if (!keyFiles.has(PROJECT_KEY)) keyFiles.set(PROJECT_KEY, { unreadable: 'missing' });
  return { segments, keyFiles, findings };
}
