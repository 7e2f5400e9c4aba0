/** How many events claim each stretch of time. */
import { setImmediate } from 'node:timers/promises';
import type { EventLog } from '../query/event-log.ts';
import type { Run } from '../query/runs.ts';
import type { Outcome } from '../verify/outcome.ts';
import type { Activity } from './api.ts';

const BARS = 48;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEPS = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];

interface Timed {
  share: keyof Activity['bars'][number];
  /** Ascending. */
  times: Float64Array;
}

interface RunTimes {
  /** The digest of the segment's bytes as they were read. A batch of the journal has none. */
  digest?: string;
  times: Float64Array;
}

export class ActivityCounter {
  /** By the digest of a segment, so that a new event costs the reading of the journal only. */
  private known = new Map<string, RunTimes>();

  /** A log knows a segment that it has not read by name only, so the verification says what its bytes are, and if they count. */
  async count(log: EventLog, { trail }: Outcome): Promise<Activity> {
    const attested = new Set(trail?.attested.map(({ name }) => name));
    const isTrusted = !log.loaded.trust.finding;
    const digests = new Map(trail?.segments.map(({ name, inspection }) => [name, inspection.digest]));
    const kept = new Map<string, RunTimes>();
    const timed: Timed[] = [];
    for (const run of log.runs) {
      const read = this.known.get(digests.get(run.name) ?? '') ?? (await timesOf(log, run));
      const { digest, times } = read;
      if (digest) kept.set(digest, read);
      const share =
        run.status === 'local' || (isTrusted && attested.has(run.name))
          ? 'attested'
          : run.status === 'pending'
            ? 'pending'
            : 'other';
      if (times.length > 0) timed.push({ share, times });
    }
    this.known = kept;
    return histogram(timed);
  }
}

async function timesOf(log: EventLog, run: Run): Promise<RunTimes> {
  await setImmediate();
  for (const opened of log.open({}, 'oldest-first', [run])) {
    const times = Float64Array.from(log.eventsOf(opened, {}, 'oldest-first'), ({ at }) => Date.parse(at));
    const digest = 'digest' in opened.source && opened.status !== 'broken' ? opened.source.digest : undefined;
    return { digest, times: times.filter(Number.isFinite).sort() };
  }
  return { times: new Float64Array() };
}

/** The last bar holds the newest event. Bars begin on the round times of this machine's zone. */
function histogram(timed: readonly Timed[]): Activity {
  if (timed.length === 0) return { start: 0, step: MINUTE, bars: [] };
  const first = timed.reduce((least, { times }) => Math.min(least, times[0] ?? least), Number.POSITIVE_INFINITY);
  const last = timed.reduce((most, { times }) => Math.max(most, times.at(-1) ?? most), first);
  const needed = (last - first) / (BARS - 1);
  const step = STEPS.find((it) => it >= needed) ?? DAY * Math.ceil(needed / DAY);
  const zone = new Date(last).getTimezoneOffset() * MINUTE;
  const start = (Math.floor((last - zone) / step) - (BARS - 1)) * step + zone;
  const bars = Array.from({ length: BARS }, () => ({ attested: 0, pending: 0, other: 0 }));
  for (const { share, times } of timed) {
    for (const time of times) {
      const bar = bars[Math.floor((time - start) / step)];
      if (bar) bar[share]++;
    }
  }
  return { start, step, bars };
}
