/** Lets a request in only if a holder of the token made it, just now, and for the first time. */
import { timingSafeEqual } from 'node:crypto';
import { LIMITS } from '../base/limits.ts';
import { ProjectSecrets } from '../home/secrets.ts';
import { parseAuthorization, type RequestClaim, requestMac } from '../identity/signer-protocol.ts';
import type { Nonces } from './nonces.ts';
import { RateLimit } from './rate-limit.ts';
import { EXPORT_AGAIN, Refusal } from './refusal.ts';
import { requestToken } from './token.ts';

export interface AdmittedCaller extends RequestClaim {
  token: string;
}

export function tooFast(): Refusal {
  return new Refusal('too-fast', 'it gets more requests than it takes', 'Try again in a moment');
}

export class Authenticator {
  private readonly home: string;
  private readonly secret: Uint8Array;
  private readonly nonces: Nonces;
  /** Only fresh, authentic requests draw on it, so nobody without the token can use it up. */
  private readonly rateLimit = new RateLimit(LIMITS.signerRequestsPerSecond);

  constructor(home: string, secret: Uint8Array, nonces: Nonces) {
    this.home = home;
    this.secret = secret;
    this.nonces = nonces;
  }

  /** The caller still has to show a body with the digest that it claims. */
  admit(route: string, authorization: string): AdmittedCaller {
    const caller = this.authenticate(route, authorization);
    if (Math.abs(Date.now() - caller.time) > LIMITS.signerClockSeconds * 1000) {
      const problem = `the request's time is more than ${LIMITS.signerClockSeconds} seconds from the signer's`;
      throw new Refusal('expired', problem, 'Set both clocks right, and try again');
    }
    if (this.nonces.has(caller.nonce)) throw new Refusal('replayed', 'this request was made before', 'Make a new one');
    if (!this.rateLimit.take()) throw tooFast();
    this.nonces.add(caller.nonce);
    return caller;
  }

  private authenticate(route: string, authorization: string): AdmittedCaller {
    const claim = parseAuthorization(authorization);
    const hmac = claim && new ProjectSecrets(this.home, claim.project).identity()?.hmac;
    if (claim && hmac) {
      const token = requestToken(this.secret, claim.project, hmac);
      if (timingSafeEqual(Buffer.from(requestMac(token, route, claim)), Buffer.from(claim.mac)))
        return { ...claim, token };
    }
    throw new Refusal('unauthenticated', "the request's token is wrong, or is from before a rotation", EXPORT_AGAIN);
  }
}
