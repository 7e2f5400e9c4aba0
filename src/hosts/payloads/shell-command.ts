/**
 * What a shell command plainly says that it will do, so that the person can be asked first. This is
 * no sandbox: a command can hide both. What it then writes is logged all the same.
 */

/** The words after `mnema` that sign, erase, let something through or switch something off. */
const OWNERS_COMMANDS = new Set(
  'record sign approve restore undo review accept allow init trust secret revoke forget install uninstall anchor-add bisect hook'.split(
    ' ',
  ),
);
/** These only read, and take any word as a filter or a path, as in `mnema log --kind sign`. */
const ONLY_READ = new Set(['log', 'query', 'tail', 'diff', 'blame', 'session']);
const STARTS_A_PROGRAM = new Set(['test', 'run']);
const WRITES_OPERANDS = new Set([
  ...'tee mv rm rmdir unlink truncate touch chmod'.split(' '),
  ...'set-content add-content clear-content out-file tee-object new-item remove-item move-item rename-item'.split(' '),
  ...'sc ac ni ri mi del erase move ren'.split(' '),
]);
const WRITES_LAST_OPERAND = new Set(['cp', 'ln', 'install', 'copy-item', 'copy', 'cpi']);
const EDITS_IN_PLACE = new Set(['sed', 'perl']);
const PRINTS = new Set('cat sed head tail nl bat type get-content'.split(' '));
const FETCHES = /(^|[/\\])(curl|wget|https?|xh|lynx|w3m|iwr|irm|invoke-webrequest|invoke-restmethod)(\.exe)?$/i;
const GIT_FETCHES = new Set(['clone', 'fetch', 'pull']);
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
    const program = words.findIndex((word) => /(^|[/\\])mnema(-audit|\.cjs|\.cmd|\.ps1|\.sh)?(@[\w.-]+)?$/i.test(word));
    const args = words.slice(program + 1).filter((word) => word !== '--user');
    const [name = ''] = args;
    if (program < 0 || ONLY_READ.has(name)) continue;
    // In `mnema test -- npm install` the rest is another program's. In `npm exec mnema -- record` it is not.
    const startsAnother = STARTS_A_PROGRAM.has(name) && !args.some((word) => /mnema/i.test(word));
    const end = startsAnother && args.includes('--') ? args.indexOf('--') : undefined;
    const command = args.slice(0, end).find((word) => OWNERS_COMMANDS.has(word));
    if (command) return command;
  }
  return undefined;
}

/** The words that may name a file which the command writes. */
export function writtenWords(script: string): string[] {
  const targets = simpleCommands(script).flatMap((words) => {
    const [name = '', ...rest] = words[0] === 'git' || words[0] === 'sudo' ? words.slice(1) : words;
    const program = name.toLowerCase();
    const redirected = words.filter((_, index) => words[index - 1]?.startsWith('>'));
    const inPlace = EDITS_IN_PLACE.has(program) && rest.some((word) => /^(-[a-z]{0,3}i|--in-place)/.test(word));
    if (inPlace || WRITES_OPERANDS.has(program)) return [...redirected, ...rest];
    return WRITES_LAST_OPERAND.has(program) ? [...redirected, ...rest.slice(-1)] : redirected;
  });
  return targets.filter((word) => !/^[->]/.test(word)).slice(0, MOST_TARGETS);
}

/** The addresses that the command plainly fetches. */
export function fetchedAddresses(script: string): string[] {
  const addresses = simpleCommands(script).flatMap((words) => {
    const isGit = words.includes('git');
    const program = words.findIndex((word) => FETCHES.test(word) || (isGit && GIT_FETCHES.has(word)));
    const args = program < 0 ? [] : words.slice(program + 1);
    const full = args.filter((word) => /^(https?|ftp):\/\//i.test(word));
    // To git, a bare name with a dot is a branch or a folder.
    if (full.length > 0 || GIT_FETCHES.has(words[program] ?? '')) return full;
    return args.filter((word) => /^[\w-]+(\.[\w-]+)+(:\d+)?(\/|$)/.test(word)).slice(-1);
  });
  return addresses.slice(0, MOST_TARGETS);
}

/** A word of a shell command as a path of this system: the home spelt out, and on Windows Git Bash's `/c/` as `C:/`. */
export function pathOfWord(word: string, home: string, platform: string = process.platform): string {
  const path = word.replace(/^(~|\$HOME|\$env:USERPROFILE|%USERPROFILE%)(?=[/\\]|$)/i, () => home);
  return platform === 'win32' ? path.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?=\/|$)/i, '$1:') : path;
}

/** The words that name a file which the command plainly prints. */
export function printedWords(script: string): string[] {
  const printed = simpleCommands(script).flatMap(([program = '', ...rest]) =>
    PRINTS.has(program.toLowerCase()) ? rest : [],
  );
  return printed.slice(0, MOST_TARGETS);
}
