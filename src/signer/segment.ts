/** Checks the segment behind a request for an attestation. */
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { checkSettings } from '../approve/signatures.ts';
import { attestationBody, attestationNamespace } from '../auth/attestation.ts';
import { statementLine } from '../auth/statement.ts';
import { plainText, sameBytes, utf8 } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { Count, parseAs } from '../base/json.ts';
import { isSettings } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { Event, HmacKey } from '../chain/event.ts';
import { AcceptData, LinkData, RevokeData } from '../chain/kinds.ts';
import { readSegment, type Segment, type Sort } from '../chain/segment.ts';
import { SignData } from '../chain/sign-data.ts';
import type { SignRequest } from '../identity/signer-protocol.ts';
import { parseVersion } from '../memory/version.ts';
import { type Contents, ContentsReader } from '../verify/contents.ts';
import { ELSEWHERE, EXPORT_AGAIN, Refusal } from './refusal.ts';

export interface CheckedSegment extends Segment {
  contents: Contents;
}

const sign = v.strictObject({ kind: v.literal('sign'), data: v.strictObject(SignData.entries) });

/** All that a question can show. Another kind or member could mean something to a later release, so it is refused. */
const SHOWN = {
  local: sign,
  authority: v.variant('kind', [
    sign,
    v.strictObject({ kind: v.literal('revoke'), data: v.strictObject(RevokeData.entries) }),
    v.strictObject({ kind: v.literal('accept'), data: v.strictObject(AcceptData.entries) }),
    v.strictObject({ kind: v.literal('link'), data: v.strictObject(LinkData.entries) }),
  ]),
};

function isShown({ kind, data }: Event, sort: Sort): boolean {
  return sort === 'activity' || v.is(SHOWN[sort], { kind, data });
}

/** `key` is the fingerprint of the signer's machine key. */
export function checkSegment(request: SignRequest, project: string, key: string, hmacs: HmacKey[]): CheckedSegment {
  if (request.segment.length > LIMITS.segmentBytes)
    throw new Refusal('too-large', `the trail file is larger than ${formatBytes(LIMITS.segmentBytes)}`);
  const reader = new ContentsReader();
  const segment = readSegment(request.segment, hmacs, (event, sort) =>
    isShown(event, sort) && reader.add(event, sort) ? undefined : 'data',
  );
  if ('fault' in segment)
    throw new Refusal('unsignable', `line ${segment.line} of the trail file is faulty (${segment.fault})`);
  if (!segment.macChecked) {
    const remedy = "If the secret was rotated, import the new one as the signer's user";
    throw new Refusal('unsignable', 'the trail file was written with a secret that the signer does not hold', remedy);
  }
  if (segment.key !== key) throw new Refusal('unsignable', "the trail file is not for the signer's key", EXPORT_AGAIN);

  // `to` alone is taken from the caller: it follows from the parents, and every verifier checks it against them.
  const to = parseAs(v.object({ to: Count }), plainText(request.message))?.to ?? 0;
  const attestation = utf8(statementLine(attestationBody(project, to, segment)));
  if (
    to < segment.count ||
    request.namespace !== attestationNamespace(segment.sort) ||
    !sameBytes(attestation, request.message)
  )
    throw new Refusal('unsignable', 'what is to be signed does not describe the trail file that came with it');
  const contents = reader.contents();
  for (const signature of contents.signs ?? []) checkSignature(signature);
  return { ...segment, contents };
}

/** The text that would come into force must be the one that the digest names, and the one that a person is shown. */
function checkSignature({ path, digest, text }: SignData): void {
  const refuse = (problem: string, remedy?: string): never => {
    throw new Refusal('unsignable', `${path}: ${problem}`, remedy);
  };
  if (path !== path.normalize('NFC')) refuse('the path is not in NFC');
  if (!isSettings(path)) {
    if (text !== undefined) refuse('only the policy and the config are signed with their text');
  } else if (text === undefined || sha256(text) !== parseVersion(digest ?? '').digest) {
    refuse('the text is not what the digest names');
  } else {
    try {
      checkSettings(path, text);
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
      refuse(error.message, ELSEWHERE);
    }
  }
}
