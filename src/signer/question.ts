/** Puts what a signature would approve into words, from the very events that it would cover. */

import type { Grant } from '../auth/certificate.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import type { SignData } from '../chain/sign-data.ts';
import { flagsOf } from '../memory/flags/flags.ts';
import type { Hunk } from '../memory/line-diff.ts';
import { type DiffLine, hunksOf } from '../memory/line-diff.ts';
import { diffNotes } from '../report/diff-wording.ts';
import { describeFlaggedLine } from '../report/flag-wording.ts';
import { signedSettings } from '../verify/signed.ts';
import { Redactor } from '../write/redact.ts';
import type { CheckedEvidence } from './check-evidence.ts';
import { ELSEWHERE, Refusal } from './refusal.ts';
import type { CheckedSegment } from './segment.ts';
import type { ShownChange } from './shown-change.ts';
import { changeOf } from './shown-change.ts';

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
    question.approves(
      `revoke key ${key.slice(0, 16)} of ${holder}, keeping ${plural(keep.length, 'trail file')} trusted`,
    );
  }
  for (const { code, subjects, reason } of contents.accepts ?? []) {
    question.approves(`accept the loss or damage of ${plural(subjects.length, 'thing')} in the trail`);
    question.show('#', 'These will be no finding, and whatever they signed will stop counting:');
    for (const subject of subjects) question.show('-', subject);
    question.show('#', `the caller's reason: [${code}] ${reason}`);
  }
  for (const { segment, parents } of contents.links ?? []) {
    question.approves(
      `count the cherry-picked trail file ${segment.slice(0, 16)} on a branch that lacks what it followed`,
    );
    for (const parent of parents) question.show('#', `stays on the other branch: ${parent.slice(0, 16)}`);
  }
  const others = (contents.signs?.length ?? 0) - signs.length;
  if (others > 0) question.approves(`sign ${plural(others, 'normal file')}, as the signer would by itself`);
  return question;
}

function showFile(question: Question, change: ShownChange, local: boolean): void {
  const { sign, after, base, flagged } = change;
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
  showHunks(question, hunks);
  showFurtherEffects(question, change);
}

/** What else the signature says, beside the file's content. */
function showFurtherEffects(question: Question, { sign, after, forms, unresolved }: ShownChange): void {
  for (const path of new Set([sign.imports, sign.runs, sign.includes].flatMap((list) => list ?? [])))
    question.show('#', `it loads or runs ${path}, which is then tracked`);
  for (const name of unresolved)
    question.show('#', `it loads or runs ${name}, which the signer cannot tell is tracked`);
  if (sign.attributes?.length) question.show('#', `git converts it at checkout: ${sign.attributes.join(', ')}`);
  for (const { name, version, lines } of forms) {
    const hunks = hunksOf(after, lines);
    question.approves(`and its form ${name === 'stored' ? 'in git' : 'in a checkout'}, which differs: ${sign.path}`);
    for (const note of diffNotes({ before: sign.digest, after: version, hidden: false, hunks }))
      question.show('#', note);
    showHunks(question, hunks);
  }
}

function showHunks(question: Question, hunks: readonly Hunk[]): void {
  for (const { header, lines } of hunks) {
    question.show('#', header);
    for (const line of lines) question.show(line.mark, line.text);
  }
}
