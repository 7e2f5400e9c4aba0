/** Time-stamp requests and replies (RFC 3161, section 2.4). */
import * as asn1js from 'asn1js';
import * as pkijs from 'pkijs';
import { sameBytes } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { CertificatePaths } from './certificate-paths.ts';
import { SignatureFault, subjectOf } from './certificates.ts';
import { checkSigner, childrenOf, strongHash } from './token-signature.ts';

const MOST_CERTIFICATES = 16;
const GRANTED: readonly pkijs.PKIStatus[] = [pkijs.PKIStatus.granted, pkijs.PKIStatus.grantedWithMods];
const CONTEXT_SPECIFIC = 3;
const SEQUENCE = 0x30;
const HASH_LENGTHS: Readonly<Record<string, number>> = { 'SHA-256': 32, 'SHA-384': 48, 'SHA-512': 64 };

export interface Expected {
  digest: Uint8Array;
  /** Known only to whoever made the request. */
  nonce?: bigint;
}

export interface Token {
  at: string;
  hash: string;
  serial: string;
  policy: string;
  /** The subject of the signer's certificate. */
  authority: string;
}

export function timestampRequest({ digest, nonce }: Required<Expected>): Uint8Array {
  const messageImprint = new pkijs.MessageImprint({
    hashAlgorithm: new pkijs.AlgorithmIdentifier({ algorithmId: pkijs.id_sha256, algorithmParams: new asn1js.Null() }),
    hashedMessage: new asn1js.OctetString({ valueHex: new Uint8Array(digest) }),
  });
  const fields = { version: 1, messageImprint, nonce: asn1js.Integer.fromBigInt(nonce), certReq: true };
  return new Uint8Array(new pkijs.TimeStampReq(fields).toSchema().toBER());
}

/** A reply as it is, and a bare token inside the reply that `openssl ts -verify` expects. */
export function asReply(bytes: Uint8Array): Uint8Array {
  if (!isBare(decode(bytes))) return bytes;
  const status = new pkijs.PKIStatusInfo({ status: pkijs.PKIStatus.granted }).toSchema();
  // Written as plain bytes under a SEQUENCE's tag, so that the token is not encoded anew.
  const valueHex = new Uint8Array([...new Uint8Array(status.toBER()), ...bytes]);
  const reply = new Uint8Array(new asn1js.OctetString({ valueHex }).toBER());
  return reply.fill(SEQUENCE, 0, 1);
}

export class TokenChecker {
  /** Made within a check, so that a root that cannot be read fails its tokens and nothing else. */
  private readonly paths: () => CertificatePaths;

  /** `ca` holds the roots, and `chain` certificates that tokens may leave out. Both are PEM. */
  constructor(ca: string, chain?: string) {
    this.paths = once(() => new CertificatePaths(ca, chain));
  }

  /** Takes a reply or a bare token. Whatever in its bytes cannot be read is a problem, like what does not verify. */
  async check(bytes: Uint8Array, expected: Expected): Promise<Token | { problem: string }> {
    try {
      return await this.verify(bytes, expected);
    } catch (error) {
      const problem = messageOf(error);
      return {
        problem:
          error instanceof SignatureFault || error instanceof MnemaError
            ? problem
            : `it is not a well-formed time stamp (${problem})`,
      };
    }
  }

  private async verify(bytes: Uint8Array, expected: Expected): Promise<Token> {
    const { signedData, certificates } = openToken(grantedToken(decode(bytes)));
    const { eContentType, eContent } = signedData.encapContentInfo;
    const [signerInfo, second] = signedData.signerInfos;
    if (eContentType !== pkijs.id_eContentType_TSTInfo || !eContent) throw new SignatureFault('it holds no time stamp');
    if (!signerInfo || second) throw new SignatureFault('it does not have exactly one signer');

    const content = new Uint8Array(eContent.getValue());
    const paths = this.paths();
    const candidates = [...certificates.map((der) => paths.certificate(der)), ...paths.configured];
    const signer = await checkSigner(signerInfo, content, candidates);
    const info = new pkijs.TSTInfo({ schema: decode(content) });
    const hash = checkInfo(info, expected);
    await paths.check(signer, candidates, info.genTime);
    return {
      at: info.genTime.toISOString(),
      hash,
      serial: info.serialNumber.toBigInt().toString(16),
      policy: info.policy,
      authority: subjectOf(signer),
    };
  }
}

function decode(bytes: Uint8Array): asn1js.AsnType {
  const { offset, result } = asn1js.fromBER(bytes, { parseEmbedded: false });
  if (offset !== bytes.length) throw new Error(result.error || 'bytes follow its end');
  return result;
}

function isBare(block: asn1js.AsnType): boolean {
  return childrenOf(block)[0] instanceof asn1js.ObjectIdentifier;
}

function grantedToken(block: asn1js.AsnType): unknown {
  if (isBare(block)) return block;
  const [statusInfo, token] = childrenOf(block);
  if (!statusInfo) throw new Error('it has no status');
  const { status, statusStrings = [] } = new pkijs.PKIStatusInfo({ schema: statusInfo });
  if (GRANTED.includes(status)) return token;
  const said = statusStrings.map((text) => `: ${text.getValue().slice(0, 200)}`).join('');
  throw new SignatureFault(`its status is ${pkijs.PKIStatus[status] ?? status}, not granted${said}`);
}

/** The certificates come out as bytes before pkijs reads the rest: parsing them is most of the cost of a token. */
function openToken(token: unknown): { signedData: pkijs.SignedData; certificates: Uint8Array[] } {
  const [type, wrapper] = childrenOf(token);
  if (!(type instanceof asn1js.ObjectIdentifier) || type.getValue() !== pkijs.id_ContentType_SignedData) {
    throw new SignatureFault('it holds no signed token');
  }
  const fields = childrenOf(childrenOf(wrapper)[0]);
  const set = fields.find(({ idBlock }) => idBlock.tagClass === CONTEXT_SPECIFIC && idBlock.tagNumber === 0);
  const certificates = childrenOf(set).filter((choice) => choice instanceof asn1js.Sequence);
  if (certificates.length > MOST_CERTIFICATES)
    throw new SignatureFault(`it has over ${MOST_CERTIFICATES} certificates`);
  const schema = new asn1js.Sequence({ value: fields.filter((field) => field !== set) });
  return {
    signedData: new pkijs.SignedData({ schema }),
    certificates: certificates.map(({ valueBeforeDecodeView }) => valueBeforeDecodeView),
  };
}

/** Gives the name of the imprint's hash. */
function checkInfo({ version, messageImprint, nonce, extensions = [] }: pkijs.TSTInfo, expected: Expected): string {
  if (version !== 1 || extensions.some(({ critical }) => critical)) {
    throw new SignatureFault('its version or one of its critical extensions is not known');
  }
  const hash = strongHash(messageImprint.hashAlgorithm.algorithmId, 'its imprint');
  const imprint = messageImprint.hashedMessage.valueBlock.valueHexView;
  if (imprint.length !== HASH_LENGTHS[hash] || !sameBytes(imprint, expected.digest)) {
    throw new SignatureFault('its imprint is the digest of something else');
  }
  // One number has several spellings in BER.
  if (expected.nonce !== undefined && nonce?.toBigInt() !== expected.nonce) {
    throw new SignatureFault('its nonce is not the one that was sent');
  }
  return hash;
}
