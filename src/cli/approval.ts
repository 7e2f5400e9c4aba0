/** Asks the person at the signer's terminal. Only what is typed after a question is on the screen answers it. */
import { randomInt } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunks } from '../base/collections.ts';
import { visible } from '../base/visible.ts';
import type { Person } from '../signer/approval-queue.ts';
import type { Question, QuestionLine } from '../signer/question.ts';
import { out } from './terminal.ts';

const SETTLE_MS = 500;
const STYLES = { '+': 'green', '-': 'red', '#': 'cyan', ' ': 'dim' } as const;

export function personAtTerminal(): Person | undefined {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return undefined;
  // A caller can withdraw a harmless question and ask another while the person reads. A yes to the first must not fit.
  let unanswered = false;
  return async (question, signal) => {
    const code = unanswered ? String(randomInt(1000, 10_000)) : undefined;
    printQuestion(question);
    const answer = await askFor(code, signal);
    unanswered = answer === undefined;
    if (unanswered) out.line();
    out.say(answer ? 'good' : 'bad', unanswered ? 'withdrawn, and not signed' : answer ? 'approved' : 'refused');
    return answer === true;
  };
}

/** Every row starts with its mark, so no text of the caller's can pass for the signer's by wrapping. */
function rows({ mark, text }: QuestionLine): string {
  const safe = visible(text).replaceAll('\t', '→   ');
  const room = Math.max((process.stdout.columns || 80) - 2, 20);
  // Beyond ASCII a character may take two columns.
  const parts = [...chunks([...safe], /^[ -~]*$/.test(safe) ? room : room >> 1)].map((part) => part.join(''));
  const painted = (parts.length > 0 ? parts : ['']).map((part, row) =>
    out.paint(STYLES[mark], `${mark}${row === 0 ? ' ' : '…'}${part}`),
  );
  return `${painted.join('\n')}\n`;
}

function printQuestion({ project, details, summary }: Question): void {
  out.write(`\n${details.map(rows).join('')}\n`);
  out.say('warn', `project ${project.slice(0, 16)} asks you to:`);
  out.write(summary.map((text) => rows({ mark: '#', text })).join(''));
}

/** Undefined if there was no answer. */
async function askFor(code: string | undefined, signal: AbortSignal): Promise<boolean | undefined> {
  await discardTypeAhead();
  if (code) out.say('warn', 'the question before this one was withdrawn: be sure that you have read this one');
  const prompt = code ? `Approve? Type ${code} for yes: ` : 'Approve? [y/N] ';
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt, historySize: 0, signal });
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  lines.prompt();
  try {
    for await (const line of lines) {
      const typed = line.trim().toLowerCase();
      if (code ? typed === code : /^y(es)?$/.test(typed)) return true;
      if (/^(no?)?$/.test(typed)) return false;
      lines.prompt();
    }
    return undefined;
  } finally {
    lines.close();
  }
}

/** Raw mode hands over a line that was begun and not ended, too. */
async function discardTypeAhead(): Promise<void> {
  const { stdin } = process;
  let typed = true;
  const note = (): void => {
    typed = true;
  };
  stdin.setRawMode(true).on('data', note).resume();
  while (typed) {
    typed = false;
    await sleep(SETTLE_MS);
    // A timer can be due before the input that waited with it is read.
    await new Promise(setImmediate);
  }
  stdin.off('data', note);
}
