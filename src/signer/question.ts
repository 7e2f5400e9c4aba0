/** Puts what a signature would approve into words, from the very events that it would cover. */

import type { Grant } from '../auth/certificate.ts';
import { utf8 } from '../base/bytes.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { flagLines, flagsOf } from '../memory/flags/flags.ts';
import type { Signature } from '../memory/history.ts';
import { type DiffLine, hunksOf, type Lines, linesOf } from '../memory/line-diff.ts';
import { parseVersion } from '../memory/version.ts';
import { describeNoLines, diffNotes } from '../report/diff-wording.ts';
import { describeFlaggedLine } from '../report/flag-wording.ts';
import { signedSettings } from '../verify/signed.ts';
import { Redactor } from '../write/redact.ts';
import type { CheckedEvidence } from './check-evidence.ts';
import { ELSEWHERE, Refusal } from './refusal.ts';
import type { CheckedSegment } from './segment.ts';

const NOT_COMPARED =
  'the signer cannot show the change: it has no one text that a member signed before. All of it is shown, and lines may have been taken out';

/** `#` marks the signer's own words. Every `text` may hold the caller's, and is not yet safe to show. */
export interface QuestionLine {
  mark: DiffLine['mark'] | '#';
  text: string;
}

export class Question {
  readonly project: string;
  readonly details: QuestionLine[] = [];
  /** One line for each thing that a yes approves. It is shown last, so no detail can push it off the screen. */
  readonly summary: string[] = [];
  private characters = 0;

  constructor(project: string) {
    this.project = project;
  }

  /** Nothing is ever left out: what is too long to read is refused. */
  show(mark: QuestionLine['mark'], text: string): void {
    this.characters += text.length;
    const { signerQuestionLines: lines, signerQuestionBytes: bytes } = LIMITS;
    if (this.details.push({ mark, text }) <= lines && this.characters <= bytes) return;
    const problem = `a person would have to read more than ${plural(lines, 'line')} or ${formatBytes(bytes)}`;
    throw new Refusal('declined', problem, `${ELSEWHERE}, or name fewer files`);
  }

  approves(what: string): void {
    this.show('#', what);
    this.summary.push(what);
  }
}

export function certificateQuestion({ project, key, actor }: Grant): Question {
  const question = new Question(project);
  question.approves(`certify a new agent's key, ${key.fingerprint.slice(0, 16)}, for: ${actor}`);
  question.show('#', 'Its holder can log events and sign normal files without this signer, until it is revoked.');
  return question;
}

/** `signs` are the segment's signatures that the signer would not make by itself. */
export function segmentQuestion(
  project: string,
  { sort, contents }: CheckedSegment,
  signs: readonly SignData[],
  evidence: CheckedEvidence,
): Question {
  const question = new Question(project);
  const redactor = new Redactor(signedSettings(evidence.ledger).config.redact);
  const changes = signs.map((sign) => changeOf(sign, sort === 'local', evidence, redactor));
  for (const { sign, flagged } of changes)
    for (const line of flagged) question.show('#', `flagged in ${sign.path}, ${describeFlaggedLine(line)}`);
  for (const change of changes) showFile(question, change, sort === 'local');
  for (const message of new Set(signs.flatMap((sign) => sign.message ?? [])))
    question.show('#', `the caller's message: ${message}`);
  for (const { key, keep } of contents.revokes ?? []) {
    const holders = evidence.keyring.certificatesOf(key).map(({ actor, role }) => `${actor} (${role})`);
    const holder = holders.join(', ') || 'an unknown holder';
    question.approves(`revoke key ${key.slice(0, 16)} of ${holder}, keeping ${plural(keep.length, 'segment')} trusted`);
  }
  for (const { code, subjects, reason } of contents.accepts ?? []) {
    question.approves(`accept the loss or damage of ${plural(subjects.length, 'thing')} in the trail`);
    question.show('#', 'These will be no finding, and whatever they signed will stop counting:');
    for (const subject of subjects) question.show('-', subject);
    question.show('#', `the caller's reason: [${code}] ${reason}`);
  }
  for (const { segment, parents } of contents.links ?? []) {
    question.approves(
      `count the cherry-picked segment ${segment.slice(0, 16)} on a branch that lacks what it followed`,
    );
    for (const parent of parents) question.show('#', `stays on the other branch: ${parent.slice(0, 16)}`);
  }
  const others = (contents.signs?.length ?? 0) - signs.length;
  if (others > 0) question.approves(`sign ${plural(others, 'normal file')}, as the signer would by itself`);
  return question;
}

/** A file as a signature would approve it. `base` is set if it can be compared with what a member signed. */
interface ShownChange {
  sign: SignData;
  after: Lines;
  base?: { signature: Signature; lines: Lines };
  flagged: FlaggedLine[];
}

function changeOf(sign: SignData, local: boolean, evidence: CheckedEvidence, redactor: Redactor): ShownChange {
  const { path } = sign;
  const bytesOf = ({ digest: version, text }: SignData): Uint8Array | undefined => {
    const { digest } = parseVersion(version ?? '');
    return text === undefined ? (digest ? evidence.content(path, digest) : new Uint8Array()) : utf8(text);
  };
  const bytes = bytesOf(sign);
  if (!bytes)
    throw new Refusal('unsignable', `${path}: the content that was sent is not what the digest names`, 'Try again');
  const after = linesOf(path, bytes);
  if (typeof after === 'string')
    throw new Refusal('declined', `${path} ${describeNoLines(after)}, so it cannot be shown`, ELSEWHERE);

  const signature = local ? undefined : approvedBase(sign, evidence);
  const earlier = signature && bytesOf(signature);
  const lines = earlier && linesOf(path, earlier);
  const base = signature && typeof lines === 'object' ? { signature, lines } : undefined;
  const flagged = flagLines(
    path,
    bytes,
    () => (earlier ? [earlier] : []),
    (text) => redactor.ownSecretsIn(text),
  );
  return { sign, after, base, flagged };
}

function showFile(question: Question, { sign, after, base, flagged }: ShownChange, local: boolean): void {
  const { path, digest: version, replaces } = sign;
  const hunks = hunksOf(base?.lines ?? [], after);
  const count = (mark: string): number => hunks.flatMap(({ lines }) => lines).filter((it) => it.mark === mark).length;
  // Against no earlier text every line reads as added, and nothing shows what was taken out.
  const isUncompared = !base && replaces.length > 0;
  const counted = isUncompared ? `all ${plural(after.length, 'line')}, not compared` : `+${count('+')} -${count('-')}`;
  const remarks = [
    version === null ? 'as deleted' : counted,
    ...(local ? ['for one folder only'] : []),
    ...(flagged.length > 0 ? [`flagged [${flagsOf(flagged).join(', ')}]`] : []),
  ];
  question.approves(`sign, ${remarks.join(', ')}: ${path}`);
  if (base) question.show('#', `compared with what ${base.signature.signer} signed at ${base.signature.at}`);
  else question.show('#', isUncompared ? NOT_COMPARED : 'all of it is shown');
  for (const note of diffNotes({ before: base?.signature.digest ?? null, after: version, hidden: false, hunks }))
    question.show('#', note);
  for (const { header, lines } of hunks) {
    question.show('#', header);
    for (const line of lines) question.show(line.mark, line.text);
  }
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
