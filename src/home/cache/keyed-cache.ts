/** A verdict can rest on this cache: each key names all that its value follows from, such as a digest, a git id or the status of git's files. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { ifWritable, PRIVATE_FILE, PRIVATE_FOLDER, readText, writeFile } from '../../disk/atomic-file.ts';

/** The last tab shows that the line is whole. */
function line(key: string, value: string): string {
  return `${key}\t${value}\t\n`;
}

/**
 * Facts in one file, a line each. Lines are appended, so writers need no lock; a line that is torn
 * or lost is only a miss. Keys and values have no tab and no line feed.
 */
export class KeyedCache {
  private readonly path: string;
  private readonly spareLength: number;
  /** Read at the first question, so that a process that only adds never reads the file. */
  private loaded?: Map<string, string>;
  private readonly used = new Map<string, string>();
  private fileLength = 0;
  private unsaved = '';

  /** A file that is longer than twice what is in use, and `spareLength` more, is cut down to what is in use. */
  constructor(path: string, spareLength: number = 256 * 1024) {
    this.path = path;
    this.spareLength = spareLength;
  }

  get(key: string): string | undefined {
    this.loaded ??= this.load();
    const value = this.loaded.get(key);
    if (value !== undefined) this.used.set(key, value);
    return value;
  }

  /** Whether this process has got or set it. */
  isInUse(key: string): boolean {
    return this.used.has(key);
  }

  set(key: string, value: string): void {
    this.used.set(key, value);
    if (this.loaded?.get(key) === value) return;
    this.loaded?.set(key, value);
    this.unsaved += line(key, value);
  }

  save(): void {
    const { path, unsaved, used } = this;
    this.unsaved = '';
    this.fileLength += unsaved.length;
    if (this.isWasteful()) {
      const text = Array.from(used, ([key, value]) => line(key, value)).join('');
      ifWritable(() => writeFile(path, text, { durable: false }));
      this.fileLength = text.length;
      this.loaded = new Map(used);
    } else if (unsaved !== '') {
      ifWritable(() => {
        fs.mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
        fs.appendFileSync(path, `\n${unsaved}`, { mode: PRIVATE_FILE });
      });
    }
  }

  private isWasteful(): boolean {
    if (!this.loaded || this.fileLength <= this.spareLength) return false;
    let usedLength = 0;
    for (const [key, value] of this.used) usedLength += key.length + value.length;
    return this.fileLength > 2 * usedLength + this.spareLength;
  }

  private load(): Map<string, string> {
    const text = readText(this.path) ?? '';
    this.fileLength = text.length;
    const facts = new Map<string, string>();
    for (const whole of text.split('\n')) {
      const tab = whole.indexOf('\t');
      if (tab < whole.length - 1 && whole.endsWith('\t')) facts.set(whole.slice(0, tab), whole.slice(tab + 1, -1));
    }
    for (const [key, value] of this.used) facts.set(key, value);
    return facts;
  }
}
