/** A verdict can rest on this cache: it holds the writes of busy segments, by the digest of the segment's bytes. */
import fs from 'node:fs';
import { once } from '../../base/collections.ts';
import { MnemaError } from '../../base/errors.ts';
import { parseOwnJson } from '../../base/json.ts';
import { ifWritable, readText, removeFile, writeFile } from '../../disk/atomic-file.ts';
import { pathIn } from '../../disk/path-in.ts';
import type { Contents, WriteStep } from '../../verify/contents.ts';

/** A file of its own must spare at least this many steps. */
const WORTH_A_FILE = 32;

/** The steps of each path stay in their order. */
export function unbrokenRuns(steps: readonly WriteStep[]): { whole: WriteStep; parts: WriteStep[] }[] {
  const runs: ReturnType<typeof unbrokenRuns> = [];
  const latest = new Map<string, (typeof runs)[number]>();
  for (const step of steps) {
    const [path, before, after] = step;
    let run = latest.get(path);
    if (run?.whole[2] !== before) {
      run = { whole: [path, before, after], parts: [] };
      runs.push(run);
      latest.set(path, run);
    }
    run.whole[2] = after;
    const [flags, joined] = [step[3]?.flags, (run.parts[0] ?? step)[3]?.joined];
    const [stashed, carried] = [step[3]?.stashed || run.whole[3]?.stashed, step[3]?.carried || run.whole[3]?.carried];
    if (step[3] || run.whole[3]) run.whole[3] = { flags, joined, stashed, carried };
    run.parts.push(step);
  }
  return runs;
}

/** Contents as plain data. With `folded`, each of its steps stands for an unbroken run. */
export type CachedContents = Contents & { folded?: true };

/**
 * A busy segment holds thousands of writes to a few files. Its cached inspection has each unbroken
 * run of them as one step; the parts stand in a file of their own, read only if a verdict needs them.
 */
export class StepRuns {
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  toCache(digest: string, { stepsInFull, folded, ...contents }: CachedContents): CachedContents {
    const steps = stepsInFull?.() ?? contents.steps;
    const runs = steps && this.fold(digest, steps);
    return runs ? { ...contents, steps: runs, folded: true } : { ...contents, steps };
  }

  /** Undefined if the parts of its runs are gone. */
  fromCache(digest: string, contents: CachedContents): Contents | undefined {
    if (!contents.folded) return contents;
    const stepsInFull = this.inFull(digest);
    return stepsInFull && { ...contents, stepsInFull };
  }

  /** Keeps the parts and returns the runs; undefined if the steps are better left as they are. */
  fold(digest: string, steps: readonly WriteStep[]): WriteStep[] | undefined {
    const runs = unbrokenRuns(steps);
    if (steps.length - runs.length < WORTH_A_FILE) return undefined;
    return ifWritable(() => {
      writeFile(this.path(digest), JSON.stringify(steps), { durable: false });
      return runs.map(({ whole }) => whole);
    });
  }

  /** The way to the steps that `fold` kept; undefined if those are gone. */
  inFull(digest: string): (() => WriteStep[]) | undefined {
    const file = this.path(digest);
    if (!fs.existsSync(file)) return undefined;
    return once(() => {
      const steps = parseOwnJson(readText(file) ?? '');
      // This machine wrote the file, in `fold`.
      if (Array.isArray(steps)) return steps;
      removeFile(file);
      throw new MnemaError('bad-input', `the cache file ${file} was damaged, and has been dropped`, 'Run this again');
    });
  }

  private path(digest: string): string {
    return pathIn(this.folder, `${digest.replace(':', '-')}.json`);
  }
}
