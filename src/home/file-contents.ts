import fs from 'node:fs';
import { join } from 'node:path';
import { listFolder, readBytes, removeFile, writeFile } from '../disk/atomic-file.ts';
import { contentDigest } from '../memory/version.ts';

/** Versions of tracked files, by digest, in the machine's home. */
export class ContentStore {
  private readonly folder: string;

  constructor(projectFolder: string) {
    this.folder = join(projectFolder, 'content');
  }

  /** Not synced: a version is checked against its digest when it is read, and no verdict rests on it. */
  add(digest: string, bytes: Uint8Array): void {
    const path = this.path(digest);
    if (fs.statSync(path, { throwIfNoEntry: false })?.size !== bytes.length) writeFile(path, bytes, { durable: false });
  }

  /** For the only copy of a version: it is on disk when this returns. */
  keep(digest: string, bytes: Uint8Array): void {
    writeFile(this.path(digest), bytes);
  }

  /** `path` is the tracked file's, on which its digest depends. */
  read(path: string, digest: string): Uint8Array | undefined {
    const bytes = readBytes(this.path(digest));
    return bytes && contentDigest(path, bytes) === digest ? bytes : undefined;
  }

  /** Each digest, with the time at which it was kept. */
  list(): Map<string, string> {
    const names = listFolder(this.folder).flatMap((start) => listFolder(join(this.folder, start)));
    const keptAt = (name: string): string | undefined =>
      fs.statSync(this.path(name), { throwIfNoEntry: false })?.mtime.toISOString();
    return new Map(names.map((name) => [name, keptAt(name) ?? '']));
  }

  remove(digest: string): void {
    removeFile(this.path(digest));
  }

  private path(digest: string): string {
    return join(this.folder, digest.slice(0, 2), digest);
  }
}
