import fs from 'node:fs';
import { listFolder, readBytes, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import type { StoredSegment } from '../verify/evidence.ts';

/** Segments with their attestations, in a folder of the machine's home. */
export class SegmentCopies {
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  names(): string[] {
    return listFolder(this.folder).flatMap((file) => (file.endsWith('.att') ? [file.slice(0, -'.att'.length)] : []));
  }

  has(name: string): boolean {
    return fs.existsSync(pathIn(this.folder, `${name}.att`));
  }

  segment(name: string): Buffer | undefined {
    return readBytes(pathIn(this.folder, `${name}.jsonl`));
  }

  attestation(name: string): Buffer | undefined {
    return readBytes(pathIn(this.folder, `${name}.att`));
  }

  read(name: string): StoredSegment | undefined {
    const attestation = this.attestation(name);
    const segment = attestation && this.segment(name);
    return attestation && segment && { segment, attestation };
  }

  /** The attestation goes last: a copy exists once it does. */
  add(name: string, segment: Uint8Array, attestation: string): void {
    writeFile(pathIn(this.folder, `${name}.jsonl`), segment);
    writeFile(pathIn(this.folder, `${name}.att`), attestation);
  }
}
