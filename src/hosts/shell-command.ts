/**
 * What a shell command plainly says that it will do, so that the person can be asked first. This is
 * no sandbox: a command can hide both. What it then writes is logged all the same.
 */

/** The words after `mnema` that sign, erase or switch something off. */
const OWNERS_COMMANDS = new Set(
  'record sign restore review accept init trust secret revoke forget uninstall anchor-add'.split(' '),
);
/** These only read, and take any word as a filter or a path, as in `mnema log --kind sign`. */
const INQUIRIES = new Set(['log', 'query', 'tail', 'diff', 'blame']);
const WRITES_OPERANDS = new Set(['tee', 'mv', 'rm', 'truncate', 'touch', 'chmod']);
const WRITES_LAST_OPERAND = new Set(['cp', 'ln', 'install']);
const EDITS_IN_PLACE = new Set(['sed', 'perl']);
const MOST_TARGETS = 100;

const TOKEN = /[;&|\n(){}`]|>+\|?|(?:[^\s;&|(){}`>'"]|'[^']{0,4096}'|"[^"]{0,4096}"){1,4096}/g;

function simpleCommands(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script.matchAll(TOKEN)) {
    if (/^[;&|\n(){}`]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/['"]/g, ''));
  }
  return commands;
}

/** Such as `record`. Quotes are passed over, so that one inside `sh -c` counts too. */
export function ownersCommand(script: string): string | undefined {
  for (const words of simpleCommands(script.replace(/\\\n|['"]/g, ''))) {
    const program = words.findIndex((word) => /(^|[/\\])mnema(-audit|\.cjs|\.cmd)?$/.test(word));
    if (program < 0 || INQUIRIES.has(words[program + 1] ?? '')) continue;
    const command = words.slice(program + 1).find((word) => OWNERS_COMMANDS.has(word));
    if (command) return command;
  }
  return undefined;
}

/** The words that may name a file which the command writes. */
export function writtenWords(script: string): string[] {
  const targets = simpleCommands(script).flatMap((words) => {
    const [program = '', ...rest] = words[0] === 'git' || words[0] === 'sudo' ? words.slice(1) : words;
    const redirected = words.filter((_, index) => words[index - 1]?.startsWith('>'));
    const inPlace = EDITS_IN_PLACE.has(program) && rest.some((word) => /^(-[a-z]{0,3}i|--in-place)/.test(word));
    if (inPlace || WRITES_OPERANDS.has(program)) return [...redirected, ...rest];
    return WRITES_LAST_OPERAND.has(program) ? [...redirected, ...rest.slice(-1)] : redirected;
  });
  return targets.filter((word) => !/^[->]/.test(word)).slice(0, MOST_TARGETS);
}
