/** The caller's side of the isolated signer. It speaks HTTP over `node:net`, since `node:http` alone adds 8 ms to a seal. */
import { hex } from '@scure/base';
import { random, sha256 } from '#crypto';
import { CERTIFICATE_NAMESPACE } from '../auth/certificate.ts';
import type { SignerLink } from '../auth/envelope.ts';
import type { PublicKey } from '../auth/public-key.ts';
import type { Signer } from '../auth/signer.ts';
import { verifySignature } from '../auth/sshsig.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Workspace } from '../workspace/workspace.ts';
import {
  authorization,
  encodeRequest,
  evidenceChallenge,
  parseAddress,
  Reply,
  SIGN,
  type SignRequest,
  STATUS,
} from './signer-protocol.ts';
import { exchange } from './socket.ts';

const PATIENCE_MS = 20_000;
const BACK_OFF_MS = 250;
const NOTHING = new Uint8Array();

export function isolatedSigner(workspace: Workspace, store: ProjectStore, link: SignerLink, key: PublicKey): Signer {
  const send = (request: SignRequest, patienceMs: number): Promise<Reply> =>
    call(link, store.project, SIGN, encodeRequest(request), patienceMs);
  const awaitPerson = (request: SignRequest): Promise<Reply> => {
    workspace.options.onWaiting?.(`waiting for the signer at ${link.address}, which may ask at its terminal`);
    return send(request, LIMITS.signerAnswerSeconds * 1000 + PATIENCE_MS);
  };
  return {
    key,
    probe: () => call(link, store.project, STATUS, NOTHING, PATIENCE_MS),
    async sign(namespace, message, grounds) {
      const request = { namespace, message, segment: grounds?.segment ?? NOTHING, evidence: new Map() };
      let reply = await (namespace === CERTIFICATE_NAMESPACE ? awaitPerson(request) : send(request, PATIENCE_MS));
      if ('challenge' in reply && grounds) {
        const evidence = await grounds.evidence();
        // Others seal while a person thinks. Their segments and this one become two heads, as after a merge.
        reply = await store.withoutSealLock(() => awaitPerson({ ...request, evidence }));
      }
      const signature = 'signature' in reply ? reply.signature : '';
      if (verifySignature(signature, namespace, message)?.fingerprint === key.fingerprint) return signature;
      throw new MnemaError(
        'signer',
        `the signer at ${link.address} did not sign with the key that the exported secret names`,
        "As the signer's user, export it again: mnema project secret export --signer <address>",
      );
    },
  };
}

/** A refusal is thrown. One for going too fast is waited out. */
async function call(
  link: SignerLink,
  project: string,
  route: string,
  body: Uint8Array,
  patienceMs: number,
): Promise<Reply> {
  if (body.length > LIMITS.signerRequestBytes) {
    const problem = `the request to the signer would be larger than ${formatBytes(LIMITS.signerRequestBytes)}`;
    throw new MnemaError('limit', problem, "Name fewer files, or sign them on a member's machine");
  }
  const digest = sha256(body);
  for (let waited = 0; ; waited += BACK_OFF_MS) {
    const claim = { project, time: Date.now(), nonce: hex.encode(random(16)), digest };
    const head = `${route} HTTP/1.0\r\nAuthorization: ${authorization(link.token, route, claim)}\r\nContent-Length: ${body.length}\r\n\r\n`;
    const reply = await transmit(link, [head, body], patienceMs);
    if ('challenge' in reply && reply.challenge !== evidenceChallenge(link.token, claim.nonce)) {
      throw new MnemaError('signer', `what listens at ${link.address} is not the signer`, 'Find out what it is');
    }
    if (!('refused' in reply)) return reply;
    if (reply.refused !== 'too-fast' || waited >= PATIENCE_MS) {
      const code = reply.refused === 'declined' ? 'declined' : 'signer';
      throw new MnemaError(code, `the signer refused: ${reply.message}`, reply.remedy);
    }
    await new Promise((resolve) => setTimeout(resolve, BACK_OFF_MS));
  }
}

function transmit({ address }: SignerLink, request: (Uint8Array | string)[], patienceMs: number): Promise<Reply> {
  // An answer to HTTP/1.0 is never chunked, and its body is one JSON object.
  const read = (response: Buffer): Reply | undefined => parseAs(Reply, response.toString().split('\r\n\r\n')[1] ?? '');
  return exchange(parseAddress(address), request, patienceMs, read).catch((error: unknown) => {
    throw new MnemaError(
      'signer',
      `the signer at ${address} cannot be reached: ${messageOf(error)}`,
      'Start it as its own user (mnema signer serve), then run this again. Events stay pending until then',
      error,
    );
  });
}
