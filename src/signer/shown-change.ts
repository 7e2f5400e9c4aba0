/** Works out, from bytes that the signer has hashed itself, all that one signature would approve. */
import { utf8 } from '../base/bytes.ts';
import type { SignData } from '../chain/sign-data.ts';
import { type FlaggedLine, flagLines } from '../memory/flags/flags.ts';
import type { Signature } from '../memory/history.ts';
import { type Lines, linesOf } from '../memory/line-diff.ts';
import { readReferences } from '../memory/loaded/references.ts';
import { isSubmoduleVersion, parseVersion } from '../memory/version.ts';
import { describeNoLines } from '../report/diff-wording.ts';
import type { Redactor } from '../write/redact.ts';
import type { CheckedEvidence } from './check-evidence.ts';
import { ELSEWHERE, Refusal } from './refusal.ts';

/** The members of a signature that name further versions, which then read as verified too. */
const FORMS = ['stored', 'checkout'] as const;

export interface ShownChange {
  sign: SignData;
  after: Lines;
  /** Set if it can be compared with what a member signed. */
  base?: { signature: Signature; lines: Lines };
  flagged: FlaggedLine[];
  forms: { name: (typeof FORMS)[number]; version: string; lines: Lines }[];
  /** What it loads or runs by a name that only the caller's machine can resolve. */
  unresolved: string[];
}

export function changeOf(sign: SignData, local: boolean, evidence: CheckedEvidence, redactor: Redactor): ShownChange {
  const { path } = sign;
  const contentAt = (version: string | null, text?: string): Uint8Array | undefined => {
    const { digest } = parseVersion(version ?? '');
    return text === undefined ? (digest ? evidence.content(path, digest) : new Uint8Array()) : utf8(text);
  };
  const shown = (version: string | null, text?: string): { bytes: Uint8Array; lines: Lines } => {
    if (isSubmoduleVersion(version))
      throw new Refusal('declined', `${path} is a submodule, so it cannot be shown`, ELSEWHERE);
    const bytes = contentAt(version, text);
    if (!bytes)
      throw new Refusal('unsignable', `${path}: the content that was sent is not what the digest names`, 'Try again');
    const lines = linesOf(path, bytes);
    if (typeof lines !== 'string') return { bytes, lines };
    throw new Refusal('declined', `${path} ${describeNoLines(lines)}, so it cannot be shown`, ELSEWHERE);
  };

  const { bytes, lines: after } = shown(sign.digest, sign.text);
  const forms = FORMS.flatMap((name) => {
    const version = sign[name];
    if (version === null) throw new Refusal('unsignable', `${path}: its ${name} form is no version`);
    return version === undefined ? [] : [{ name, version, lines: shown(version).lines }];
  });
  const signature = local ? undefined : approvedBase(sign, evidence);
  const earlier = signature && contentAt(signature.digest, signature.text);
  const lines = earlier && linesOf(path, earlier);
  const base = signature && typeof lines === 'object' ? { signature, lines } : undefined;
  const flagged = flagLines(
    path,
    bytes,
    () => (earlier ? [earlier] : []),
    (text) => redactor.ownSecretsIn(text),
  );
  return { sign, after, base, flagged, forms, unresolved: checkReferences(sign, bytes) };
}

/**
 * Verifiers take a signature's word for what the file imports and runs, so a list that left something out
 * would leave that untracked. Returns the names that the signer cannot check.
 */
function checkReferences(sign: SignData, bytes: Uint8Array): string[] {
  const { path, imports, runs } = sign;
  if (!imports && !runs) return [];
  const read = readReferences({ path, imports: imports !== undefined }, bytes, {});
  const wanted = { imports: read.imports, runs: runs && read.runs, includes: runs && read.includes };
  for (const kind of ['imports', 'runs', 'includes'] as const) {
    const listed = new Set(sign[kind]);
    const missing = wanted[kind]?.find((it) => !listed.has(it));
    if (missing !== undefined)
      throw new Refusal('unsignable', `${path} refers to ${missing}, and its signature leaves that out`, ELSEWHERE);
  }
  return read.unfollowed.flatMap(({ target, why }) => (why === 'outside' ? target : []));
}

/**
 * A diff hides what it takes as given, so its base must be what a member approved. A signature makes
 * a file verified only by replacing the live one, so that is the base if all that it replaces is proven.
 */
function approvedBase({ path, replaces }: SignData, { ledger }: CheckedEvidence): Signature | undefined {
  const replaced = replaces.map((id) => ledger.history(path, 'normal').signatures.find((it) => it.id === id));
  if (replaced.includes(undefined)) return undefined;
  const approved = replaced.filter((it) => it?.role === 'member');
  return new Set(approved.map((it) => it?.digest)).size === 1 ? approved.at(-1) : undefined;
}
