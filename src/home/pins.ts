/** The segments that this machine has seen: loosely in a working folder, or on a branch of a clone. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';
import { type Pin, pushedByPin } from '../chain/pin.ts';
import {
  listFolder,
  makeFolder,
  readState,
  readText,
  removeFile,
  syncFolder,
  withFile,
  writeFile,
} from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import type { BranchPin } from '../verify/evidence.ts';

/** Each pin has the inode of the folder that it was made in: another folder can come to stand at the same path. */
export class LoosePins {
  readonly inode: string;
  private readonly path: string;

  constructor(stateFolder: string, inode: string) {
    this.inode = inode;
    this.path = pathIn(stateFolder, 'pins');
  }

  read(): Map<Pin, string> {
    const lines = (readText(this.path) ?? '').matchAll(/^(\d+-[0-9a-f]{64})(?: (.*))?$/gm);
    return new Map(Array.from(lines, ([, pin = '', inode = this.inode]) => [pin, inode]));
  }

  /** Appends, so that a seal costs the same however much is pinned. */
  add(pin: Pin): void {
    appendLines(this.path, [`${pin} ${this.inode}`, '']);
  }

  save(pins: ReadonlyMap<Pin, string>): void {
    writeFile(this.path, Array.from(pins, ([pin, inode]) => `${pin} ${inode}\n`).join(''));
  }
}

/** Runs of lines in the clone's list of pins: the first line of each, and its length. */
const Runs = v.array(v.tuple([v.number(), v.number()]));
type Runs = v.InferOutput<typeof Runs>;

/** `last` is the latest line that the runs name, by which a list that was replaced is noticed. */
const StoredBranch = v.object({ branch: v.string(), tip: v.string(), pushed: Runs, unpushed: Runs, last: v.string() });

/** As release 0.1 stored a branch, with every pin written out. */
const ListedBranch = v.object({
  branch: v.string(),
  tip: v.string(),
  pushed: v.array(v.string()),
  unpushed: v.array(v.string()),
});

/**
 * A clone has one list of the pins of all its branches, to which lines are only appended. A branch's
 * own file names lines of that list, so it stays small however long the trail is.
 */
export class BranchPins {
  private readonly folder: string;
  private readonly listPath: string;

  constructor(cloneFolder: string) {
    this.folder = pathIn(cloneFolder, 'branches');
    this.listPath = pathIn(cloneFolder, 'pins');
  }

  read(branch: string): BranchPin {
    const stored = readState(this.path(branch, '.runs'), StoredBranch);
    if (!stored) {
      const { tip = '', pushed = [], unpushed = [] } = readState(this.path(branch, '.json'), ListedBranch) ?? {};
      return { tip, pushed, unpushed };
    }
    const list = this.list();
    if (lastPin(list, [...stored.pushed, ...stored.unpushed]) !== stored.last) {
      const remedy = `Restore it from a backup, or delete ${dirname(this.listPath)} to forget what it held`;
      throw new MnemaError('bad-input', `${this.listPath} is damaged`, remedy);
    }
    return { tip: stored.tip, pushed: pinsIn(list, stored.pushed), unpushed: pinsIn(list, stored.unpushed) };
  }

  save(branch: string, pins: BranchPin): void {
    let list = this.list();
    let { pushed, unpushed, unlisted } = runsOf(list, pins);
    if (unlisted.length > 0) {
      appendLines(this.listPath, unlisted);
      // Another worktree may have appended meanwhile, so only the file knows where the lines are.
      list = this.list();
      ({ pushed, unpushed } = runsOf(list, pins));
    }
    const last = lastPin(list, [...pushed, ...unpushed]);
    writeFile(this.path(branch, '.runs'), JSON.stringify({ branch, tip: pins.tip, pushed, unpushed, last }));
    removeFile(this.path(branch, '.json'));
  }

  has(branch: string): boolean {
    return fs.existsSync(this.path(branch, '.runs'));
  }

  /** Forgets the pins of each branch but these, unless `isKept` says otherwise. */
  dropOthers(branches: readonly string[], isKept: (branch: string) => boolean): void {
    const live = new Set(branches.map((branch) => fileStem(branch)));
    for (const file of listFolder(this.folder)) {
      const stem = /^(\w+)\.(runs|json)$/.exec(file)?.[1];
      if (!stem || live.has(stem)) continue;
      const stored = parseAs(v.object({ branch: v.string() }), readText(pathIn(this.folder, file)) ?? '');
      if (stored && !isKept(stored.branch)) removeFile(pathIn(this.folder, file));
    }
  }

  private list(): string[] {
    return (readText(this.listPath) ?? '').split('\n');
  }

  private path(branch: string, ending: '.runs' | '.json'): string {
    return pathIn(this.folder, fileStem(branch) + ending);
  }
}

function fileStem(branch: string): string {
  return sha256(branch).slice(0, 32);
}

function pinsIn(list: readonly string[], runs: Runs): Pin[] {
  const pins: Pin[] = [];
  for (const [start, length] of runs) for (let line = start; line < start + length; line++) pins.push(list[line] ?? '');
  return pins;
}

function lastPin(list: readonly string[], runs: Runs): string | undefined {
  const end = runs.reduce((most, [start, length]) => Math.max(most, start + length), 0);
  return end === 0 ? '' : list[end - 1];
}

function runsOf(list: readonly string[], pins: BranchPin): { pushed: Runs; unpushed: Runs; unlisted: Pin[] } {
  const [pushed, unpushed]: [Runs, Runs] = [[], []];
  const unlisted = pushedByPin(pins);
  list.forEach((pin, line) => {
    const isPushed = unlisted.get(pin);
    if (isPushed === undefined) return;
    unlisted.delete(pin);
    const runs = isPushed ? pushed : unpushed;
    const run = runs.at(-1);
    if (run && run[0] + run[1] === line) run[1]++;
    else runs.push([line, 1]);
  });
  return { pushed, unpushed, unlisted: [...unlisted.keys()] };
}

/** Each line is preceded by its line feed, which also ends a line that a crash has torn. */
function appendLines(path: string, lines: readonly string[]): void {
  makeFolder(dirname(path));
  withFile(path, 'a', (fd) => {
    fs.writeFileSync(fd, `\n${lines.join('\n')}`);
    fs.fdatasyncSync(fd);
  });
  syncFolder(dirname(path));
}
