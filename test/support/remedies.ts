/** Reads a remedy off the screen, and does what it says. */
import { expect } from 'vitest';
import { snapshot } from './steps.ts';
import { atTerminal } from './terminal.ts';
import { terminal } from './tmux.ts';

/** The words of the format page. Names of commands, options and findings may have them. */
export const JARGON =
  /(?<![-\w/.])(segments?|witness(es)?|(un)?pin(s|ned)?|(un)?attest\w*|(un)?seal\w*|envelopes?)\b(?![-/])/i;

/** The message that ends in this tag, as in `[removed 3f2a…]` or `[suspect: new]`, and the lines of its remedy. */
export function problemIn(output, tag) {
  const pattern = new RegExp(
    String.raw`^. (.*) \[(?:${tag} \w{12}|(?:\w+: )?${tag})\]\n((?: {2}(?!project \w{64}).*\n)+)`,
    'm',
  );
  expect(output).toMatch(pattern);
  const [, message, remedy] = pattern.exec(output);
  return { message, lines: remedy.split('\n').flatMap((line) => line.trim() || []) };
}

/** The command that ends a line of a remedy. */
export function commandIn(line) {
  return /: +((?:mnema|git) .*)/.exec(line)?.[1];
}

/** What a person types when a command asks. Other commands are run with no terminal. */
const QUESTIONS = [
  [/ audit accept /, [[/Why do you accept/, 'We looked at it']]],
  [/ undo /, [[/\[y\/N\]/, 'y']]],
];

/** Signs the one file that `approve` shows, if it shows one. */
async function approveInTerminal(shell, command) {
  const { shows, press } = terminal(shell, command);
  if (!/exit \d/.test(await shows(/q quit|exit \d/))) {
    await press('s', /Sign 1 file/);
    await press('Enter', /exit \d/);
  }
  const output = await shows(/exit \d/);
  return { status: Number(/exit (\d)/.exec(output)[1]), output };
}

export async function runAsPrinted(shell, command) {
  if (command.endsWith(' approve')) return approveInTerminal(shell, command);
  const answers = QUESTIONS.find(([asks]) => asks.test(command))?.[1];
  if (!answers) return shell.run(command);
  const { status, screen } = await atTerminal(shell, command, answers);
  return { status, output: screen };
}

/**
 * Takes each way out that a remedy gives, every one from the same start, and expects `check` to pass after it.
 * `byHand` pairs the words that leave a step to a person with that step, which may return the id that is asked for.
 * `unless` matches a way whose condition does not hold here.
 */
export async function followEveryWay({ shell, member, folders }, tag, { check, byHand = [], unless }) {
  const { output } = shell.run(check);
  const { message, lines } = problemIn(output, tag);
  expect([message, ...lines].join('\n')).not.toMatch(JARGON);
  const isLook = (line) => /^See (it|why|what)/.test(line);
  for (const line of lines.filter(isLook)) {
    const seen = shell.run(commandIn(line));
    expect(seen.stdout, `${line}\n${seen.output}`).not.toMatch(/^$|no tracked file differs/);
    expect(seen.status, `${line}\n${seen.output}`).not.toBe(4);
  }
  const ways = lines.filter((line) => !isLook(line) && !unless?.test(line));
  expect(ways).not.toEqual([]);
  const reset = ways.length > 1 && snapshot(...new Set([...folders, shell.person.home]));
  for (const [index, line] of ways.entries()) {
    if (index > 0) reset();
    const step = byHand.find(([words]) => words.test(line))?.[1];
    expect(step ?? commandIn(line), `nothing to do for: ${line}`).toBeDefined();
    const id = await step?.(shell);
    const command = commandIn(line)?.replace('<id>', id);
    const ran = command && (await runAsPrinted(line.includes('ask a member to run') ? member : shell, command));
    expect(ran?.status ?? 0, `${line}\n${ran?.output}`).toBe(0);
    expect(ran?.output ?? '').not.toMatch(JARGON);
    const after = shell.run(check);
    expect(after.status, `after ${line}\n${ran?.output}\n${after.output}`).toBe(0);
  }
}
