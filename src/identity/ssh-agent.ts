/** A key that ssh-agent holds (RFC 9987). A message is a length, a type and the type's fields. */
import type { PublicKey } from '../auth/public-key.ts';
import type { Signer } from '../auth/signer.ts';
import { sshStrings } from '../auth/ssh-wire.ts';
import { armorSignature, signedData, verifySignature } from '../auth/sshsig.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { exchange } from './socket.ts';

const REQUEST_IDENTITIES = 11;
const SIGN_REQUEST = 13;
const NO_FLAGS = new Uint8Array(4);
const SIGNATURE_LENGTH = 64;
/** A password manager may ask its owner before it answers. */
const PATIENCE_MS = 120_000;

async function askAgent(env: NodeJS.ProcessEnv, type: number, ...fields: Uint8Array[]): Promise<Buffer> {
  const remedy = 'Start ssh-agent or unlock the password manager, and set SSH_AUTH_SOCK to its socket';
  const path = env.SSH_AUTH_SOCK;
  if (!path) throw new MnemaError('signer', 'the key is in ssh-agent, and SSH_AUTH_SOCK is not set', remedy);
  const request = sshStrings(Buffer.concat([Uint8Array.of(type), ...fields]));
  const whole = (reply: Buffer): Buffer | undefined =>
    reply.length > 4 && reply.length >= 4 + reply.readUInt32BE() ? reply : undefined;
  return exchange({ path }, [request], PATIENCE_MS, whole).catch((error: unknown) => {
    throw new MnemaError('signer', `ssh-agent at ${path} cannot be reached: ${messageOf(error)}`, remedy, error);
  });
}

async function requireInAgent(env: NodeJS.ProcessEnv, key: PublicKey): Promise<void> {
  if ((await askAgent(env, REQUEST_IDENTITIES)).includes(Buffer.from(key.blob))) return;
  throw new MnemaError(
    'signer',
    `ssh-agent does not hold the key ${key.text}`,
    'Add it with ssh-add, or unlock the password manager',
  );
}

export function sshAgentSigner(env: NodeJS.ProcessEnv, key: PublicKey): Signer {
  return {
    key,
    probe: () => requireInAgent(env, key),
    async sign(namespace, message) {
      const reply = await askAgent(env, SIGN_REQUEST, sshStrings(key.blob, signedData(namespace, message)), NO_FLAGS);
      // A signature ends the reply. Whatever else the agent may have said does not verify.
      const signature = armorSignature(key, namespace, reply.subarray(-SIGNATURE_LENGTH));
      if (verifySignature(signature, namespace, message)) return signature;
      await requireInAgent(env, key);
      throw new MnemaError('signer', 'ssh-agent refused to sign', 'Allow the request when it asks, then try again');
    },
  };
}
