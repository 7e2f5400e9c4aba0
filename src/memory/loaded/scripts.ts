/** Which script a hook's or an MCP server's command runs. What that script runs in turn is not followed. */
import parseShell from 'shell-quote/parse.js';

/** A line for a shell, or a program with its arguments. */
export type HostCommand = ({ line: string; words?: undefined } | { words: string[] }) & { cwd?: string };

/** A path, or else a package or an image that is fetched when the command runs. */
export interface CommandTarget {
  script?: string;
  fetched?: string;
}

/** At the start of a script's path, these stand for the project's folder and for that of the skill or plugin. */
export const PROJECT = '\ue000';
export const HERE = '\ue001';

const variable = (names: string): RegExp =>
  new RegExp(
    `\\$\\{(?:env:)?(?:${names})(?::?[-?][^}]{0,100}\\}?)?\\}|\\$(?:env:)?(?:${names})\\b|%(?:${names})%`,
    'g',
  );
const PROJECT_VARIABLE = variable(
  '\\w{1,20}_PROJECT_(?:DIR|ROOT)|workspace(?:Folder|Root|Path)|ROOT_WORKTREE_PATH|PWD',
);
const HERE_VARIABLE = variable('(?:\\w{1,20}_)?PLUGIN_ROOT|CLAUDE_SKILL_DIR|extensionPath');
const TOP_OF_REPOSITORY = /(?:\$\(|`)\s*(?:git rev-parse --show-toplevel[^)`]{0,50}|pwd)[)`]/g;

const oneOf = (names: string): RegExp => new RegExp(`^(?:${names.replaceAll(' ', '|')})$`);
/** Programs whose first operand is the script. */
const INTERPRETER = oneOf(
  'node nodejs tsx ts-node deno bun python[\\d.]* py ruby perl php lua rscript java dotnet go (?:ba|z|da|fi|k)?sh pwsh powershell source \\.',
);
/** Programs and keywords that are followed by a command. */
const WRAPPER = oneOf(
  'env exec command sudo nohup time timeout nice xargs cmd if then elif else while until do ! \\{ uv poetry pipenv pdm bundle mise',
);
const FETCHER = oneOf('npx bunx pnpx uvx pipx');
const PACKAGE_MANAGER = oneOf('npm pnpm yarn');
const SUBCOMMAND = oneOf('run exec x tool /c --');
const FOLDER_OPTION = oneOf('--directory --cwd --prefix -C');
/** Options whose value is the next word, and is no script. */
const WITH_VALUE = oneOf('--with --from --package -p --python --project --env-file --config -ExecutionPolicy -W -X -o');
/** More such options, which mean something else to other programs. */
const OWN_WITH_VALUE: [program: RegExp, option: RegExp][] = [
  [/sh$/, /^-[a-z]+o$/],
  [/^xargs$/, oneOf('-I -d -E')],
  [/^timeout$/, oneOf('-s --signal')],
  [/^(?:env|sudo)$/, oneOf('-u')],
  [/^uv$/, oneOf('--extra --group --with-requirements --index')],
];
/** Programs whose script is the value of `-f`. */
const TAKES_FILE = oneOf('[gm]?awk jq sed make');
const PRELOAD = oneOf('-r --require --import --loader');
const SCRIPT_NAME = /\.(?:[cm]?[jt]sx?|py|rb|pl|php|lua|r|(?:ba|z|fi)?sh|ps1|bat|cmd|jar|go|cs|dll)$/i;
const MOST_NESTED = 4;
const LONGEST_LINE = 32 * 1024;
/** Many scripts can share one working folder, so without this limit a small file could name gigabytes of paths. */
const LONGEST_PATH = 4096;
/** Stands for a path that cannot be worked out. It is listed as one with a variable. */
const UNKNOWN = '$(…)';

export function targetsOf(command: HostCommand): CommandTarget[] {
  const cwd = withMarks(pathFrom('.', command.cwd ?? '.'));
  if (!command.words) return ofLine(withMarks(command.line), cwd, 0);
  // Some hosts give `command` to a shell even where `args` follow.
  const [program = '', ...args] = command.words.map(withMarks);
  return ofWords([...(/^\w+ /.test(program) ? program.split(/ +/) : [program]), ...args], cwd, 0);
}

/** Puts `PROJECT` and `HERE` in place of the hosts' variables, and `/` in place of Windows' separator. */
function withMarks(text: string): string {
  return text
    .replace(TOP_OF_REPOSITORY, PROJECT)
    .replace(PROJECT_VARIABLE, PROJECT)
    .replace(HERE_VARIABLE, HERE)
    .replace(/(?<=[\w.:\ue000\ue001])\\(?=[\w.])/g, '/');
}

function ofLine(line: string, start: string, depth: number): CommandTarget[] {
  let cwd = start;
  const commands = line.length <= LONGEST_LINE ? simpleCommands(withSubstitutions(line)) : undefined;
  if (!commands) return [{ script: UNKNOWN }];
  return commands.flatMap((words, index) => {
    const [next = '', ...nextArgs] = commands[index + 1] ?? [];
    if (words[0] === 'cat' && nextArgs.length === 0 && INTERPRETER.test(next))
      return ofWords([next, ...words.slice(1)], cwd, depth);
    if (words[0] !== 'cd') return ofWords(words, cwd, depth);
    cwd = pathFrom(cwd, words[1] ?? '~');
    return [];
  });
}

/** The line, and then each command in backticks or `$(…)` once more: in quotes, the parser takes those for text. */
function withSubstitutions(line: string): string {
  const inner = Array.from(line.matchAll(/\$\(([^()]{1,1000})\)|`([^`]{1,1000})`/g), ([, one, other]) => one ?? other);
  return [line, ...inner].join('\n');
}

