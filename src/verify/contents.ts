/** What verification needs from a segment's events, gathered in the one pass that checks them. */

import type * as v from 'valibot';
import { fit } from '../base/json.ts';
import { NAME_DIGITS } from '../base/layout.ts';
import type { Event } from '../chain/event.ts';
import { AcceptData, LinkData, RepairData, RevokeData, RotateData, SHELVE } from '../chain/kinds.ts';
import { LabelReader, type Labels } from '../chain/labels.ts';
import type { Sort } from '../chain/segment.ts';
import { SignData } from '../chain/sign-data.ts';
import { TestData } from '../chain/test-data.ts';
import { WriteData } from '../chain/write-data.ts';

export type WithEvent<Data> = Data & { id: string; at: string };

/** A logged write as the verifier needs it. It is a tuple because a busy segment has thousands. */
export type WriteStep = [
  path: string,
  before: string | null,
  after: string | null,
  marks?: Pick<WriteData, 'flags' | 'joined' | 'stashed' | 'carried'>,
];

export interface Contents {
  /** The earliest and the latest time that its events claim. */
  span: [string, string];
  /** The start of its first event's `mac`, by which two runs of the same events are known. */
  first: string;
  /** How many of its events count in an earlier segment. */
  repeats?: number;
  /** The filter of labels.ts. */
  labels: string;
  signs?: WithEvent<SignData>[];
  revokes?: WithEvent<RevokeData>[];
  rotates?: WithEvent<RotateData>[];
  accepts?: WithEvent<AcceptData>[];
  repairs?: WithEvent<RepairData>[];
  links?: WithEvent<LinkData>[];
  tests?: WithEvent<TestData>[];
  steps?: WriteStep[];
  /** Set if a cache gave each unbroken run of writes as one step. It gives every write. */
  stepsInFull?(): WriteStep[];
}

/** The calls that a run of events leaves without a result, and those that it only ends. One JSON array each. */
export interface LooseCalls {
  opened: string;
  closed: string;
}

export class ContentsReader {
  private readonly found: Omit<Contents, 'labels'> = { span: ['', ''], first: '' };
  private readonly labels: Labels;
  private readonly opened = new Set<string>();
  private readonly closed: string[] = [];

  constructor(labels: Labels = new LabelReader()) {
    this.labels = labels;
  }

  /** Returns false for an authority event whose data does not fit its kind. */
  add(event: Event, sort: Sort): boolean {
    const { span } = this.found;
    this.found.first ||= event.mac.slice(0, NAME_DIGITS);
    if (span[0] === '' || event.at < span[0]) span[0] = event.at;
    if (event.at > span[1]) span[1] = event.at;
    this.labels.add(event);
    if (sort !== 'activity') return this.addAuthority(event);
    this.addActivity(event);
    return true;
  }

  contents(): Contents {
    return { ...this.found, labels: this.labels.filter() };
  }

  looseCalls(): LooseCalls {
    return { opened: JSON.stringify([...this.opened]), closed: JSON.stringify(this.closed) };
  }

  private addAuthority(event: Event): boolean {
    const { found } = this;
    const take = <Data>(
      schema: v.GenericSchema<unknown, Data>,
      list: WithEvent<Data>[] = [],
    ): WithEvent<Data>[] | undefined => {
      const data = fit(schema, event.data);
      if (data) list.push({ ...data, id: event.mac, at: event.at });
      return data ? list : undefined;
    };
    switch (event.kind) {
      case 'sign':
        found.signs = take(SignData, found.signs);
        return found.signs !== undefined;
      case 'revoke':
        found.revokes = take(RevokeData, found.revokes);
        return found.revokes !== undefined;
      case 'rotate':
        found.rotates = take(RotateData, found.rotates);
        return found.rotates !== undefined;
      case 'accept':
        found.accepts = take(AcceptData, found.accepts);
        return found.accepts !== undefined;
      case 'link':
        found.links = take(LinkData, found.links);
        return found.links !== undefined;
      default:
        return true;
    }
  }

  /** Any holder of the HMAC key can append anything, so activity that does not fit its kind is passed over. */
  private addActivity({ kind, data, mac, at }: Event): void {
    const { found } = this;
    const call = data.call_id;
    if (kind === 'intent' && typeof call === 'string') this.opened.add(call);
    else if (kind === 'result' && typeof call === 'string') {
      if (!this.opened.delete(call)) this.closed.push(call);
    } else if (kind === 'write' || kind === SHELVE) {
      const write = fit(WriteData, data);
      if (!write || write.unattributed || write.local) return;
      found.steps ??= [];
      const { path, before, after, flags, joined, stashed, carried } = write;
      const isMarked = flags?.length || joined || stashed || carried;
      found.steps.push(isMarked ? [path, before, after, { flags, joined, stashed, carried }] : [path, before, after]);
    } else if (kind === 'test') {
      const test = fit(TestData, data);
      if (!test) return;
      found.tests ??= [];
      found.tests.push({ ...test, id: mac, at });
    } else if (kind === 'repair') {
      const repair = fit(RepairData, data);
      if (!repair) return;
      found.repairs ??= [];
      found.repairs.push({ ...repair, id: mac, at });
    }
  }
}

/** For each run, the ids of its intents that have no result anywhere. */
export function orphansOf(runs: readonly LooseCalls[]): string[][] {
  const ids = (json: string): string[] => JSON.parse(json);
  const closed = new Set(runs.some(({ opened }) => opened !== '[]') ? runs.flatMap((run) => ids(run.closed)) : []);
  return runs.map((run) => ids(run.opened).filter((call) => !closed.has(call)));
}

export function countOrphans(runs: readonly LooseCalls[]): number {
  return orphansOf(runs).reduce((count, { length }) => count + length, 0);
}
