/**
 * Versions of tracked files, by digest, in the machine's home. A version is a file of its bytes, or
 * a `.delta` file: the digest of a version that is stored whole, and the changes from it. So
 * reading any version takes two files at most.
 */
import fs from 'node:fs';
import { sha256 } from '#crypto';
import { groupBy } from '../base/collections.ts';
import { LIMITS } from '../base/limits.ts';
import { listFolder, readBytes, readText, removeFile, type WriteOptions, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import { canonicalContent, contentDigest } from '../memory/version.ts';
import { applyDelta, makeDelta } from './delta.ts';

const DELTA = '.delta';
const DIGEST_LENGTH = 64;
/** A smaller file takes one block of the disk either way. */
const WORTH_A_DELTA = 4096;
/** A version that differs from its base by more than this share is stored whole, and is the next base. */
const GREATEST_SHARE = 1 / 4;

export class ContentStore {
  readonly folder: string;
  /** For each tracked path, by its digest: the version that its next one is compared with. */
  private readonly bases: string;

  constructor(projectFolder: string) {
    this.folder = pathIn(projectFolder, 'content');
    this.bases = pathIn(projectFolder, 'cache', 'content-bases');
  }

  /**
   * Not synced: a version is checked against its digest when it is read, and no verdict rests on it.
   * `path` is the tracked file's, whose earlier version this one probably resembles.
   */
  add(digest: string, bytes: Uint8Array, path?: string): void {
    const size = fs.statSync(this.path(digest), { throwIfNoEntry: false })?.size;
    if (size === bytes.length) return;
    const options = { durable: false };
    if (
      size !== undefined ||
      path === undefined ||
      bytes.length <= WORTH_A_DELTA ||
      bytes.length > LIMITS.comparedBytes
    ) {
      writeFile(this.path(digest), bytes, options);
      return;
    }
    if (this.fromDelta(digest)?.length === bytes.length) return;
    const note = pathIn(this.bases, sha256(path));
    if (!this.store(digest, bytes, readText(note), options)) writeFile(note, digest, options);
  }

  /** For the only copy of a version: it is on disk when this returns. */
  keep(digest: string, bytes: Uint8Array): void {
    this.store(digest, bytes, undefined, {});
  }

  /** `path` is the tracked file's, on which its digest depends. */
  read(path: string, digest: string): Uint8Array | undefined {
    const bytes = readBytes(this.path(digest)) ?? this.fromDelta(digest);
    return bytes && contentDigest(path, bytes) === digest ? bytes : undefined;
  }

  /** Each digest, with the time at which it was kept. */
  list(): Map<string, string> {
    const keptAt = (name: string): string | undefined =>
      fs.statSync(this.path(name), { throwIfNoEntry: false })?.mtime.toISOString();
    return new Map(
      this.names().map((name) => [name.endsWith(DELTA) ? name.slice(0, -DELTA.length) : name, keptAt(name) ?? '']),
    );
  }

  /** The versions that stay are first made independent of those that go. Give all that go in one call. */
  remove(digests: string | readonly string[]): void {
    const going = new Set([digests].flat());
    const staying = this.names()
      .flatMap((name) => (name.endsWith(DELTA) ? name.slice(0, -DELTA.length) : []))
      .filter((digest) => !going.has(digest));
    for (const [former, dependents] of groupBy(staying, (digest) => this.readDelta(digest)?.base ?? '')) {
      if (!going.has(former)) continue;
      let base: string | undefined;
      for (const digest of dependents) {
        const { atime, mtime } = fs.statSync(this.path(digest + DELTA));
        const bytes = this.fromDelta(digest);
        if (!bytes) continue;
        const isDelta = this.store(digest, bytes, base, {});
        if (!isDelta) base = digest;
        fs.utimesSync(this.path(isDelta ? digest + DELTA : digest), atime, mtime);
      }
    }
    for (const digest of going) for (const name of [digest + DELTA, digest]) removeFile(this.path(name));
  }

  /** Returns whether the version was stored as changes from `base`. */
  private store(digest: string, bytes: Uint8Array, base: string | undefined, options: WriteOptions): boolean {
    const source = base !== undefined && base !== digest ? this.baseContent(base) : undefined;
    const changes = source && makeDelta(source, asBuffer(bytes));
    if (changes && changes.length <= GREATEST_SHARE * bytes.length && applyDelta(source, changes)?.equals(bytes)) {
      writeFile(this.path(digest + DELTA), Buffer.concat([Buffer.from(base ?? ''), changes]), options);
      return true;
    }
    writeFile(this.path(digest), bytes, options);
    removeFile(this.path(digest + DELTA));
    return false;
  }

  /** The bytes that hash to the digest. The stored ones may have CRLF line ends, and may be replaced by ones that have not. */
  private baseContent(digest: string): Buffer | undefined {
    const bytes = /^[0-9a-f]{64}$/.test(digest) ? readBytes(this.path(digest)) : undefined;
    if (!bytes || sha256(bytes) === digest) return bytes;
    const text = canonicalContent('', bytes);
    return sha256(text) === digest ? asBuffer(text) : undefined;
  }

  private readDelta(digest: string): { base: string; changes: Buffer } | undefined {
    const file = readBytes(this.path(digest + DELTA));
    return file && { base: file.toString('latin1', 0, DIGEST_LENGTH), changes: file.subarray(DIGEST_LENGTH) };
  }

  private fromDelta(digest: string): Uint8Array | undefined {
    const delta = this.readDelta(digest);
    const source = delta && this.baseContent(delta.base);
    return source && applyDelta(source, delta.changes);
  }

  private names(): string[] {
    return listFolder(this.folder).flatMap((start) => listFolder(pathIn(this.folder, start)));
  }

  private path(name: string): string {
    return pathIn(this.folder, name.slice(0, 2), name);
  }
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
