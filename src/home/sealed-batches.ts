/**
 * Which batches this machine has sealed: an empty file for each, named by its first event. A backup
 * that is copied over the home brings old batches back, and takes none of these files away.
 */
import fs from 'node:fs';
import { ifWritable, PRIVATE_FILE, PRIVATE_FOLDER } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';

export class SealedBatches {
  private readonly folder: string;

  constructor(projectFolder: string) {
    this.folder = pathIn(projectFolder, 'sealed-batches');
  }

  has(first: string): boolean {
    return fs.existsSync(pathIn(this.folder, first));
  }

  /** Not synced: if a batch is ever sealed twice, verifiers count its events once. */
  add(first: string): void {
    ifWritable(() => {
      fs.mkdirSync(this.folder, { recursive: true, mode: PRIVATE_FOLDER });
      fs.writeFileSync(pathIn(this.folder, first), '', { mode: PRIVATE_FILE });
    });
  }
}
