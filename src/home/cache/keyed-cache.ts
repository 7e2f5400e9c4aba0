/** The content digests of git blobs, so that a hook reads a tracked file only when it has changed. */
import { ifWritable, readText, writeFile } from '../../disk/atomic-file.ts';

/** Beyond twice what is in use, and this many more, the rest is forgotten. */
const SPARE_ENTRIES = 1000;

export class DigestCache {
  private readonly path: string;
  private readonly known: Map<string, string>;
  private readonly used = new Map<string, string>();
  private changed = false;

  constructor(path: string) {
    this.path = path;
    const lines = (readText(path) ?? '').matchAll(/^(\S+) ([0-9a-f]{64})$/gm);
    this.known = new Map(Array.from(lines, ([, key = '', digest = '']) => [key, digest]));
  }

  get(key: string): string | undefined {
    const digest = this.known.get(key);
    if (digest) this.used.set(key, digest);
    return digest;
  }

  set(key: string, digest: string): void {
    this.known.set(key, digest);
    this.used.set(key, digest);
    this.changed = true;
  }

  save(): void {
    if (!this.changed) return;
    const kept = this.known.size > 2 * this.used.size + SPARE_ENTRIES ? this.used : this.known;
    const text = Array.from(kept, ([key, digest]) => `${key} ${digest}\n`).join('');
    ifWritable(() => writeFile(this.path, text, { durable: false }));
    this.changed = false;
  }
}
