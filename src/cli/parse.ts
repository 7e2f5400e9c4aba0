import yargs, { type Argv, type Options } from 'yargs';
import { MnemaError } from '../base/errors.ts';
import { packageVersion } from '../store/home.ts';
import { type Command, text } from './command.ts';
import { COMMANDS, GROUPS } from './commands.ts';
import { Context } from './context.ts';
import { EXIT } from './exit.ts';
import { err, out } from './terminal.ts';

const EVERYWHERE = {
  C: text('Run as if started in this folder'),
  actor: text("Whom to credit (default: MNEMA_ACTOR, git's user.email or the login name)"),
} as const;

const EXIT_CODES = 'Exit codes: 0 intact, 1 broken, 2 drift, 3 could not be checked, 4 could not run.';

/** Operands and values stay the text that was typed. */
function parser(args: readonly string[], name: string): Argv {
  return yargs(args)
    .scriptName('mnema')
    .detectLocale(false)
    .parserConfiguration({
      'parse-positional-numbers': false,
      'dot-notation': false,
      'greedy-arrays': false,
      'nargs-eats-options': true,
    })
    .options(EVERYWHERE)
    .alias('help', 'h')
    .wrap(Math.min(process.stdout.columns ?? 100, 100))
    .exitProcess(false)
    .fail((message, error) => {
      throw error instanceof MnemaError ? error : usageError(message ?? error.message, name);
    });
}

function usageError(problem: string, name: string): MnemaError {
  return new MnemaError(
    'usage',
    problem.replaceAll('\n', ' '),
    `See: ${['mnema', name, '--help'].filter(Boolean).join(' ')}`,
  );
}

/** Takes the words that name a command, or a group of them, out of the arguments. */
function splitCommand(args: readonly string[]): { name: string; rest: string[] } {
  const rest = [...args];
  let name = '';
  for (let index = 0; index < rest.length && !Object.hasOwn(COMMANDS, name); ) {
    const word = rest[index] ?? '';
    const longer = `${name} ${word}`.trim();
    if (word.startsWith('-')) index += word === '-C' || word === '--actor' ? 2 : 1;
    else if (Object.hasOwn(COMMANDS, longer) || Object.hasOwn(GROUPS, longer)) {
      name = longer;
      rest.splice(index, 1);
    } else break;
  }
  return { name, rest };
}

export async function runCommandLine(args: readonly string[]): Promise<number> {
  const { name, rest } = splitCommand(args);
  const load = args.includes('--get-yargs-completions') ? undefined : COMMANDS[name];
  return load ? runCommand(name, await load(), rest) : overview(args, name);
}

async function runCommand(name: string, command: Command, args: readonly string[]): Promise<number> {
  const { summary, operands: expected = '', options = {}, examples } = command;
  const flags = parser(args, name)
    .usage(`mnema ${name} ${expected}\n\n${summary}`)
    .options(options)
    .example(examples)
    .epilogue(EXIT_CODES)
    .help(false)
    .version(false)
    .option('help', { type: 'boolean', describe: 'Show help' });
  if (
    args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).some((arg) => arg === '--help' || arg === '-h')
  ) {
    flags.showHelp((help) => out.write(`${help}\n`));
    return EXIT.intact;
  }
  const parsed: Record<string, unknown> & { _: (string | number)[] } = flags.strictOptions().parseSync();

  const operands = parsed._.map(String);
  const wanted = expected.split(' ').filter(Boolean);
  const absent = wanted.filter((operand) => operand.startsWith('<'))[operands.length];
  if (absent) throw usageError(`${absent} is needed`, name);
  if (operands.length > wanted.length && !expected.includes('..'))
    throw usageError(`unexpected argument: ${operands[wanted.length]}`, name);
  for (const [option, { array }] of Object.entries<Options>({ ...EVERYWHERE, ...options })) {
    if (!array && Array.isArray(parsed[option]))
      throw usageError(`${option.length > 1 ? '--' : '-'}${option} is given twice`, name);
  }
  const given = (option: string): string | undefined =>
    typeof parsed[option] === 'string' ? parsed[option] : undefined;
  return (await command.run(new Context(given('C'), given('actor')), parsed, operands)) ?? EXIT.intact;
}

/** Help, the version, shell completion and mistyped commands: the only times that every command is loaded. */
async function overview(args: readonly string[], group: string): Promise<number> {
  const commands = new Map<string, Command>();
  for (const [name, load] of Object.entries(COMMANDS)) commands.set(name, await load());
  const register = (into: Argv, lead: string): Argv => {
    const words = new Set(
      [...commands.keys()].flatMap((name) => (name.startsWith(lead) ? name.slice(lead.length).split(' ', 1) : [])),
    );
    for (const word of words) {
      const command = commands.get(lead + word);
      if (command) into.command(`${word} ${command.operands ?? ''}`.trim(), command.summary, command.options ?? {});
      else into.command(word, GROUPS[lead + word] ?? '', (inner) => register(inner, `${lead}${word} `));
    }
    return into;
  };
  const all = register(parser(args, group), '')
    .usage('mnema <command>\n\nA tamper-evident trail of what changed in the memory of AI agents')
    .completion('completion', 'Print the script that completes commands in bash or zsh')
    .example('mnema init && mnema record', 'Start a trail and sign the tracked files')
    .epilogue(EXIT_CODES)
    .version(packageVersion())
    .recommendCommands()
    .strict();
  const parsed = await all.parseAsync();
  if (parsed.help || parsed.version || parsed.getYargsCompletions !== undefined || args.includes('completion'))
    return EXIT.intact;
  err.write(`${await all.getHelp()}\n`);
  return EXIT.failed;
}
