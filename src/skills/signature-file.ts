/**
 * `skill.oms.sig`, in the OpenSSF Model Signing format 1.0: a Sigstore bundle whose DSSE envelope holds an in-toto
 * statement that lists each file's SHA-256. Section numbers are those of spec/v1.0.md in ossf/model-signing-spec.
 */
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { exactText, plainText } from '../base/bytes.ts';
import { fit, Hex32, parseAs, parseJson } from '../base/json.ts';
import { SIGNATURE_FILE, SKILL_LIMITS } from './constants.ts';

/** Every signer leaves these out, at the top of the folder (section 6.2). */
export const ALWAYS_IGNORED: readonly string[] = ['.git', '.gitattributes', '.github', '.gitignore'];

const MEDIA_TYPE = 'application/vnd.dev.sigstore.bundle.v0.3+json';
const KNOWN_MEDIA_TYPES = /^application\/vnd\.dev\.sigstore\.bundle(\.v0\.3\+json|\+json;version=0\.[123])$/;
const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
const PREDICATE_TYPE = 'https://model_signing/signature/v1.0';

/** What the publisher signed. */
export interface Manifest {
  /** Each file's SHA-256, by its path in the skill's folder. */
  digests: Map<string, string>;
  ignored: string[];
  followsLinks: boolean;
}

export interface SignatureFile {
  manifest: Manifest;
  /** The bytes that the signatures are of. */
  signed: Buffer;
  signatures: Buffer[];
  /** DER, the signer's first. Empty if a bare key signed. */
  certificates: Buffer[];
  /** Names a bare key. Nobody signed it. */
  keyHint?: string;
  /** Its certificate is a short-lived one of Sigstore's, which only a transparency log can vouch for. */
  keyless: boolean;
}

/** `bad` is a signature that no verifier would take. `unknown` is one that mnema cannot judge. */
export interface SignatureProblem {
  state: 'bad' | 'unknown';
  problem: string;
}

/** DSSE allows both alphabets. */
const Base64 = v.pipe(
  v.string(),
  v.regex(/^[\w+/-]+={0,2}$/),
  v.transform((text) => Buffer.from(text, 'base64')),
);
const RawCertificate = v.object({ rawBytes: Base64 });

const SigstoreBundle = v.object({
  mediaType: v.string(),
  verificationMaterial: v.object({
    publicKey: v.nullish(v.object({ hint: v.nullish(v.string()) })),
    certificate: v.nullish(RawCertificate),
    x509CertificateChain: v.nullish(
      v.object({ certificates: v.pipe(v.array(RawCertificate), v.nonEmpty(), v.maxLength(SKILL_LIMITS.certificates)) }),
    ),
  }),
  dsseEnvelope: v.object({
    payloadType: v.literal(PAYLOAD_TYPE),
    payload: Base64,
    signatures: v.pipe(v.array(v.object({ sig: Base64 })), v.nonEmpty(), v.maxLength(SKILL_LIMITS.signatures)),
  }),
});

const StatementKind = v.object({
  _type: v.literal(STATEMENT_TYPE),
  predicateType: v.string(),
  predicate: v.object({ serialization: v.optional(v.object({ method: v.string(), hash_type: v.string() })) }),
});

const FileStatement = v.object({
  subject: v.strictTuple([v.object({ digest: v.object({ sha256: Hex32 }) })]),
  predicate: v.object({
    serialization: v.object({
      allow_symlinks: v.boolean(),
      ignore_paths: v.optional(v.pipe(v.array(v.string()), v.maxLength(SKILL_LIMITS.ignoredPaths)), []),
    }),
    resources: v.pipe(
      v.array(v.object({ name: v.string(), algorithm: v.literal('sha256'), digest: Hex32 })),
      v.nonEmpty(),
    ),
  }),
});

const bad = (problem: string): SignatureProblem => ({ state: 'bad', problem });
const unknown = (problem: string): SignatureProblem => ({ state: 'unknown', problem });

