/** Help, the version and shell completion, by yargs. */
import yargs, { type Argv } from 'yargs';
import { packageVersion } from '../workspace/package-files.ts';
import { EVERYWHERE, usageError } from './arguments.ts';
import type { Command } from './command.ts';
import { COMMANDS, GROUPS } from './commands.ts';
import { EXIT } from './exit.ts';
import { err, out } from './terminal.ts';

const EXIT_CODES = 'Exit codes: 0 intact, 1 broken, 2 drift, 3 could not be checked, 4 could not run.';

function parser(args: readonly string[], name: string): Argv {
  return yargs(args)
    .scriptName('mnema')
    .detectLocale(false)
    .options(EVERYWHERE)
    .alias('help', 'h')
    .wrap(Math.min(process.stdout.columns ?? 100, 100))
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

/** For all that names no one command. It is the only time that every command is loaded. */
export async function overview(args: readonly string[], group: string): Promise<number> {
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
