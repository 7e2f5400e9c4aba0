import type { REFUSALS } from '../identity/signer-protocol.ts';

/** The signer's no. It is recorded, and the caller is told why. */
export class Refusal extends Error {
  readonly reason: keyof typeof REFUSALS;
  readonly remedy: string;

  constructor(reason: Refusal['reason'], message: string, remedy = 'Use the same release of mnema on both sides') {
    super(message);
    this.reason = reason;
    this.remedy = remedy;
  }
}

export const ELSEWHERE = "Run the same command on a member's machine";
export const EXPORT_AGAIN =
  "As the signer's user, export the secret again: mnema project secret export --signer <address>";