/** Reads the file's form. It does not check the signature. */
export function parseSignatureFile(bytes: Uint8Array): SignatureFile | SignatureProblem {
  const bundle = parseAs(SigstoreBundle, plainText(bytes));
  if (!bundle) return bad(`${SIGNATURE_FILE} is damaged, or is not a Sigstore bundle`);
  if (!KNOWN_MEDIA_TYPES.test(bundle.mediaType)) return unknown(`${SIGNATURE_FILE} is of an unknown version`);
  const { publicKey, certificate, x509CertificateChain: chain } = bundle.verificationMaterial;
  if ([publicKey, certificate, chain].filter(Boolean).length !== 1)
    return bad(`${SIGNATURE_FILE} does not name exactly one signer`);
  const { payload, signatures } = bundle.dsseEnvelope;
  const manifest = parseManifest(parseJson(exactText(payload) ?? ''));
  if ('problem' in manifest) return manifest;
  return {
    manifest,
    signed: signedBytes(payload),
    signatures: signatures.map(({ sig }) => sig),
    certificates: (certificate ? [certificate] : (chain?.certificates ?? [])).map(({ rawBytes }) => rawBytes),
    keyHint: publicKey?.hint ?? undefined,
    keyless: !!certificate,
  };
}

function parseManifest(json: unknown): Manifest | SignatureProblem {
  const kind = fit(StatementKind, json);
  if (!kind) return bad('what was signed is not an in-toto statement');
  if (kind.predicateType !== PREDICATE_TYPE) return unknown('what was signed is not a file list of version 1.0');
  const { method = 'files', hash_type: hash = 'sha256' } = kind.predicate.serialization ?? {};
  if (method !== 'files' || hash !== 'sha256') return unknown('its files are not listed whole, by their SHA-256');
  const statement = fit(FileStatement, json);
  if (!statement) return bad('its list of files is damaged');

  const { resources, serialization } = statement.predicate;
  const outside = resources.find(({ name }) => !isInside(name));
  if (outside) return bad(`it lists a name that is no path inside the folder: ${outside.name.slice(0, 200)}`);
  const digests = new Map(resources.map(({ name, digest }) => [name, digest]));
  if (digests.size < resources.length) return bad('it lists a file twice');
  if (rootDigest(digests) !== statement.subject[0].digest.sha256) return bad('its list of files contradicts itself');
  // Some signers record where their signature file went, outside the folder. Such an entry hides nothing.
  const ignored = [...ALWAYS_IGNORED, ...serialization.ignore_paths.filter(isInside)];
  return { digests, ignored, followsLinks: serialization.allow_symlinks };
}

/** Section 6.1.2. */
function isInside(name: string): boolean {
  return !name.includes('\0') && name.split('/').every((part) => !/^\.{0,2}$/.test(part));
}

/** Section 6.5.1. */
function rootDigest(digests: ReadonlyMap<string, string>): string {
  return sha256(Buffer.from([...digests.values()].join(''), 'hex'));
}

/** DSSE's pre-authentication encoding. */
function signedBytes(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);
}

/** The file's text. `signer` is a chain of certificates, or the hint that names a bare key. */
export function formatSignatureFile(
  name: string,
  manifest: Manifest,
  signer: readonly Buffer[] | string,
  sign: (bytes: Buffer) => Buffer,
): string {
  // The order of UTF-8 bytes is that of code points, which section 5.2.1 asks for.
  const files = [...manifest.digests].sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const statement = {
    _type: STATEMENT_TYPE,
    subject: [{ name, digest: { sha256: rootDigest(new Map(files)) } }],
    predicateType: PREDICATE_TYPE,
    predicate: {
      serialization: {
        method: 'files',
        hash_type: 'sha256',
        allow_symlinks: manifest.followsLinks,
        ignore_paths: manifest.ignored,
      },
      resources: files.map(([path, digest]) => ({ name: path, algorithm: 'sha256', digest })),
    },
  };
  const payload = Buffer.from(JSON.stringify(statement, null, 2));
  const material =
    typeof signer === 'string'
      ? { publicKey: { hint: signer } }
      : { x509CertificateChain: { certificates: signer.map((der) => ({ rawBytes: der.toString('base64') })) } };
  const dsseEnvelope = {
    payload: payload.toString('base64'),
    payloadType: PAYLOAD_TYPE,
    signatures: [{ sig: sign(signedBytes(payload)).toString('base64'), keyid: '' }],
  };
  const verificationMaterial = { ...material, tlogEntries: [] };
  return `${JSON.stringify({ mediaType: MEDIA_TYPE, verificationMaterial, dsseEnvelope })}\n`;
}
