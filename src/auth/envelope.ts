/** The secret as one line for a person to carry: Bech32m, so it has a checksum and no case or markup. */
import { bech32m } from '@scure/base';
import * as v from 'valibot';
import { plainText, utf8 } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { Hex32, parseAs } from '../base/json.ts';
import { RECORD_VERSION } from '../base/layout.ts';

const PREFIX = 'mnema-secret-';
const ASK_AGAIN = 'Ask a member to run `mnema project secret export` again, and copy the whole line';

const common = {
  v: v.literal(RECORD_VERSION),
  project: Hex32,
  /** Every HMAC key of the project, oldest first, so that old events can be checked. */
  hmac: v.pipe(v.array(Hex32), v.minLength(1)),
};

/** How to reach an isolated signer. It holds no private key. */
export const SignerLink = v.object({
  address: v.string(),
  token: Hex32,
  /** Where the signer keeps its private keys, so that `doctor` can see that they are out of reach. */
  keyFiles: v.array(v.string()),
});
export type SignerLink = v.InferOutput<typeof SignerLink>;

const MemberEnvelope = v.object({ ...common, role: v.literal('member'), projectKey: Hex32 });

const Envelope = v.variant('role', [
  MemberEnvelope,
  v.object({ ...common, role: v.literal('agent'), key: Hex32, certificate: v.string() }),
  v.object({ ...common, role: v.literal('signer'), signer: SignerLink, certificate: v.string() }),
]);
export type Envelope = v.InferOutput<typeof Envelope>;

/** A member's secrets of several projects, for a machine that may have no clone of them yet. */
const Collection = v.object({
  v: common.v,
  role: v.literal('collection'),
  projects: v.pipe(
    v.array(
      v.object({
        ...MemberEnvelope.entries,
        /** The text of `project.pub` and of each rotation in force, against which the secret is checked. */
        founding: v.string(),
        rotations: v.array(v.string()),
      }),
    ),
    v.minLength(1),
  ),
});
export type Collection = v.InferOutput<typeof Collection>;

export function encodeEnvelope(envelope: Envelope | Collection): string {
  return bech32m.encode(PREFIX, bech32m.toWords(utf8(JSON.stringify(envelope))), false).toUpperCase();
}

/** Errors never quote the text: even a damaged envelope is secret. */
export function decodeEnvelope(text: string): Envelope | Collection {
  const line = text.replace(/[\s\u200b"'`]/g, '').toLowerCase();
  if (!line.startsWith(`${PREFIX}1`)) {
    const problem =
      line === ''
        ? 'the exported secret is empty'
        : 'this is not a secret that mnema exported: one starts with MNEMA-SECRET-1';
    throw new MnemaError('bad-input', problem, ASK_AGAIN);
  }
  const decoded = bech32m.decodeUnsafe(line, false);
  const bytes = decoded && bech32m.fromWordsUnsafe(decoded.words);
  if (!bytes) {
    throw new MnemaError(
      'bad-input',
      'the exported secret is cut off or damaged: its checksum does not match',
      ASK_AGAIN,
    );
  }
  const envelope = parseAs(v.union([Envelope, Collection]), plainText(bytes));
  if (!envelope)
    throw new MnemaError(
      'bad-input',
      'the exported secret is of a format that this release does not know',
      'Upgrade mnema',
    );
  return envelope;
}
