/**
 * Inspections of sound bytes, by digest: one `<key>\t<JSON>` line each, or `<key>\t=<digest>` for
 * another key to the same bytes. It holds facts about bytes and nothing about who is trusted.
 * Lines are only appended, so writers need no lock, and one that is torn reads as a miss.
 */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { isRecord, parseOwnJson } from '../../base/json.ts';
import { ifWritable, PRIVATE_FILE, PRIVATE_FOLDER, readText } from '../../disk/atomic-file.ts';
import type { Contents, WriteStep } from '../../verify/contents.ts';
import type { Inspection } from '../../verify/inspect.ts';
import { StepRuns } from './step-runs.ts';

/** Raise this when `inspect` finds or records something new. */
const EDITION = 4;

export class InspectionCache {
  private readonly path: string;
  /** Read at the first question: a seal only adds. */
  private loaded?: Map<string, string>;
  private readonly runs: StepRuns;
  private unsaved = '';

  constructor(projectFolder: string) {
    this.path = join(projectFolder, 'cache', `inspections-${EDITION}`);
    this.runs = new StepRuns(join(projectFolder, 'cache', `steps-${EDITION}`));
  }

  private get lines(): Map<string, string> {
    if (this.loaded) return this.loaded;
    this.loaded = new Map();
    for (const line of (readText(this.path) ?? '').split('\n')) {
      const tab = line.indexOf('\t');
      if (tab > 0) this.loaded.set(line.slice(0, tab), line.slice(tab + 1));
    }
    return this.loaded;
  }

  get(key: string): Inspection | undefined {
    const line = this.lines.get(key);
    const json = line?.startsWith('=') ? this.lines.get(line.slice(1)) : line;
    const value = json === undefined ? undefined : parseOwnJson(json);
    if (!isRecord(value) || !('contents' in value)) return undefined;
    // This machine wrote the line, in `add`.
    const stored = value as unknown as Inspection & { contents: Contents; runs?: WriteStep[] };
    if (!stored.runs) return stored;
    const { runs, ...inspection } = stored;
    const stepsInFull = this.runs.inFull(inspection.digest);
    return stepsInFull && { ...inspection, contents: { ...inspection.contents, steps: runs, stepsInFull } };
  }

  add(inspection: Inspection): void {
    const { digest, contents } = inspection;
    if (!contents) return;
    const runs = contents.steps && this.runs.fold(digest, contents.steps);
    const kept = runs ? { ...contents, steps: undefined } : contents;
    this.put(digest, JSON.stringify({ ...inspection, contents: kept, runs, calls: undefined }));
  }

  alias(key: string, { digest, contents }: Inspection): void {
    if (contents) this.put(key, `=${digest}`);
  }

  save(): void {
    if (this.unsaved === '') return;
    ifWritable(() => {
      fs.mkdirSync(dirname(this.path), { recursive: true, mode: PRIVATE_FOLDER });
      fs.appendFileSync(this.path, `\n${this.unsaved}`, { mode: PRIVATE_FILE });
    });
    this.unsaved = '';
  }

  private put(key: string, value: string): void {
    if (this.loaded?.get(key) === value) return;
    this.loaded?.set(key, value);
    this.unsaved += `${key}\t${value}\n`;
  }
}
