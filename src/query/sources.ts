/** What sessions had taken in from outside by the time of a write. */
import { compareText, groupBy, once } from '../base/collections.ts';
import { isRecord } from '../base/json.ts';
import { detailsOf, READ, SOURCE_KINDS, type SourceKind } from '../chain/write-details.ts';
import { keptPayloads } from '../write/forgotten.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';

export interface ReadSource {
  kind: SourceKind;
  /** An address, a search, or the name of a tool or a skill. Only the machine that read it has that. */
  name?: string;
}

export class Sources {
  private readonly log: EventLog;
  private readonly readsOf: (session: string) => LoggedEvent[];
  private readonly names = new Map<string, string | undefined>();

  /** With `known`, the events of some sessions, it reads only the segments of the others that are asked about. */
  constructor(log: EventLog, known?: ReadonlyMap<string, readonly LoggedEvent[]>) {
    this.log = log;
    const reads = (session?: string): LoggedEvent[] =>
      [...log.events({ kinds: [READ], session }, 'oldest-first')].filter(counts);
    const all = once(() => (known ? new Map() : groupBy(reads(), ({ session }) => session)));
    this.readsOf = (session) => {
      if (known && !all().has(session))
        all().set(session, known.get(session)?.filter(({ kind }) => kind === READ) ?? reads(session));
      return all().get(session) ?? [];
    };
  }

  /** Each source once, the latest last. A kind whose read is not in this branch's trail comes first, with no name. */
  before(write: LoggedEvent): ReadSource[] {
    const read = this.of(this.readsBefore(write));
    const unnamed = (detailsOf(write.data).sources ?? []).filter((kind) => !read.some((it) => it.kind === kind));
    const latestFirst = [...unnamed.map((kind): ReadSource => ({ kind })), ...read].reverse();
    return [...new Map(latestFirst.map((source) => [`${source.kind} ${source.name}`, source])).values()].reverse();
  }

  /** Whether a write came after a read of one of these kinds. */
  follows(write: LoggedEvent, kinds: readonly unknown[]): boolean {
    const stated = detailsOf(write.data).sources ?? [];
    return [...stated, ...this.readsBefore(write).map(({ data }) => data.from)].some((kind) => kinds.includes(kind));
  }

  /** What these `read` events are of. */
  of(reads: readonly LoggedEvent[]): ReadSource[] {
    const unnamed = reads.filter(({ mac }) => !this.names.has(mac));
    for (const { mac } of unnamed) this.names.set(mac, undefined);
    for (const [{ mac }, payload] of keptPayloads(this.log, unnamed))
      if (isRecord(payload) && typeof payload.name === 'string') this.names.set(mac, payload.name);
    return reads.flatMap(({ mac, data }) =>
      SOURCE_KINDS.filter((kind) => kind === data.from).map((kind) => ({ kind, name: this.names.get(mac) })),
    );
  }

  /** A session and its parent run on one machine, so here its clock can tell the order. */
  private readsBefore({ session, candidates = [], at, data }: LoggedEvent): LoggedEvent[] {
    const sessions = new Set<unknown>([session, data.parent, ...candidates.map((it) => it.session)]);
    const reads: LoggedEvent[] = [];
    for (const id of sessions) {
      for (const read of typeof id === 'string' ? this.readsOf(id) : []) {
        sessions.add(read.data.parent);
        if (read.at <= at) reads.push(read);
      }
    }
    return reads.sort((a, b) => compareText(a.at, b.at));
  }
}
