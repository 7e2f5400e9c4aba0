/**
 * Which actors, sessions and so on a segment may hold, as a Bloom filter, so that a query reads only
 * the segments that can answer it. A false "may" costs a read; there is no false "no".
 */
import type { Event } from './event.ts';
import { type Caller, candidatesOf } from './write-details.ts';

/** `file` is the path of a `write` or a `sign`, and `sessionStart` the first characters of a session's id. */
export type Label = 'actor' | 'agent' | 'session' | 'sessionStart' | 'kind' | 'tenant' | 'file';

export const SESSION_START = 4;

const PROBES = 7;
const BITS_PER_VALUE = 12;
/** The filter is text, six bits to a character, from `?` on: it is read without being decoded. */
const BITS_PER_CHARACTER = 6;
const ZERO = 0x3f;
const LONGEST = 8192;

export interface Labels {
  add(event: Event): void;
  filter(): string;
}

/** Reads nothing, and gives the filter that may hold every value. */
export const ANY_LABEL: Labels = { add() {}, filter: () => String.fromCharCode(ZERO + 2 ** BITS_PER_CHARACTER - 1) };

export class LabelReader implements Labels {
  private readonly values: Record<Label, Set<unknown>> = {
    actor: new Set(),
    agent: new Set(),
    session: new Set(),
    sessionStart: new Set(),
    kind: new Set(),
    tenant: new Set(),
    file: new Set(),
  };

  add(event: Event): void {
    const { kind, data } = event;
    this.values.kind.add(kind);
    if (kind === 'write' || kind === 'sign') this.values.file.add(data.path);
    this.addCaller(event, data.tenant);
    if (data.others !== undefined) for (const other of candidatesOf(event) ?? []) this.addCaller(other, other.tenant);
  }

  private addCaller({ actor, agent, session }: Caller, tenant: unknown): void {
    const { values } = this;
    values.actor.add(actor);
    if (agent !== undefined) values.agent.add(agent);
    if (session !== undefined) values.session.add(session);
    if (tenant !== undefined) values.tenant.add(tenant);
  }

  filter(): string {
    for (const session of this.values.session) this.values.sessionStart.add(String(session).slice(0, SESSION_START));
    const count = Object.values(this.values).reduce((sum, { size }) => sum + size, 0);
    const cells = new Uint8Array(Math.min(LONGEST, 8 + (count * BITS_PER_VALUE) / BITS_PER_CHARACTER));
    for (const [label, values] of Object.entries(this.values)) {
      for (const value of values) {
        if (typeof value !== 'string') continue;
        for (const probe of probes(label, value)) {
          const cell = cellOf(probe, cells.length);
          cells[cell] = (cells[cell] ?? 0) | bitOf(probe);
        }
      }
    }
    return String.fromCharCode(...cells.map((cell) => ZERO + cell));
  }
}

/** The test of whether a segment, by its filter, may hold this value. */
export function mayHold(label: Label, value: string): (filter: string) => boolean {
  const sought = probes(label, value);
  return (filter) => sought.every((probe) => (filter.charCodeAt(cellOf(probe, filter.length)) - ZERO) & bitOf(probe));
}

function cellOf(probe: number, cells: number): number {
  return Math.floor(probe / BITS_PER_CHARACTER) % cells;
}

function bitOf(probe: number): number {
  return 1 << (probe % BITS_PER_CHARACTER);
}

/** FNV-1a of the value, stirred once more for each probe. */
function probes(label: string, value: string): number[] {
  const text = `${label}:${value}`;
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  const found: number[] = [];
  while (found.length < PROBES) {
    hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + 1;
    found.push(hash >>> 4);
  }
  return found;
}
