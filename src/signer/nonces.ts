import fs from 'node:fs';
import { LIMITS } from '../base/limits.ts';
import { readText, withFile, writeFile } from '../disk/atomic-file.ts';

/** More than the rate limit lets in while one request's time is acceptable. No clock decides what is forgotten. */
const REMEMBERED = 3 * LIMITS.signerClockSeconds * LIMITS.signerRequestsPerSecond;

/** The nonces of the latest requests, on disk before any of them is acted on. */
export class Nonces {
  private readonly path: string;
  private seen: Set<string>;

  constructor(path: string) {
    this.path = path;
    this.seen = new Set(readText(path)?.split('\n'));
    this.trim();
  }

  has(nonce: string): boolean {
    return this.seen.has(nonce);
  }

  add(nonce: string): void {
    this.seen.add(nonce);
    withFile(this.path, 'a', (fd) => {
      // The line feed goes first, so that a line that was cut short never joins the next.
      fs.writeFileSync(fd, `\n${nonce}`);
      fs.fdatasyncSync(fd);
    });
    if (this.seen.size > 2 * REMEMBERED) this.trim();
  }

  private trim(): void {
    const kept = [...this.seen].slice(-REMEMBERED);
    writeFile(this.path, kept.join('\n'));
    this.seen = new Set(kept);
  }
}
