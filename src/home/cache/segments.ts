/** A verdict can rest on this cache where it is asked by digest or by git id, and never where it is asked by name. */

import { isRecord, parseOwnJson } from '../../base/json.ts';
import { pathIn } from '../../disk/path-in.ts';
import { INSPECTION_EDITION, type Inspection } from '../../verify/inspect.ts';
import { KeyedCache } from './keyed-cache.ts';
import { type CachedContents, StepRuns } from './step-runs.ts';

/**
 * Inspections of loose segments: as JSON under their digest, and as `=<digest>` under another key to
 * the same bytes. They are facts about bytes, and say nothing of who is trusted.
 */
export class InspectionCache {
  private readonly facts: KeyedCache;
  private readonly runs: StepRuns;
  /** What was found, by digest. A hook asks for each segment several times. */
  private readonly held = new Map<string, Inspection>();

  constructor(projectFolder: string) {
    this.facts = new KeyedCache(pathIn(projectFolder, 'cache', `inspections-${INSPECTION_EDITION}`));
    this.runs = new StepRuns(pathIn(projectFolder, 'cache', `steps-${INSPECTION_EDITION}`));
  }

  get(key: string): Inspection | undefined {
    const fact = this.facts.get(key);
    const digest = fact?.startsWith('=') ? fact.slice(1) : key;
    return fact === undefined ? undefined : (this.held.get(digest) ?? this.read(digest));
  }

  add(inspection: Inspection): void {
    const { digest, attestation, segment, contents } = inspection;
    if (!contents) return;
    const kept = { digest, attestation, segment, contents: this.runs.toCache(digest, contents) };
    this.facts.set(digest, JSON.stringify(kept));
    this.held.delete(digest);
  }

  alias(key: string, { digest }: Inspection): void {
    if (this.facts.isInUse(digest)) this.facts.set(key, `=${digest}`);
  }

  save(): void {
    this.facts.save();
  }

  private read(digest: string): Inspection | undefined {
    const value = parseOwnJson(this.facts.get(digest) ?? '');
    if (!isRecord(value)) return undefined;
    // This machine wrote the line, in `add`.
    const inspection = value as unknown as Inspection;
    inspection.contents = this.runs.fromCache(digest, inspection.contents as CachedContents);
    if (!inspection.contents) return undefined;
    if (!inspection.contents.stepsInFull) this.held.set(digest, inspection);
    return inspection;
  }
}
