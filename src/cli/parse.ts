import { readArguments } from './arguments.ts';
import { COMMANDS, GROUPS } from './commands.ts';
import { Context } from './context.ts';
import { EXIT } from './exit.ts';

/** Takes the words that name a command, or a group of them, out of the arguments. */
function splitCommand(args: readonly string[]): { name: string; rest: string[] } {
  const rest = [...args];
  let name = '';
  for (let index = 0; index < rest.length && !Object.hasOwn(COMMANDS, name); ) {
    const word = rest[index] ?? '';
    const longer = `${name} ${word}`.trim();
    const isKnown = Object.hasOwn(COMMANDS, longer) || Object.hasOwn(GROUPS, longer);
    // Which options take a value is known only with the command, so any other word after an option is taken for one.
    const isValue = !isKnown && /^-[^=]+$/.test(rest[index - 1] ?? '');
    if (word.startsWith('-')) index += word === '-C' || word === '--actor' ? 2 : 1;
    else if (isKnown) {
      name = longer;
      rest.splice(index, 1);
    } else if (isValue) index++;
    else break;
  }
  return { name, rest };
}

export async function runCommandLine(args: readonly string[]): Promise<number> {
  const { name, rest } = splitCommand(args);
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const command = own.includes('--get-yargs-completions') ? undefined : await COMMANDS[name]?.();
  if (!command) return (await import('./help.ts')).overview(args, name);
  const parsed = readArguments(name, command, rest);
  if (!parsed) return (await import('./help.ts')).commandHelp(name, command);
  const { flags, operands } = parsed;
  const given = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return (
    (await command.run(
      new Context({
        folder: given(flags.C),
        user: flags.user === true,
        actor: given(flags.actor),
        trust: given(flags.trust),
      }),
      flags,
      operands,
    )) ?? EXIT.intact
  );
}
