/**
 * An event is one line of JSON that ends `,"prev":"<64 hex>","mac":"<64 hex>"}`. `mac` is the
 * HMAC-SHA-256 of the line's bytes before `,"mac"`, and `prev` is the previous line's `mac`.
 */
import { hex } from '@scure/base';
import { hmacWith, random, sha256 } from '#crypto';
import { exactText, utf8 } from '../base/bytes.ts';
import { isRecord, parseJson } from '../base/json.ts';
import { RECORD_VERSION } from '../base/layout.ts';

export interface Event {
  v: number;
  seq: number;
  /** The writer's clock. Nothing is ordered by it. */
  at: string;
  kind: string;
  /** Whom the writer declared. An event's authority is that of the key that attested it. */
  actor: string;
  agent?: string;
  session?: string;
  data: Record<string, unknown>;
  prev: string;
  mac: string;
}

/** An event before it has a place in a chain. */
export type Draft = Pick<Event, 'at' | 'kind' | 'actor' | 'agent' | 'session' | 'data'>;

/** The end of a chain: what the next line continues from. */
export type Tip = Pick<Event, 'seq' | 'mac'>;

export interface HmacKey {
  fingerprint: string;
  bytes: Uint8Array;
  mac(data: Uint8Array | string): string;
}

/** The length of `,"mac":"<64 hex>"}`. */
export const MAC_SUFFIX = 74;

export function hmacKey(bytes: Uint8Array): HmacKey {
  return { fingerprint: sha256(`mnema hmac key ${hex.encode(bytes)}`), bytes, mac: hmacWith(bytes) };
}

/** A chain starts from random bytes, so no two writers ever seal the same segment. */
export function newChain(firstSeq: number): Tip {
  return { seq: firstSeq - 1, mac: hex.encode(random(32)) };
}

/** The members of a line that do not depend on its place in the chain. */
export function encodeDraft({ at, kind, actor, agent, session, data }: Draft): string {
  return JSON.stringify({ at, kind, actor, agent, session, data }).slice(1, -1);
}

/** The line, with its line feed, that continues a chain with an encoded draft. */
export function chainLine(tip: Tip, draft: string, key: HmacKey): Tip & { line: string } {
  const seq = tip.seq + 1;
  const signed = `{"v":${RECORD_VERSION},"seq":${seq},${draft},"prev":"${tip.mac}"`;
  const mac = key.mac(signed);
  return { seq, mac, line: `${signed},"mac":"${mac}"}\n` };
}

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const IS_HEX = new Uint8Array(256);
for (const digit of '0123456789abcdef') IS_HEX[digit.charCodeAt(0)] = 1;
const DIGITS = 64;
/** How every line ends, with the digits of `prev` and of `mac` between these. */
const BEFORE_PREV = utf8(',"prev":"');
const BEFORE_MAC = utf8('","mac":"');
const AFTER_MAC = utf8('"}');

/** A table is five times as fast as a pattern, whose branches cannot be predicted. */
function hasEnding(line: Uint8Array): boolean {
  const mac = line.length - AFTER_MAC.length - DIGITS;
  const prev = mac - BEFORE_MAC.length - DIGITS;
  if (prev < BEFORE_PREV.length) return false;
  let hex = 1;
  for (let index = 0; index < DIGITS; index++)
    hex &= (IS_HEX[line[prev + index] ?? 0] ?? 0) & (IS_HEX[line[mac + index] ?? 0] ?? 0);
  return (
    hex === 1 &&
    comesBefore(BEFORE_PREV, line, prev) &&
    comesBefore(BEFORE_MAC, line, mac) &&
    comesBefore(AFTER_MAC, line, line.length)
  );
}

function comesBefore(part: Uint8Array, line: Uint8Array, end: number): boolean {
  for (let index = 0; index < part.length; index++) if (line[end - part.length + index] !== part[index]) return false;
  return true;
}

/** The event on a line, if it has an event's shape. Its `mac` and its links are not checked here. */
export function readEvent(line: Uint8Array): Event | undefined {
  const value = hasEnding(line) && parseJson(exactText(line) ?? '');
  return isRecord(value) && isEvent(value) ? value : undefined;
}

/** Written out instead of as a schema, because it runs for every line of a trail. */
function isEvent(value: Record<string, unknown>): value is Record<string, unknown> & Event {
  return (
    Number.isSafeInteger(value.v) &&
    Number.isSafeInteger(value.seq) &&
    typeof value.at === 'string' &&
    TIME.test(value.at) &&
    typeof value.kind === 'string' &&
    typeof value.actor === 'string' &&
    (value.agent === undefined || typeof value.agent === 'string') &&
    (value.session === undefined || typeof value.session === 'string') &&
    isRecord(value.data) &&
    typeof value.prev === 'string' &&
    typeof value.mac === 'string'
  );
}

export function hasValidMac(line: Uint8Array, event: Event, key: HmacKey): boolean {
  return key.mac(new Uint8Array(line.buffer, line.byteOffset, line.length - MAC_SUFFIX)) === event.mac;
}

/** The short name by which people refer to an event. */
export function eventId(event: Pick<Event, 'mac'>): string {
  return event.mac.slice(0, 12);
}
