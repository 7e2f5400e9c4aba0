/** Finds the events whose changed lines or payload hold some text. */
import { addTo } from '../base/collections.ts';
import { fit, isRecord } from '../base/json.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { type DiffLine, hunksOf } from '../memory/line-diff.ts';
import { keptPayloads } from '../write/forgotten.ts';
import type { EventLog, LoggedEvent } from './event-log.ts';
import { fileLineage } from './lines/file-lineage.ts';
import { type SurvivingLine, survivingLines } from './lines/surviving-lines.ts';
import type { Run } from './runs.ts';
import type { ReadSource } from './sources.ts';
import { Versions } from './version-content.ts';

export interface Hit {
  /** Added, removed, or in the payload. */
  mark: DiffLine['mark'];
  text: string;
}

export interface FoundEvent extends LoggedEvent {
  matches?: Hit[];
  /** Set where the question was about them. */
  sources?: ReadSource[];
}

const MOST_HITS = 20;

export class Search {
  /** How many of the events so far have content that is not here to be searched. */
  unsearched = 0;
  private readonly log: EventLog;
  private readonly pattern: RegExp;
  private readonly versions: Versions;
  private readonly surviving = new Map<string, Map<string, SurvivingLine[]>>();
  private readonly signedOver: Map<string, string | null>;

  constructor(log: EventLog, pattern: RegExp) {
    this.log = log;
    this.pattern = pattern;
    this.versions = new Versions(log.workspace, log.loaded);
    this.signedOver = versionsSignedOver(log.runs);
  }

  /** The matching ones among a run of events, in the same order. */
  *among(events: readonly LoggedEvent[]): Generator<FoundEvent> {
    const inPayload = new Map<LoggedEvent, Hit[]>();
    for (const [event, payload] of keptPayloads(this.log, events)) {
      inPayload.set(event, []);
      for (const text of linesIn(payload)) if (this.pattern.test(text)) addTo(inPayload, event, { mark: ' ', text });
    }
    for (const event of events) {
      const changed = this.changedLines(event);
      if (!changed || (event.data.payload_digest !== undefined && !inPayload.has(event))) this.unsearched++;
      const hits = [
        ...(changed ?? this.linesStillThere(event)).filter(({ text }) => this.pattern.test(text)),
        ...(inPayload.get(event) ?? []),
      ];
      if (hits.length > 0)
        yield { ...event, matches: hits.slice(0, MOST_HITS).map(({ mark, text }) => ({ mark, text })) };
    }
  }

  /** Undefined if the two versions cannot be compared. */
  private changedLines(event: LoggedEvent): Hit[] | undefined {
    const { kind, mac, data } = event;
    const sign = kind === 'sign' && this.signedOver.has(mac) ? fit(SignData, data) : undefined;
    const write = kind === 'write' ? fit(WriteData, this.log.writeData(event)) : undefined;
    const change = sign ? { path: sign.path, before: this.signedOver.get(mac), after: sign.digest } : write;
    if (!change) return data.local === true ? undefined : [];
    const { path, before, after } = change;
    if (before === after) return [];
    const [earlier, later] = [before ?? null, after].map((version) => this.versions.lines(path, version));
    if (typeof earlier !== 'object' || typeof later !== 'object') return undefined;
    return hunksOf(earlier, later, 0).flatMap(({ lines }) => lines);
  }

  /** Of a change whose versions are not here, the lines that the file still has. */
  private linesStillThere({ mac, data: { path } }: LoggedEvent): Hit[] {
    if (typeof path !== 'string') return [];
    const byEvent =
      this.surviving.get(path) ?? survivingLines(fileLineage(this.log, this.versions, path), this.versions).byEvent;
    this.surviving.set(path, byEvent);
    return (byEvent.get(mac) ?? []).map(({ text }) => ({ mark: '+', text }));
  }
}

/** For each signature, the version that the trail knew until then: what a logged write explains is not its change. */
function versionsSignedOver(runs: readonly Run[]): Map<string, string | null> {
  const written = new Map<string, string | null>();
  const signed = new Map<string, string | null>();
  const before = new Map<string, string | null>();
  for (const { sealed } of runs) {
    for (const [path, , after] of sealed?.contents.steps ?? []) written.set(path, after);
    for (const { id, path, digest, replaces } of sealed?.contents.signs ?? []) {
      before.set(id, (written.has(path) ? written.get(path) : signed.get(replaces.at(-1) ?? '')) ?? null);
      signed.set(id, digest);
      written.delete(path);
    }
  }
  return before;
}

function* linesIn(value: unknown): Generator<string> {
  if (Array.isArray(value) || isRecord(value)) for (const part of Object.values(value)) yield* linesIn(part);
  else if (value !== null) yield* String(value).split('\n');
}
