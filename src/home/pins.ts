/** The segments that this machine has seen: loosely in a working folder, or on a branch of a clone. */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import type { Pin } from '../chain/pin.ts';
import { makeFolder, readState, readText, syncFolder, withFile, writeFile } from '../disk/atomic-file.ts';
import type { BranchPin } from '../verify/evidence.ts';

/** Each pin has the inode of the folder that it was made in: another folder can come to stand at the same path. */
export class LoosePins {
  readonly inode: string;
  private readonly path: string;

  constructor(stateFolder: string, inode: string) {
    this.inode = inode;
    this.path = join(stateFolder, 'pins');
  }

  read(): Map<Pin, string> {
    const lines = (readText(this.path) ?? '').matchAll(/^(\d+-[0-9a-f]{64})(?: (.*))?$/gm);
    return new Map(Array.from(lines, ([, pin = '', inode = this.inode]) => [pin, inode]));
  }

  /** Appends, so that a seal costs the same however much is pinned. */
  add(pin: Pin): void {
    makeFolder(dirname(this.path));
    withFile(this.path, 'a', (fd) => {
      fs.writeFileSync(fd, `\n${pin} ${this.inode}\n`);
      fs.fdatasyncSync(fd);
    });
    syncFolder(dirname(this.path));
  }

  save(pins: ReadonlyMap<Pin, string>): void {
    writeFile(this.path, Array.from(pins, ([pin, inode]) => `${pin} ${inode}\n`).join(''));
  }
}

const StoredBranch = v.object({ tip: v.string(), pushed: v.array(v.string()), unpushed: v.array(v.string()) });

export class BranchPins {
  private readonly folder: string;

  constructor(cloneFolder: string) {
    this.folder = join(cloneFolder, 'branches');
  }

  read(branch: string): BranchPin {
    const { tip = '', pushed = [], unpushed = [] } = readState(this.path(branch), StoredBranch) ?? {};
    const segments = new Map<Pin, boolean>();
    for (const pin of unpushed) segments.set(pin, false);
    for (const pin of pushed) segments.set(pin, true);
    return { tip, segments };
  }

  save(branch: string, { tip, segments }: BranchPin): void {
    const which = (pushed: boolean): Pin[] => [...segments.keys()].filter((pin) => segments.get(pin) === pushed);
    writeFile(this.path(branch), JSON.stringify({ branch, tip, pushed: which(true), unpushed: which(false) }));
  }

  private path(branch: string): string {
    return join(this.folder, `${sha256(branch).slice(0, 32)}.json`);
  }
}
