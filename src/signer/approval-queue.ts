/** Questions wait their turn here. Requests that need no person never pass through. */
import { LIMITS } from '../base/limits.ts';
import type { Question } from './question.ts';
import { ELSEWHERE, Refusal } from './refusal.ts';

/** Whoever is at the signer's terminal. Once `signal` aborts, the answer is no. */
export type Person = (question: Question, signal: AbortSignal) => Promise<boolean>;

export class ApprovalQueue {
  private readonly person: Person;
  private turn: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(person: Person) {
    this.person = person;
  }

  /** Resolves only for a yes that was given while the caller was still there. */
  async approve(question: Question, callerGone: AbortSignal): Promise<void> {
    if (this.waiting >= LIMITS.signerQuestions)
      throw new Refusal('declined', `${this.waiting} questions are waiting already`, 'Answer them, then try again');
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, LIMITS.signerAnswerSeconds * 1000);
    callerGone.addEventListener('abort', end);
    const answer = this.turn.then(
      () => !callerGone.aborted && !over.signal.aborted && this.person(question, over.signal),
    );
    this.turn = answer.catch(() => {});
    this.waiting++;
    const yes = await answer.finally(() => {
      this.waiting--;
      clearTimeout(timer);
    });
    if (callerGone.aborted) throw new Refusal('declined', 'the caller went away before there was an answer');
    if (yes) return;
    throw over.signal.aborted
      ? new Refusal('declined', 'nobody answered at its terminal in time', `${ELSEWHERE}, or try again`)
      : new Refusal('declined', 'the person at its terminal said no', 'Ask them why');
  }
}
