/** How everything that the command says looks. */
import { styleText } from 'node:util';
import { visible } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import type { Tone } from '../report/summary.ts';

type Style = 'green' | 'red' | 'yellow' | 'magenta' | 'cyan' | 'dim' | 'bold';

/** Each tone has its own mark, so that none depends on colour. */
const TONES: Record<Tone, [mark: string, style: Style]> = {
  good: ['✓', 'green'],
  bad: ['✗', 'red'],
  warn: ['!', 'yellow'],
  unsure: ['?', 'magenta'],
  note: ['·', 'dim'],
};

let reachTrail = (text: string): string => text;

/** Sets how the commands in remedies and hints are rewritten, so that they reach the trail that a command has opened. */
export function setReachTrail(rewrite: (text: string) => string): void {
  reachTrail = rewrite;
}

export class Terminal {
  private readonly stream: () => NodeJS.WriteStream;

  constructor(stream: () => NodeJS.WriteStream) {
    this.stream = stream;
  }

  get isTerminal(): boolean {
    return this.stream().isTTY === true && process.env.TERM !== 'dumb';
  }

  /** `text` must be safe to show already. */
  paint(style: Style, text: string): string {
    return this.isTerminal && !process.env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text;
  }

  /** Writes exactly this. Anything that someone else wrote must have passed through `visible`. */
  write(text: string): boolean {
    clearProgress();
    return this.stream().write(text);
  }

  /** As `write`, and waits until the reader has taken it. It is false if the reader has gone. */
  send(text: string | Uint8Array): Promise<boolean> {
    clearProgress();
    return new Promise((resolve) => this.stream().write(text, (error) => resolve(!error)));
  }

  line(text = ''): void {
    this.write(`${visible(text)}\n`);
  }

  /** A line that gives a command, which is made to reach the trail. */
  hint(text: string): void {
    this.line(reachTrail(text));
  }

  say(tone: Tone, text: string): void {
    this.write(this.marked(tone, text));
  }

  /** As `say`, for a text that gives a command. */
  advise(tone: Tone, text: string): void {
    this.say(tone, reachTrail(text));
  }

  marked(tone: Tone, text: string): string {
    return `${this.mark(tone)} ${visible(text)}\n`;
  }

  mark(tone: Tone): string {
    const [mark, style] = TONES[tone];
    return this.paint(style, mark);
  }

  /** A line of a diff. `text` must be safe to show already. */
  change(mark: ' ' | '+' | '-', text: string): string {
    return mark === ' ' ? ` ${text}` : this.paint(mark === '+' ? 'green' : 'red', mark + text);
  }

  /** What is wrong, then what to do about it. */
  problem(tone: Tone, { message, remedy }: Words): void {
    const steps = remedy
      ? reachTrail(remedy)
          .split('\n')
          .map((line) => `  ${visible(line)}\n`)
      : [];
    this.write(this.marked(tone, message) + steps.join(''));
  }

  table(rows: readonly (readonly string[])[], toneOf?: (row: number) => Tone): void {
    const cells = rows.map((row) => row.map(visible));
    const widths = (cells[0] ?? []).map((_, column) =>
      cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
    );
    const lines = cells.map((row) =>
      row
        .map((cell, column) => (column === row.length - 1 ? cell : cell.padEnd(widths[column] ?? 0)))
        .join('  ')
        .trimEnd(),
    );
    this.write(lines.map((line, row) => (toneOf ? this.marked(toneOf(row), line) : `${line}\n`)).join(''));
  }

  json(value: unknown): void {
    this.write(`${safeJson(value, 2)}\n`);
  }
}

/** JSON in which what a terminal would act on, or hide, is escaped. It parses to the same value. */
export function safeJson(value: unknown, indent?: number): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const shown = (char: string): string => (visible(char) === char ? char : char.replace(/./gs, escapeUnit));
  return JSON.stringify(value, null, indent).replace(/[^\n -~]+/g, (run) =>
    visible(run) === run ? run : [...run].map(shown).join(''),
  );
}

export const out = new Terminal(() => process.stdout);
export const err = new Terminal(() => process.stderr);

const PATIENCE_MS = 1000;
const FRAME_MS = 100;
const BAR_WIDTH = 24;
let nextFrame = PATIENCE_MS;
let barShown = false;

/** A bar on the terminal, once a command has run for a second. */
export function showProgress(done: number, total: number, what = 'trail files'): void {
  const now = process.uptime() * 1000;
  if (now < nextFrame || !err.isTerminal) return;
  nextFrame = now + FRAME_MS;
  const filled = Math.round((BAR_WIDTH * done) / Math.max(total, done, 1));
  process.stderr.write(`\r${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${done}/${total} ${what}\u001b[K`);
  barShown = true;
}

export function clearProgress(): void {
  if (barShown) process.stderr.write('\r\u001b[K');
  barShown = false;
}
