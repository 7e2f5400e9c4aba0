/** How far a reader of the log has got. It goes by what was read and not by time, so an event that is merged late still comes. */

import * as v from 'valibot';
import { LINE_FEED } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';
import { readText, writeFile } from '../disk/atomic-file.ts';
import { statOf } from '../disk/change-stamp.ts';
import { firstOf } from '../verify/repeats.ts';
import { counts, type EventLog, type LoggedEvent, type OpenRun } from './event-log.ts';
import type { EventFilter } from './filter.ts';
import type { Run } from './runs.ts';

const ANOTHER_FILE = 'Name another file. One that does not exist yet starts from the first event';

const Saved = v.object({
  mnemaCursor: v.literal(1),
  project: v.string(),
  segments: v.array(v.string()),
  batches: v.array(v.tuple([v.string(), v.pipe(v.number(), v.safeInteger(), v.minValue(0))])),
});

export class Cursor {
  private readonly segments: Set<string>;
  /** How many bytes of each batch of the journal were read. It keeps them when it is sealed, so its first event names it in both forms. */
  private readonly batches: Map<string | undefined, number>;

  constructor(saved?: v.InferOutput<typeof Saved>) {
    this.segments = new Set(saved?.segments);
    this.batches = new Map(saved?.batches);
  }

  /** A file that is not there, or is empty, stands at the start. Any other that is not this trail's cursor is refused. */
  static load(path: string, log: EventLog): Cursor {
    if (statOf(path)?.isDirectory()) throw new MnemaError('bad-input', `${path} is a folder`, ANOTHER_FILE);
    const text = readText(path)?.trim();
    const saved = text ? parseAs(Saved, text) : undefined;
    if (text && saved?.project !== log.loaded.store.project) {
      const problem = saved ? 'is the cursor of another project' : 'is not a cursor that mnema wrote';
      throw new MnemaError('bad-input', `${path} ${problem}`, ANOTHER_FILE);
    }
    return new Cursor(saved);
  }

  save(path: string, log: EventLog): void {
    const { segments, batches } = this;
    const saved = { mnemaCursor: 1, project: log.loaded.store.project, segments: [...segments], batches: [...batches] };
    writeFile(path, `${JSON.stringify(saved)}\n`);
  }

  unread(runs: readonly Run[]): Run[] {
    return runs.filter(({ name, journal, source }) =>
      journal && 'bytes' in source ? this.offsetIn(source) < source.bytes.length : !this.segments.has(name),
    );
  }

  /** The matching events that have not come yet, oldest first. Those of a run that does not count wait until it does. */
  *advance(log: EventLog, filter: EventFilter): Generator<LoggedEvent> {
    const unread = this.unread(log.runs).filter(counts);
    const waiting = new Set<string>();
    for (const run of log.open(filter, 'oldest-first', unread)) {
      if (counts(run)) yield* this.take(log, run, filter);
      else waiting.add(run.name);
    }
    for (const run of unread) if (!waiting.has(run.name)) this.pass(run);
  }

  /** The matching events of one run that have not come yet. */
  *take(log: EventLog, run: OpenRun, filter: EventFilter): Generator<LoggedEvent> {
    yield* log.eventsOf(run, filter, 'oldest-first', this.offsetIn(run));
    this.pass(run);
  }

  pass({ name, journal, source }: Run): void {
    if (!journal) this.segments.add(name);
    else if ('bytes' in source && firstOf(source.bytes))
      this.batches.set(firstOf(source.bytes), source.bytes.lastIndexOf(LINE_FEED) + 1);
  }

  private offsetIn({ bytes }: Pick<OpenRun, 'bytes'>): number {
    return this.batches.get(firstOf(bytes)) ?? 0;
  }
}
