/** Lets the synchronous verifier use the browser's own Ed25519, which is twenty times as fast and only asynchronous. */
import { bytesToHex } from '@noble/hashes/utils.js';
import { ed25519Delegate } from './delegate.ts';
import { ed25519Verify } from './portable.ts';

type Signed = [publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array];

/**
 * Gives what `run` gives, which must change nothing. It is run on the assumption that its signatures are
 * valid, and those are then checked. If one is not, the result is thrown away and it is run again, with
 * the answers. So no result is returned that rests on an assumption which was not confirmed.
 */
export async function withWebCrypto<Result>(run: () => Result): Promise<Result> {
  const answers = new Map<string, boolean>();
  const keys = new Map<string, Promise<CryptoKey>>();
  for (;;) {
    const assumed = new Map<string, Signed>();
    const result = delegating(run, (...signed) => {
      const id = signed.map((bytes) => bytesToHex(bytes)).join();
      if (!answers.has(id)) assumed.set(id, [signed[0].slice(), signed[1].slice(), signed[2].slice()]);
      return answers.get(id) ?? true;
    });
    // Browsers refuse a few odd signatures that Node takes, and an old one has no Ed25519. So a no is checked again.
    const check = async ([id, signed]: [string, Signed]): Promise<unknown> =>
      answers.set(id, (await browserTakes(signed, keys).catch(() => false)) || ed25519Verify(...signed));
    await Promise.all([...assumed].map(check));
    if ([...assumed.keys()].every((id) => answers.get(id))) return result;
  }
}

function delegating<Result>(run: () => Result, verify: (...signed: Signed) => boolean): Result {
  ed25519Delegate.verify = verify;
  try {
    return run();
  } finally {
    ed25519Delegate.verify = undefined;
  }
}

async function browserTakes(
  [publicKey, message, signature]: Signed,
  keys: Map<string, Promise<CryptoKey>>,
): Promise<boolean> {
  const id = bytesToHex(publicKey);
  const key = keys.get(id) ?? crypto.subtle.importKey('raw', publicKey.slice(), 'Ed25519', false, ['verify']);
  keys.set(id, key);
  return crypto.subtle.verify('Ed25519', await key, signature.slice(), message.slice());
}
