/** Help, the version and shell completion, by yargs. */
import yargs, { type Argv } from 'yargs';
import { groupBy } from '../base/collections.ts';
import { packageVersion } from '../workspace/package-files.ts';
import { EVERYWHERE, usageError } from './arguments.ts';
import type { Command } from './command.ts';
import { COMMANDS, EVERYDAY, GROUPS, SECTIONS } from './commands.ts';
import { EXIT } from './exit.ts';
import { err, out } from './terminal.ts';

const EXIT_CODES = 'Exit codes: 0 intact, 1 broken, 2 drift, 3 could not be checked, 4 could not run.';
const ABOUT = 'A tamper-evident trail of what changed in the memory of AI agents';
const COMPLETION = 'Print the script that completes commands in bash or zsh';

const width = (): number => Math.min(process.stdout.columns || 100, 100);

function parser(args: readonly string[], name: string): Argv {
  return yargs(args)
    .scriptName('mnema')
    .detectLocale(false)
    .options(EVERYWHERE)
    .alias('help', 'h')
    .wrap(width())
    .exitProcess(false)
    .fail((message, error) => {
      throw usageError((message ?? error.message).replaceAll('\n', ' '), name);
    });
}

export function commandHelp(name: string, { summary, operands = '', options = {}, examples }: Command): number {
  parser([], name)
    .usage(`mnema ${name} ${operands}\n\n${summary}`)
    .options(options)
    .example(examples)
    .epilogue(EXIT_CODES)
    .version(false)
    .showHelp((help) => out.write(`${help}\n`));
  return EXIT.intact;
}

/** A name, then items that wrap in a column of their own. */
function row(name: string, items: readonly string[]): string {
  const indent = 18;
  const lines = [`  ${name}`.padEnd(indent - 1)];
  for (const item of items) {
    const line = lines.pop() ?? '';
    const fits = line.length < indent || line.length + item.length < width();
    lines.push(...(fits ? [`${line} ${item}`] : [line, ' '.repeat(indent) + item]));
  }
  return lines.join('\n');
}

/** The everyday commands with what they do, then the names of the rest. */
async function mainHelp(): Promise<string> {
  const everyday: string[] = [];
  for (const name of EVERYDAY) {
    const command = await COMMANDS[name]?.();
    if (command) everyday.push(row(`mnema ${name}`, command.summary.split(' ')));
  }
  const rest = Object.entries({ ...SECTIONS, Shell: { completion: COMPLETION } }).map(([heading, table]) => {
    const names = Object.keys(table).filter((name) => !EVERYDAY.includes(name));
    const families = [...groupBy(names, (name) => name.split(' ')[0])].map(([first, family]) =>
      `mnema ${first} ${[...new Set(family.map((name) => name.split(' ')[1]))].join('|')}`.trim(),
    );
    return row(heading, families.join(',\n').split('\n'));
  });
  const options = Object.entries({ ...EVERYWHERE, version: { describe: 'Show the version' } }).map(
    ([name, { describe }]) => row(`${name.length > 1 ? '--' : '-'}${name}`, describe.split(' ')),
  );
  return [
    `mnema <command>\n\n${ABOUT}`,
    `Every day:\n${everyday.join('\n')}`,
    `More:\n${rest.join('\n')}`,
    `Options:\n${options.join('\n')}`,
    `To start: mnema init && mnema record\nFor a command's options and examples: mnema <command> --help\n${EXIT_CODES}\n`,
  ].join('\n\n');
}

/** For all that names no one command. Only completion, a group's help and a mistyped name load every command. */
export async function overview(args: readonly string[], group: string): Promise<number> {
  const completes = args.includes('--get-yargs-completions');
  if (group === '' && !completes && args.some((arg) => /^(-h|--help|help)$/.test(arg))) {
    out.write(await mainHelp());
    return EXIT.intact;
  }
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
    .usage(`mnema <command>\n\n${ABOUT}`)
    .completion('completion', COMPLETION)
    .example('mnema init && mnema record', 'Start a trail and sign the tracked files')
    .epilogue(EXIT_CODES)
    .version(packageVersion())
    .recommendCommands()
    // yargs prints the completion script, and would then refuse that word as an unknown argument.
    .strict(args[0] !== 'completion');
  const parsed = await all.parseAsync();
  if (parsed.help || parsed.version || parsed.getYargsCompletions !== undefined || args.includes('completion'))
    return EXIT.intact;
  err.write(group === '' ? await mainHelp() : `${await all.getHelp()}\n`);
  return EXIT.failed;
}