/**
 * The words of each command in a line; undefined if a shell would refuse it. Redirections are dropped, except that
 * a file which is fed to an interpreter becomes its operand. A variable that the line itself sets is put in.
 */
function simpleCommands(line: string): string[][] | undefined {
  let tokens: ReturnType<typeof parseShell>;
  try {
    tokens = line
      .replaceAll('\\\n', '')
      .split('\n')
      .flatMap((part) => [...parseShell(part, (name) => `$${name}`), { op: ';' }]);
  } catch {
    return undefined;
  }
  const commands: string[][] = [[]];
  const set = new Map<string, string>();
  let redirected = false;
  for (const token of tokens) {
    const text = typeof token === 'string' ? token : 'pattern' in token ? token.pattern : undefined;
    const operator = typeof token !== 'string' && 'op' in token && text === undefined ? token.op : undefined;
    if (operator && !/^[<>]/.test(operator)) commands.push([]);
    else if (text !== undefined && !redirected) {
      const word = text.replace(/^\$(\w+)/, (whole, name) => set.get(name) ?? whole);
      const [, name, value = ''] = /^(\w+)=(.{0,1000})$/s.exec(word) ?? [];
      if (name) set.set(name, value);
      else commands.at(-1)?.push(word);
    }
    const feedsScript = operator === '<' && INTERPRETER.test(commands.at(-1)?.at(-1) ?? '');
    redirected = operator !== undefined && /^[<>]/.test(operator) && !feedsScript;
  }
  return commands;
}

function ofWords([first = '', ...args]: readonly string[], start: string, depth: number): CommandTarget[] {
  if (depth > MOST_NESTED) return [];
  const program = first
    .slice(first.lastIndexOf('/') + 1)
    .replace(/\.(?:exe|cmd)$/i, '')
    .toLowerCase();
  const own: CommandTarget[] =
    first.includes('/') || SCRIPT_NAME.test(first) ? [{ script: pathFrom(start, first) }] : [];
  if (/^(?:docker|podman)$/.test(program)) return [{ fetched: [program, ...args].join(' ') }];
  if (TAKES_FILE.test(program))
    return args.flatMap((word, index) => (args[index - 1] === '-f' ? { script: pathFrom(start, word) } : []));
  const kinds = [INTERPRETER, WRAPPER, FETCHER, PACKAGE_MANAGER];
  if (!kinds.some((kind) => kind.test(program))) return own;

  // The system's own interpreters are no part of any project.
  const targets = /^(?:\/|[a-z]:)|\.cmd$/i.test(first) ? [] : own;
  let cwd = start;
  for (let index = 0; index < args.length; index++) {
    const [word = '', next = ''] = args.slice(index, index + 2);
    const isShell = /sh$|^powershell$/.test(program);
    if (isShell && /^-(?:[a-z]{0,4}c|Command)$/.test(word)) return [...targets, ...ofLine(next, cwd, depth + 1)];
    if (!isShell && INTERPRETER.test(program) && /^(?:-[ce]|--eval|eval)$/.test(word)) return targets;
    if (word === '-m')
      return [
        ...targets,
        ...['.py', '/__main__.py'].map((end) => ({ script: pathFrom(cwd, next.replaceAll('.', '/') + end) })),
      ];
    if (FOLDER_OPTION.test(word)) cwd = pathFrom(cwd, next);
    if (PRELOAD.test(word) && SCRIPT_NAME.test(next)) targets.push({ script: pathFrom(cwd, next) });
    const ofProgram = OWN_WITH_VALUE.flatMap(([name, option]) => (name.test(program) ? option : []));
    if ([FOLDER_OPTION, WITH_VALUE, PRELOAD, ...ofProgram].some((option) => option.test(word))) index++;
    else if (!/^(?:-|\w+=|\d+\w?$)/.test(word) && !SUBCOMMAND.test(word))
      return [...targets, ...ofOperand(program, args.slice(index), cwd, depth, args.slice(0, index))];
  }
  return targets;
}

/** What a program's first operand is to it. `before` are the words between the two. */
function ofOperand(
  program: string,
  words: string[],
  cwd: string,
  depth: number,
  before: readonly string[],
): CommandTarget[] {
  const [operand = '', ...rest] = words;
  const fetches = FETCHER.test(program) || before.includes('x') || before.includes('tool');
  if (operand === 'dlx') return ofWords(['npx', ...rest], cwd, depth + 1);
  if (/^(?:npm|jsr|https?):/.test(operand)) return [{ fetched: operand }];
  if (fetches && !/^[.\ue000\ue001]/.test(operand)) {
    const name = operand.replace(/(?<=.)@.*/s, '');
    return [{ fetched: operand }, ...(INTERPRETER.test(name) ? ofWords([name, ...rest], cwd, depth + 1) : [])];
  }
  const isPackageScript = (PACKAGE_MANAGER.test(program) || program === 'bun') && !/[./]/.test(operand);
  if (isPackageScript && !INTERPRETER.test(operand)) return [{ script: pathFrom(cwd, 'package.json') }];
  if (!INTERPRETER.test(program)) return ofWords(words, cwd, depth + 1);
  // Node adds the ending itself.
  const endings = /^node(?:js)?$/.test(program) && /(?:^|\/)[\w-]+$/.test(operand) ? ['', '.js'] : [''];
  return endings.map((ending) => ({ script: pathFrom(cwd, operand + ending) }));
}

/** The path as it is from the project, given the folder that the command runs in. */
function pathFrom(folder: string, path: string): string {
  const whole = folder === '.' || /^(?:[/~$\ue000\ue001]|[a-z]:)/i.test(path) ? path : `${folder}/${path}`;
  return whole.length > LONGEST_PATH ? UNKNOWN : whole;
}
