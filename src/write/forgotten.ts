/**
 * What `forget` erased stays forgotten when a backup brings it back, because its event lists it. Only
 * this machine's own events count for that, so nobody can hide evidence on another's.
 */
import { openCertificate } from '../auth/certificate.ts';
import { seedSigner } from '../auth/signer.ts';
import { once } from '../base/collections.ts';
import { fit } from '../base/json.ts';
import type { Event, HmacKey } from '../chain/event.ts';
import { readEvent } from '../chain/event.ts';
import { ERASED_DIGITS, ForgetData } from '../chain/forget-data.ts';
import { mayHold } from '../chain/labels.ts';
import { splitLines } from '../chain/lines.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { readSigningKey, signingKeyNames } from '../home/secrets.ts';
import { bytesOf } from '../verify/repeats.ts';
import type { SoundSegment } from '../verify/segment.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { readPayloads } from './capture.ts';
import { keyedDigester } from './redacted-ids.ts';

/** For a digest, the time at which this machine last erased what it names. */
type ErasedAt = (digest: string) => string | undefined;

const erasures = new WeakMap<LoadedTrail, ErasedAt>();

/** How a `forget` event lists a payload or a version. It tells nothing to anyone who lacks the secret. */
export function erasedNamer(founding: HmacKey): (digest: string) => string {
  const digester = keyedDigester(founding, 'erased');
  return (digest) => digester(digest).slice(0, ERASED_DIGITS);
}

/** The payloads of these events that this machine keeps or the trail holds, less those that were forgotten. */
export function keptPayloads<Logged extends Pick<Event, 'at' | 'data'>>(
  { workspace, loaded }: { workspace: Workspace; loaded: LoadedTrail },
  events: readonly Logged[],
): Generator<[event: Logged, payload: unknown]> {
  const wanted = events.filter(({ at, data }) => !isForgottenPayload(loaded, data.payload_digest, data.call_id, at));
  return readPayloads(workspace, wanted);
}

/** Equal payloads that belong to no call share a digest, so one that was logged `at` a later time is kept again. */
export function isForgottenPayload(loaded: LoadedTrail, digest: unknown, call: unknown, at: string): boolean {
  const erased = typeof digest === 'string' ? erasedAt(loaded)(digest) : undefined;
  return erased !== undefined && (typeof call === 'string' || at <= erased);
}

/** A version that has been written or signed again since is kept again. */
export function isForgottenVersion(loaded: LoadedTrail, digest: string): boolean {
  const erased = erasedAt(loaded)(digest);
  if (erased === undefined) return false;
  const later = eventsWith(loaded, digest, ({ contents }) => contents.span[1] > erased);
  return !later.some(({ at, data }) => at > erased && String(data.after ?? data.digest).startsWith(digest));
}

function erasedAt(loaded: LoadedTrail): ErasedAt {
  const known = erasures.get(loaded) ?? readErasures(loaded);
  erasures.set(loaded, known);
  return known;
}

function readErasures(loaded: LoadedTrail): ErasedAt {
  const [founding] = loaded.keys;
  if (!founding) return () => undefined;
  const mayForget = mayHold('kind', 'forget');
  const own = once(() => ownKeys(loaded));
  const isOwn = ({ name, key }: SoundSegment): boolean => loaded.store.copies.has(name) || own().has(key);
  const times = new Map<string, string>();
  for (const { kind, at, data } of eventsWith(
    loaded,
    '"erased":',
    (it) => mayForget(it.contents.labels) && isOwn(it),
  )) {
    const erased = (kind === 'forget' && fit(ForgetData, data)?.erased) || '';
    for (let start = 0; start < erased.length; start += ERASED_DIGITS)
      times.set(erased.slice(start, start + ERASED_DIGITS), at);
  }
  const nameOf = erasedNamer(founding);
  return (digest) => (times.size > 0 ? times.get(nameOf(digest)) : undefined);
}

/** The fingerprints of the keys that this machine signs with, or has signed with. */
function ownKeys({ store }: LoadedTrail): Set<string> {
  const seeds = signingKeyNames(store.home).flatMap((name) => readSigningKey(store.home, name) ?? []);
  const certified = openCertificate(store.secrets.identity()?.certificate ?? '');
  return new Set([...seeds.map(seedSigner), ...(certified ? [certified] : [])].map(({ key }) => key.fingerprint));
}

/** The events whose lines hold a text, in the chosen segments and in the journal. */
function eventsWith(loaded: LoadedTrail, needle: string, chosen: (segment: SoundSegment) => boolean): Event[] {
  const holds = (bytes: Uint8Array): boolean =>
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(needle);
  const sealed = loaded.trail.attested.filter(chosen).flatMap((segment) => bytesOf(loaded.tree, segment) ?? []);
  const pending = Array.from(loaded.folder?.journal() ?? [], ({ bytes }) => bytes);
  return [...sealed, ...pending]
    .filter((run) => holds(run))
    .flatMap((run) => [...splitLines(run)].flatMap((line) => (holds(line) && readEvent(line)) || []));
}
