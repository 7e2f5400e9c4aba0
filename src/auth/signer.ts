import { ed25519PublicKey, ed25519Sign } from '#crypto';
import { type PublicKey, publicKey } from './public-key.ts';
import { armorSignature, signedData } from './sshsig.ts';

/** A key that can sign, wherever its private half is kept. */
export interface Signer {
  key: PublicKey;
  /** Returns an armored SSHSIG signature. */
  sign(namespace: string, message: Uint8Array): Promise<string>;
}

export function seedSigner(seed: Uint8Array): Signer {
  const key = publicKey(ed25519PublicKey(seed));
  return {
    key,
    sign: async (namespace, message) =>
      armorSignature(key, namespace, ed25519Sign(seed, signedData(namespace, message))),
  };
}
