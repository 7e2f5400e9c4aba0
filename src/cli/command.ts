import type { InferredOptionTypes, Options } from 'yargs';
import type { Context } from './context.ts';

export interface Command<Flags extends Record<string, Options> = Record<string, Options>> {
  summary: string;
  /** As help shows them: `<needed>`, `[optional]`, and `..` on the last for any number. */
  operands?: string;
  options?: Flags;
  examples: [command: string, does: string][];
  /** Returns the exit code, or nothing for 0. */
  run(context: Context, flags: InferredOptionTypes<Flags>, operands: string[]): Promise<number | undefined>;
}

/** Commands by their words. Each is loaded only when it is run. */
export type CommandTable = Readonly<Record<string, () => Promise<Command>>>;

/** Ties the types of a command's flags to its options. */
export function command<const Flags extends Record<string, Options>>(definition: Command<Flags>): Command {
  return definition as Command;
}

export function text(describe: string): { type: 'string'; nargs: 1; describe: string } {
  return { type: 'string', nargs: 1, describe };
}

export function flag(describe: string): { type: 'boolean'; describe: string } {
  return { type: 'boolean', describe };
}

export const json = flag('Print JSON');
export const trust = text('The project id to trust, in place of the one first seen here (or set MNEMA_TRUST)');
