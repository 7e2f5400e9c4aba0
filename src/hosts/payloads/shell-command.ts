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
  ...'tee rm rmdir unlink truncate touch chmod'.split(' '),
  ...'set-content add-content clear-content out-file tee-object new-item remove-item rename-item'.split(' '),
  ...'sc ac ni ri del erase ren'.split(' '),
]);
const MOVES = new Set(['mv', 'move-item', 'mi', 'move']);
const COPIES = new Set(['cp', 'ln', 'install', 'copy-item', 'copy', 'cpi']);
const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh']);
/** What may stand before a program's name: a keyword, a wrapper or an assignment. `git` is here for `git mv` and `git rm`. */
const BEFORE_PROGRAM = /^(if|then|elif|else|while|until|do|!|time|sudo|env|command|exec|git)$|^\w+=/;
const EDITS_IN_PLACE = new Set(['sed', 'perl']);
const PRINTS = new Set('cat sed head tail nl bat type get-content'.split(' '));
const FETCHES = /(^|[/\\])(curl|wget|https?|xh|lynx|w3m|iwr|irm|invoke-webrequest|invoke-restmethod)(\.exe)?$/i;
const GIT_FETCHES = new Set(['clone', 'fetch', 'pull']);
const MOST_TARGETS = 100;
const LONGEST_PATH = 1024;

const TOKEN = /[;&|\n(){}`]|\d?>+\|?|(?:[^\s;&|(){}`>'"]|'[^']{0,4096}'|"[^"]{0,4096}"){1,4096}/g;
const REDIRECT = /^\d?>+\|?$/;

/** Each as its words. A bracket that opens or closes a subshell stands as a command of its own. */
function simpleCommands(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script
    .replaceAll('\\\n', '')
    .replace(/\$\{(\w+)\}/g, '$$$1')
    .matchAll(TOKEN)) {
    if (token === '(' || token === ')') commands.push([token], []);
    else if (/^[;&|\n{}`]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/['"]/g, ''));
  }
  return commands;
}

/** Such as `record`. Quotes are passed over, so that one inside `sh -c` counts too. */
export function ownersCommand(script: string): string | undefined {
  for (const words of simpleCommands(script.replace(/['"]/g, ''))) {
    const program = words.findIndex((word) => /(^|[/\\])mnema(-audit|\.cjs|\.cmd|\.ps1|\.sh)?(@[\w.-]+)?$/i.test(word));
    const args = words.slice(program + 1).filter((word) => word !== '--user');
    const [name = ''] = args[0] === '-C' ? args.slice(2) : args;
    if (program < 0 || ONLY_READ.has(name)) continue;
    // In `mnema test -- npm install` the rest is another program's. In `npm exec mnema -- record` it is not.
    const startsAnother = STARTS_A_PROGRAM.has(name) && !args.some((word) => /mnema/i.test(word));
    const end = startsAnother && args.includes('--') ? args.indexOf('--') : undefined;
    const command = args.slice(0, end).find((word) => OWNERS_COMMANDS.has(word));
    if (command) return command;
  }
  return undefined;
}

/**
 * The words that may name a file which the command writes, from the folder that it starts in. `isFolder` is asked about
 * the destination of a copy or a move.
 */
export function writtenWords(script: string, isFolder: (word: string) => boolean = () => false): string[] {
  const targets: string[] = [];
  const outerFolders: string[] = [];
  let folder = '';
  const located = (word: string): string =>
    folder === '' || /^([/\\~$%]|\w:)/.test(word) ? word : `${folder}/${word}`;
  for (const words of simpleCommands(script)) {
    const { program, args, redirected } = partsOf(words);
    const written = [...redirected, ...writtenBy(program, args, (word) => isFolder(located(word)))];
    targets.push(...written.filter(Boolean).slice(0, MOST_TARGETS).map(located));
    if (targets.length >= MOST_TARGETS) break;
    if (program === '(') outerFolders.push(folder);
    if (program === ')') folder = outerFolders.pop() ?? folder;
    if (program === 'cd') {
      const to = args.at(-1) ?? '~';
      // Where only the shell knows the folder, it is most often the one that the command started in.
      folder = /^-|\$(?!HOME\b)/.test(to) ? '' : located(to).slice(0, LONGEST_PATH);
    }
  }
  return targets.slice(0, MOST_TARGETS);
}

function partsOf(words: readonly string[]): { program: string; args: string[]; redirected: string[] } {
  const isRedirected = (index: number): boolean => REDIRECT.test(words[index - 1] ?? '');
  const plain = words.filter((word, index) => !REDIRECT.test(word) && !isRedirected(index));
  const start = plain.findIndex((word) => !BEFORE_PROGRAM.test(word));
  const [name = '', ...args] = start < 0 ? [] : plain.slice(start);
  return { program: lastName(name).toLowerCase(), args, redirected: words.filter((_, index) => isRedirected(index)) };
}

function lastName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? '';
}

function writtenBy(program: string, args: readonly string[], isFolder: (word: string) => boolean): string[] {
  const operands = args.filter((word) => !word.startsWith('-'));
  if (WRITES_OPERANDS.has(program)) return operands;
  if (EDITS_IN_PLACE.has(program))
    return args.some((word) => /^(-[a-zE0]{0,3}i|--in-place)/.test(word)) ? operands : [];
  if (SHELLS.has(program))
    return args.some((word) => /^-[a-z]*c$/.test(word)) ? writtenWords(operands[0] ?? '', isFolder) : [];
  if (!MOVES.has(program) && !COPIES.has(program)) return [];
  const destination = args.includes('-t') ? args[args.indexOf('-t') + 1] : operands.at(-1);
  if (!destination) return [];
  const sources = operands.filter((word) => word !== destination);
  // Into a folder, only the sources' names are written, unless a source stands for all that its own folder holds.
  const isWhole =
    args.includes('-T') || sources.some((word) => /^\.?\*?$/.test(lastName(word))) || !isFolder(destination);
  const made = isWhole ? [destination] : sources.map((word) => `${destination}/${lastName(word)}`);
  return MOVES.has(program) ? [...sources, ...made] : made;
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
  const printed = simpleCommands(script)
    .map(partsOf)
    .flatMap(({ program, args }) => (PRINTS.has(program) ? args : []));
  return printed.slice(0, MOST_TARGETS);
}
