/**
 * What the isolated signer and its callers agree on. A request is HTTP with the header
 * `Authorization: Mnema <project> <time> <nonce> <SHA-256 of the body> <mac>`. The MAC covers the
 * body through its digest, so the signer knows who is calling before it reads any of it.
 */
import { isAbsolute, resolve } from 'node:path';
import { hex } from '@scure/base';
import * as v from 'valibot';
import { hmacWith } from '#crypto';
import { readSshStrings, sshStrings } from '../auth/ssh-wire.ts';
import { exactText } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';

export const SIGN = 'POST /sign';
export const STATUS = 'GET /status';
export const LOOPBACK = '127.0.0.1';
/** The shortest `sun_path` among the systems that Node runs on, less its NUL. Node cuts a longer path silently. */
const LONGEST_SOCKET_PATH = 103;

export type Endpoint = { path: string } | { host: string; port: number };

/** A socket's path, or a port of the loopback interface. With `from`, a path that cannot be a host and port may be relative. */
export function parseAddress(address: string, from?: string): Endpoint {
  const port = /^(?:(?:http:\/\/)?(?:127\.0\.0\.1|localhost):)?(\d{1,5})\/?$/i.exec(address)?.[1];
  if (port !== undefined && Number(port) <= 0xffff) return { host: LOOPBACK, port: Number(port) };
  const given = address.replace(/^unix:(\/\/)?/, '');
  const path = from !== undefined && /^[^:]+$/.test(given) ? resolve(from, given) : given;
  if (!isAbsolute(path)) {
    throw new MnemaError(
      'usage',
      `${address} is not the address of a signer, which listens on this machine only`,
      `Give the path of its socket, or ${LOOPBACK}:<port>`,
    );
  }
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return { path };
  throw new MnemaError('limit', `a socket's path has at most ${LONGEST_SOCKET_PATH} bytes`, 'Choose a shorter one');
}

export function formatAddress(endpoint: Endpoint): string {
  return 'path' in endpoint ? endpoint.path : `${endpoint.host}:${endpoint.port}`;
}

export interface RequestClaim {
  project: string;
  /** The caller's clock, in milliseconds since 1970. */
  time: number;
  nonce: string;
  digest: string;
}

function claimText({ project, time, nonce, digest }: RequestClaim): string {
  return `${project} ${time} ${nonce} ${digest}`;
}

/** `route` is the method and the path. */
export function requestMac(token: string, route: string, claim: RequestClaim): string {
  return hmacWith(hex.decode(token))(`mnema request\n${route}\n${claimText(claim)}`);
}

export function authorization(token: string, route: string, claim: RequestClaim): string {
  return `Mnema ${claimText(claim)} ${requestMac(token, route, claim)}`;
}

export function parseAuthorization(header: string): (RequestClaim & { mac: string }) | undefined {
  const [, project, time, nonce, digest, mac] =
    /^Mnema ([0-9a-f]{64}) ([1-9]\d{0,14}) ([0-9a-f]{32}) ([0-9a-f]{64}) ([0-9a-f]{64})$/.exec(header) ?? [];
  return project && nonce && digest && mac ? { project, time: Number(time), nonce, digest, mac } : undefined;
}

/** Evidence holds the content of files, so only whoever knows the token can ask for it. */
export function evidenceChallenge(token: string, nonce: string): string {
  return hmacWith(hex.decode(token))(`mnema send evidence\n${nonce}`);
}

export interface SignRequest {
  namespace: string;
  message: Uint8Array;
  /** Empty, unless the message is an attestation. */
  segment: Uint8Array;
  /** Trail files by path, and versions of tracked files by digest. Empty at first: the signer asks if it needs any. */
  evidence: ReadonlyMap<string, Uint8Array>;
}

/** SSH strings: the namespace, the message, the segment, then a name and its bytes for each piece of evidence. */
export function encodeRequest({ namespace, message, segment, evidence }: SignRequest): Uint8Array {
  return sshStrings(namespace, message, segment, ...[...evidence].flat());
}

export function decodeRequest(body: Uint8Array): SignRequest | undefined {
  const [name, message, segment, ...rest] = readSshStrings(body, 3 + 2 * LIMITS.signerEvidenceFiles) ?? [];
  const namespace = name && exactText(name);
  if (!namespace || !message || !segment) return undefined;
  const evidence = new Map<string, Uint8Array>();
  for (let index = 0; index < rest.length; index += 2) {
    const [key, bytes] = rest.slice(index, index + 2);
    const text = key && exactText(key);
    if (!text || !bytes || evidence.has(text)) return undefined;
    evidence.set(text, bytes);
  }
  return { namespace, message, segment, evidence };
}

/** Why a request can be refused, with the HTTP status of each. */
export const REFUSALS = {
  malformed: 400,
  unauthenticated: 401,
  expired: 401,
  replayed: 401,
  /** The signer cannot check what it is, so it never signs it. */
  unsignable: 403,
  /** The request needs a person's approval, and nobody gave it. */
  declined: 403,
  'too-large': 413,
  'too-fast': 429,
  failed: 500,
} as const;

export const Reply = v.union([
  v.object({ signature: v.string() }),
  v.object({ challenge: v.string() }),
  v.object({ ready: v.literal(true) }),
  v.object({ refused: v.string(), message: v.string(), remedy: v.string() }),
]);
export type Reply = v.InferOutput<typeof Reply>;
