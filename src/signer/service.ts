/** One request from start to end: admit it, read it, judge it, ask if need be, record the decision, and answer. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { sha256 } from '#crypto';
import { MnemaError, messageOf } from '../base/errors.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { signingWith } from '../identity/credentials.ts';
import { decodeRequest, evidenceChallenge, REFUSALS, type Reply, SIGN, STATUS } from '../identity/signer-protocol.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ApprovalQueue } from './approval-queue.ts';
import { type AdmittedCaller, type Authenticator, tooFast } from './authenticate.ts';
import { judge, type Served } from './judge.ts';
import type { OwnTrail, SignerEntry } from './own-trail.ts';
import { ELSEWHERE, EXPORT_AGAIN, Refusal } from './refusal.ts';

/** The bodies that are in memory at once. */
const MOST_BYTES_HELD = 2 * LIMITS.signerRequestBytes;

export interface Parts {
  workspace: Workspace;
  authenticator: Authenticator;
  trail: OwnTrail;
  /** Undefined if there is nobody to ask. */
  approvals?: ApprovalQueue;
}

export class Service {
  private readonly parts: Parts;
  private readonly byIdentity = new Map<string, Served>();
  private bytesHeld = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** `handle` never rejects. A request whose decision cannot be recorded is refused. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const entry: SignerEntry = { route: `${request.method} ${request.url}` };
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    let reply: Reply;
    try {
      reply = await this.receive(request, entry, gone.signal);
    } catch (error) {
      const remedy = error instanceof MnemaError ? error.remedy : "Look at the signer's home and its disk";
      const refusal = error instanceof Refusal ? error : new Refusal('failed', messageOf(error), remedy);
      await this.parts.trail.refused(entry, refusal).catch(() => {});
      // A caller that is cut off while it writes never reads why.
      if (refusal.reason !== 'too-large') await finished(request.resume()).catch(() => {});
      response.statusCode = REFUSALS[refusal.reason];
      reply = { refused: refusal.reason, message: refusal.message, remedy: refusal.remedy };
    }
    response.setHeader('Content-Type', 'application/json').setHeader('Connection', 'close').end(JSON.stringify(reply));
  }

  private async receive(request: IncomingMessage, entry: SignerEntry, gone: AbortSignal): Promise<Reply> {
    const { headers } = request;
    const length = Number(headers['content-length'] ?? 0);
    if (length > LIMITS.signerRequestBytes)
      throw new Refusal('too-large', `the request is larger than ${formatBytes(LIMITS.signerRequestBytes)}`);
    const caller = this.parts.authenticator.admit(entry.route, headers.authorization ?? '');
    Object.assign(entry, { project: caller.project, nonce: caller.nonce });
    if (headers['transfer-encoding']) throw new Refusal('malformed', 'a request must state its length');
    if (this.bytesHeld + length > MOST_BYTES_HELD) throw tooFast();
    this.bytesHeld += length;
    try {
      const body = await readBody(request, length);
      if (sha256(body) !== caller.digest)
        throw new Refusal('unauthenticated', 'the body is not the one that the MAC covers', 'Try again');
      if (entry.route === SIGN) return await this.sign(body, caller, entry, gone);
      if (entry.route !== STATUS) throw new Refusal('malformed', `it takes only ${SIGN} and ${STATUS}`);
      await this.parts.trail.decided(entry, 'answered');
      return { ready: true };
    } finally {
      this.bytesHeld -= length;
    }
  }

  private async sign(body: Uint8Array, caller: AdmittedCaller, entry: SignerEntry, gone: AbortSignal): Promise<Reply> {
    const { trail, approvals } = this.parts;
    const request = decodeRequest(body);
    if (!request) throw new Refusal('malformed', 'the body is not a request to sign');
    entry.namespace = request.namespace;
    const ruling = judge(request, await this.served(caller.project), entry);
    if (ruling === 'wants-evidence') {
      await trail.decided(entry, ruling);
      return { challenge: evidenceChallenge(caller.token, caller.nonce) };
    }
    if (ruling.question) {
      if (!approvals) throw nobodyToAsk();
      const question = ruling.question();
      await trail.decided(entry, 'asked');
      await approvals.approve(question, gone);
    }
    const signature = await ruling.signer.sign(request.namespace, request.message);
    await trail.decided(entry, ruling.question ? 'approved' : 'signed');
    ruling.onApproved?.();
    return { signature };
  }

  /** The home is read for each request, so an import or a rotation there needs no restart. */
  private async served(project: string): Promise<Served> {
    const { workspace } = this.parts;
    const store = workspace.storeOf(project);
    const identity = store.secrets.identity();
    if (!identity || 'signer' in identity.key) throw new Refusal('failed', 'its home holds no key', EXPORT_AGAIN);
    const name = JSON.stringify(identity);
    const served = this.byIdentity.get(name) ?? {
      store,
      ...(await signingWith(workspace, store, identity.certificate, identity.key)),
    };
    this.byIdentity.set(name, served);
    return served;
  }
}

/** Into one buffer of the stated length, so that a large request is in memory once. */
async function readBody(request: IncomingMessage, length: number): Promise<Buffer> {
  const body = Buffer.alloc(length);
  let filled = 0;
  for await (const part of request) filled += part.copy(body, filled);
  return body;
}

function nobodyToAsk(): Refusal {
  return new Refusal(
    'declined',
    "this takes a person's approval, and it has no terminal to ask at",
    `${ELSEWHERE}, or start the signer at a terminal and try again`,
  );
}
