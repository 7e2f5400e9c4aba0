/** While `verify` is set, `portable.ts` leaves Ed25519 signatures to it. Only `web-crypto.ts` sets it. */
export const ed25519Delegate: {
  verify?: (publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array) => boolean;
} = {};
