/** A tree in which archived segments read as loose ones, so that no other step of the verifier knows of archives. */
import { sha256 } from '#crypto';
import { addTo, once } from '../base/collections.ts';
import { ATTEST, AUDIT, archiveOfPath, segmentOfPath, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { type Entry, type FileContent, isUnreadable, type Link, type Tree, type Unreadable } from '../base/tree.ts';
import { type ArchivedSegments, type ArchiveFault, unpackArchive, unpackedSize } from '../chain/archive.ts';
import { type Finding, unreadableFinding } from '../findings/finding.ts';
import { digestOf, readSegmentFiles } from './inspect.ts';

/** What an archive holds. */
export interface ArchiveIndex {
  names: readonly string[];
  /** The digests of a segment and of its attestation, as an inspection has them. */
  digestOf(name: string): string | undefined;
}

/** The archives that a machine has unpacked before, by the digest of their bytes. */
export interface ArchiveMemory {
  indexOf(digest: string): ArchiveIndex | undefined;
  /** The digest of each git blob that was read as an archive, so that it need not be read again. */
  blobs: { get(contentId: string): string | undefined; set(contentId: string, digest: string): void };
  /** Takes a known archive by its name, without reading it. That never serves a verdict. */
  byName: boolean;
}

/** An archive whose bytes fit its name, and have an archive's form. */
export interface Archive extends ArchiveIndex {
  path: string;
  digest: string;
}

/** How much stays unpacked in memory. The last two archives always do, since their segments may alternate. */
const KEPT_BYTES = 4 * 1024 * 1024;

export class ArchiveTree implements Tree {
  readonly archives: Archive[] = [];
  /** The names of all segments, archive by archive, and then those that are only loose, oldest first. */
  readonly segments: string[];
  /** Those that are not read from an archive. */
  readonly onlyLoose: string[];
  /** How many of them all have a loose file. */
  readonly looseCount: number;
  /** Whether each archive is the source of all that it holds, as it is unless segments are stored twice. */
  readonly hasNoOverlap: boolean;
  readonly findings: Finding[] = [];
  private readonly stored: Tree;
  private readonly sources = new Map<string, Archive>();
  private readonly unpacked = new Map<string, { segments: ArchivedSegments; size: number }>();

  /** `loose` are the names that have a file in `stored`, and `archives` the paths of its archives. */
  constructor(stored: Tree, loose: readonly string[], archives: readonly string[], memory?: ArchiveMemory) {
    this.stored = stored;
    this.looseCount = loose.length;
    const unread: string[] = [];
    const opened = new Map<string, Archive | undefined>();
    for (const path of archives) {
      const digest = archiveOfPath(path) ?? '';
      const blob = stored.contentId?.(path);
      const isKnown = memory?.byName || (blob !== undefined && memory?.blobs.get(blob) === digest);
      const index = isKnown ? memory?.indexOf(digest) : undefined;
      opened.set(path, index && { ...index, path, digest });
      if (!index) unread.push(path);
    }
    for (const [path, file] of stored.read(unread, LIMITS.archiveBytes))
      opened.set(path, this.open(path, file, memory));
    for (const archive of opened.values()) if (archive) this.archives.push(archive);
    this.chooseSources(loose);
    this.hasNoOverlap = this.sources.size === this.archives.reduce((sum, { names }) => sum + names.length, 0);
    const numberOf = (name: string): number => Number.parseInt(name, 10) || 0;
    this.onlyLoose = loose.filter((name) => !this.sources.has(name)).sort((a, b) => numberOf(a) - numberOf(b));
    this.segments = [...this.sources.keys(), ...this.onlyLoose];
  }

  get git(): Tree['git'] {
    return this.stored.git;
  }

  /** The archive that a segment is read from; undefined for a loose one. */
  sourceOf(name: string): Archive | undefined {
    return this.sources.get(name);
  }

  /** All that an archive holds; undefined if its file has changed since it was listed. */
  unpack({ path, digest }: Pick<Archive, 'path' | 'digest'>): ArchivedSegments | undefined {
    const kept = this.unpacked.get(digest);
    if (kept) return kept.segments;
    for (const [, file] of this.stored.read([path], LIMITS.archiveBytes)) {
      const segments = isUnreadable(file) ? undefined : this.keep(digest, file.bytes);
      if (typeof segments === 'object') return segments;
    }
    return undefined;
  }

  list(folder: string): Entry[] | Unreadable {
    const entries = this.stored.list(folder);
    const ending = folder === AUDIT ? '.jsonl' : folder === ATTEST ? '.att' : undefined;
    if (!ending || this.sources.size === 0 || isUnreadable(entries)) return entries;
    const added = Array.from(this.sources.keys(), (name): Entry => ({ name: name + ending, type: 'file' }));
    if (folder === AUDIT) added.push({ name: ATTEST.slice(AUDIT.length + 1), type: 'folder' });
    return [...new Map([...added, ...entries].map((entry) => [entry.name, entry])).values()];
  }

  read(paths: readonly string[], limit: number): Iterable<[string, FileContent | Unreadable]> {
    return this.sources.size === 0 ? this.stored.read(paths, limit) : this.readMixed(paths, limit);
  }

  follow(path: string): Link {
    return this.stored.follow(path);
  }

  contentId(path: string): string | undefined {
    return this.sources.has(segmentOfPath(path) ?? '') ? undefined : this.stored.contentId?.(path);
  }

  private *readMixed(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    const loose = paths.filter((path) => !this.sources.has(segmentOfPath(path) ?? ''));
    const reads = this.stored.read(loose, limit)[Symbol.iterator]();
    for (const path of paths) {
      const name = segmentOfPath(path) ?? '';
      const archive = this.sources.get(name);
      if (!archive) {
        yield reads.next().value;
        continue;
      }
      const bytes = this.unpack(archive)?.get(name)?.[path === segmentPath(name) ? 'segment' : 'attestation'];
      if (!bytes || bytes.length > limit) yield [path, { unreadable: bytes ? 'too-large' : 'denied' }];
      else yield [path, { bytes, executable: false }];
    }
  }

  /** Undefined, with a finding, for a file that is no sound archive. */
  private open(path: string, file: FileContent | Unreadable, memory?: ArchiveMemory): Archive | undefined {
    if (isUnreadable(file)) {
      this.findings.push(unreadableFinding(path, file));
      return undefined;
    }
    const digest = sha256(file.bytes);
    const blob = this.stored.contentId?.(path);
    if (blob !== undefined) memory?.blobs.set(blob, digest);
    const isNamed = digest === archiveOfPath(path);
    const known = isNamed && memory?.indexOf(digest);
    if (known) return { ...known, path, digest };
    const segments = isNamed ? this.keep(digest, file.bytes) : 'digest';
    if (typeof segments === 'string') {
      this.findings.push({ code: 'bad-archive', fault: segments, where: path, subjects: [`file:${path}:${digest}`] });
      return undefined;
    }
    return { path, digest, names: [...segments.keys()], digestOf: this.digestsIn(path, digest) };
  }

  private digestsIn(path: string, digest: string): Archive['digestOf'] {
    const digests = once(
      () => new Map(Array.from(this.unpack({ path, digest }) ?? [], ([name, files]) => [name, digestOf(files)])),
    );
    return (name) => digests().get(name);
  }

  private keep(digest: string, bytes: Uint8Array): ArchivedSegments | ArchiveFault {
    let kept = [...this.unpacked.values()].reduce((sum, { size }) => sum + size, 0);
    for (const [oldest, { size }] of this.unpacked) {
      if (kept <= KEPT_BYTES || this.unpacked.size === 1) break;
      this.unpacked.delete(oldest);
      kept -= size;
    }
    const segments = unpackArchive(bytes, digest);
    if (typeof segments === 'object') this.unpacked.set(digest, { segments, size: unpackedSize(bytes) });
    return segments;
  }

  /**
   * A segment can be stored several times, as after two people archived at once. Its copies must be
   * the same. If they are not, that is a finding, and the loose copy or else the first is judged.
   */
  private chooseSources(loose: readonly string[]): void {
    const copies = new Map<string, (string | undefined)[]>();
    const compare = (name: string, first: Archive, digest: string | undefined): void => {
      if (digest !== undefined && digest === first.digestOf(name)) return;
      if (!copies.has(name)) addTo(copies, name, first.digestOf(name));
      addTo(copies, name, digest);
    };
    for (const archive of this.archives) {
      archive.names.forEach((name) => {
        const first = this.sources.get(name);
        if (first) compare(name, first, archive.digestOf(name));
        else this.sources.set(name, archive);
      });
    }
    const alsoLoose = loose.filter((name) => this.sources.has(name));
    for (const [name, files] of readSegmentFiles(this.stored, alsoLoose)) {
      const [first, digest] = [this.sources.get(name), digestOf(files)];
      // An archiving that was cut short may have deleted one of the two files.
      const halves = first?.digestOf(name)?.split(':') ?? [];
      if (!first || digest.split(':').every((half, index) => half === 'missing' || half === halves[index])) continue;
      compare(name, first, digest);
      this.sources.delete(name);
    }
    for (const [name, digests] of copies) {
      const subject = `copies:${name}:${sha256([...new Set(digests)].sort().join(' '))}`;
      this.findings.push({ code: 'altered', fault: 'copies', where: segmentPath(name), subjects: [subject] });
    }
  }
}
