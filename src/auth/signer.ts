import { ed25519PublicKey, ed25519Sign } from '#crypto';
import { type PublicKey, publicKey } from './public-key.ts';
import { armorSignature, signedData } from './sshsig.ts';

/** What an attestation speaks of, for a signer that takes nobody's word for a root. */
export interface Grounds {
  segment: Uint8Array;
  /** The files that it takes to show the segment to a person. */
  evidence(): Promise<ReadonlyMap<string, Uint8Array>>;
}

/** A key that can sign, wherever its private half is kept: in a file, in ssh-agent or with the isolated signer. */
export interface Signer {
  key: PublicKey;
  /** Returns an armored SSHSIG signature. */
  sign(namespace: string, message: Uint8Array, grounds?: Grounds): Promise<string>;
  /** For a key that another process holds: throws if that one could not sign now. */
  probe?(): Promise<unknown>;
}

export function seedSigner(seed: Uint8Array): Signer {
  const key = publicKey(ed25519PublicKey(seed));
  return {
    key,
    sign: async (namespace, message) =>
      armorSignature(key, namespace, ed25519Sign(seed, signedData(namespace, message))),
  };
}
