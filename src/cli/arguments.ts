/** Reads a command's arguments by the options that its help shows. yargs costs a quarter of a small job to load. */
import { parseArgs } from 'node:util';
import type { Options } from 'yargs';
import { MnemaError } from '../base/errors.ts';
import { type Command, flag, text } from './command.ts';

export const EVERYWHERE = {
  C: text('Run as if started in this folder'),
  user: { ...flag('Work on the trail of the agent files in your home folder'), conflicts: 'C' },
  actor: text("Whom to credit (default: MNEMA_ACTOR, git's user.email or the login name)"),
} as const;

type Flags = Record<string, string | string[] | boolean | undefined>;
type Refuse = (problem: string) => never;

export function usageError(problem: string, name: string): MnemaError {
  return new MnemaError('usage', problem, `See: ${['mnema', name, '--help'].filter(Boolean).join(' ')}`);
}

/** Values and operands stay the text that was typed. Undefined if help is asked for. */
export function readArguments(
  name: string,
  command: Command,
  args: string[],
): { flags: Flags; operands: string[] } | undefined {
  const refuse: Refuse = (problem) => {
    throw usageError(problem, name);
  };
  const options: Record<string, Options> = { ...EVERYWHERE, ...command.options };
  const spellings = new Map(
    Object.keys(options).flatMap((key) => [key, ...listOf(options[key]?.alias)].map((it) => [it, key])),
  );
  const takeValues = [...spellings].filter(([, key]) => options[key]?.type === 'string');
  const config = Object.fromEntries(takeValues.map(([it]) => [it, { type: 'string' } as const]));
  const { tokens, positionals } = parseArgs({ args, options: config, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === 'option');
  if (given.some((token) => token.name === 'help' || token.name === 'h')) return undefined;

  const flags: Flags = {};
  for (const { name: spelling, rawName, value } of given) {
    const key = spellings.get(spelling) ?? spellings.get(spelling.replace(/^no-/, '')) ?? '';
    const option = options[key];
    const negated = !spellings.has(spelling);
    if (!option || (negated && option.type === 'string')) refuse(`there is no option ${rawName}`);
    else if (option.type !== 'string') {
      if (value !== undefined && value !== 'true' && value !== 'false') refuse(`${rawName} takes no value`);
      flags[key] = negated === (value === 'false');
    } else if (value === undefined) refuse(`${rawName} needs a value`);
    else if (option.array) flags[key] = [...listOf(flags[key]), value];
    else flags[key] = key in flags ? refuse(`${rawName} is given twice`) : value;
  }
  checkRules(options, flags, refuse);
  for (const [key, option] of Object.entries(options)) flags[key] ??= option.default;
  checkOperands(command.operands ?? '', positionals, refuse);
  return { flags, operands: positionals };
}

function checkRules(options: Record<string, Options>, flags: Flags, refuse: Refuse): void {
  for (const [key, { demandOption, conflicts, implies }] of Object.entries(options)) {
    if (demandOption && !(key in flags)) refuse(`--${key} is needed`);
    if (!(key in flags)) continue;
    for (const other of listOf(conflicts)) if (other in flags) refuse(`--${key} and --${other} exclude each other`);
    for (const other of listOf(implies)) if (!(other in flags)) refuse(`--${key} needs --${other}`);
  }
}

function checkOperands(expected: string, operands: readonly string[], refuse: Refuse): void {
  const wanted = expected.split(' ').filter(Boolean);
  const absent = wanted.filter((operand) => operand.startsWith('<'))[operands.length];
  if (absent) refuse(`${absent} is needed`);
  if (operands.length > wanted.length && !expected.includes('..'))
    refuse(`unexpected argument: ${operands[wanted.length]}`);
}

function listOf(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === 'string');
}
