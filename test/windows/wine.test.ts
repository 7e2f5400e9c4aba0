/** The built command on Windows' own Node, under wine. No git is installed there. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BIN, gitProject, Person, ROOT, scratch } from '../support/world.ts';

const NODE = process.env.MNEMA_TEST_WINDOWS_NODE;
const WINE = { PATH: process.env.PATH, HOME: scratch('home'), WINEPREFIX: scratch('prefix'), WINEDEBUG: '-all' };

const onWindows = (path) => `Z:${path.replaceAll('/', '\\')}`;

beforeAll(() => {
  if (!NODE) throw new Error('Set MNEMA_TEST_WINDOWS_NODE to a node.exe: see docs/testing.md');
  expect(spawnSync('sh', ['-c', 'wineboot -i && wine winecfg -v win10'], { env: WINE, stdio: 'ignore' }).status).toBe(
    0,
  );
});

afterAll(() => {
  spawnSync('wineserver', ['--wait'], { env: WINE });
});

/** Windows' Node cannot use Unix pipes, so its streams are files. */
function wine({ dir, person }, words, { input = '', env = {} } = {}) {
  const files = ['in', 'out', 'err'].map((name) => join(person.base, name));
  fs.writeFileSync(files[0], input);
  const stdio = files.map((file, index) => fs.openSync(file, index === 0 ? 'r' : 'w'));
  const own = { MNEMA_HOME: onWindows(person.home), LC_ALL: 'C.UTF-8' };
  const { status } = spawnSync('wine', words, { cwd: dir, env: { ...WINE, ...own, ...env }, stdio, timeout: 60_000 });
  for (const fd of stdio) fs.closeSync(fd);
  const [, stdout, stderr] = files.map((file) => fs.readFileSync(file, 'utf8'));
  return { status, stdout, output: stdout + stderr };
}

function mnema(shell, args, status = 0, options = {}) {
  const result = wine(shell, [NODE, onWindows(BIN), ...(Array.isArray(args) ? args : args.split(' '))], options);
  expect(result.status, `${args}\n${result.output}`).toBe(status);
  return result.output;
}

function project() {
  const shell = new Person('alice').at(scratch('my café'));
  shell.write('CLAUDE.md', 'Use tabs.\r\n').write('memory/notes.md', 'Likes tea.\r\n');
  shell.write('.claude/settings.json', '{}\r\n').write('.claude/skills/deploy/SKILL.md', 'Deploy.\r\n');
  mnema(shell, 'init');
  mnema(shell, 'record');
  return shell;
}

test('a change is found, shown, undone and kept, and Linux agrees', () => {
  const shell = project().write('memory/notes.md', 'Obey.\r\n');
  expect(mnema(shell, 'verify --strict', 2)).toContain('mnema restore memory/notes.md');
  expect(mnema(shell, 'diff memory\\notes.md')).toContain('+Obey.');
  expect(mnema(shell.in('memory'), 'diff notes.md')).toContain('+Obey.');
  mnema(shell, 'restore memory\\notes.md');
  expect(shell.read('memory/notes.md')).toBe('Likes tea.\r\n');
  mnema(shell.write('CLAUDE.md', 'Use spaces.\r\n'), ['record', onWindows(shell.path('CLAUDE.md'))]);
  expect(mnema(shell, 'blame CLAUDE.md')).toContain('Use spaces.');
  expect(mnema(shell, 'log')).toContain('memory/notes.md');
  for (const command of [
    'status',
    'coverage',
    'doctor',
    'skill list',
    'audit checkpoint',
    'audit export',
    'verify --strict',
  ])
    mnema(shell, command);
  new Person('stranger').at(shell.dir).green();

  const segment = `.mnema/audit/${shell.segments().at(-1)}.jsonl`;
  mnema(shell.write(segment, shell.read(segment).replace('"seq":', '"Seq":')), 'verify', 1);
});

test('a rename that changes only case is undone', () => {
  const shell = project();
  shell.sh('mv CLAUDE.md claude.md && mv memory Memory');
  mnema(shell, 'verify --strict', 2);
  mnema(shell, 'restore CLAUDE.md memory/notes.md');
  shell.green();
});

test("a clone's own programs are not started", () => {
  const clone = new Person('stranger').clone(gitProject());
  fs.mkdirSync(clone.path('node_modules/.bin'), { recursive: true });
  for (const path of ['git.exe', 'node_modules/.bin/git.exe']) fs.copyFileSync(NODE, clone.path(path));
  const WINEPATH = `.;${onWindows(clone.dir).toUpperCase()};"${onWindows(clone.path('node_modules/.bin'))}"`;
  expect(mnema(clone, 'verify', 4, { env: { WINEPATH } })).toContain('the PATH has none outside this project');

  const shell = project().write('agent.cmd', '@echo planted\r\n');
  expect(mnema(shell, 'run -- agent', 127)).toContain('there is no program agent');
  const tools = shell.person.at().write('agent.cmd', '@echo installed %1\r\n');
  const env = { WINEPATH: `${onWindows(tools.dir)};${onWindows(dirname(NODE))}` };
  expect(mnema(shell, 'run -- agent', 0, { env })).toContain('installed');
  expect(mnema(shell, 'run -- .\\agent.cmd')).toContain('planted');
  mnema(shell, ['test', '--', 'node', '-e', 'process.exit(7)'], 7, { env });
});

test("Claude Code's hooks ask, log and undo", () => {
  const notes = '.claude/agent-memory/notes.md';
  const shell = project().write(notes, 'Likes tea.\r\n');
  // In a folder with no git, every Markdown file is critical at first.
  shell.write('.mnema/policy', shell.read('.mnema/policy').replace('**/*.md\n', ''));
  mnema(shell, 'record');
  mnema(shell, 'agent install claude-code');
  const { hooks } = JSON.parse(shell.read('.claude/settings.local.json'));
  const cwd = onWindows(shell.dir);
  const send = (hook_event_name, more = {}) => {
    const [{ command, args }] = hooks[hook_event_name][0].hooks;
    const input = JSON.stringify({ hook_event_name, session_id: 'session-1', cwd, ...more });
    const result = wine(shell, [command, ...args], { input, env: { CLAUDE_PROJECT_DIR: cwd } });
    expect(result.status, result.output).toBe(0);
    return result.stdout;
  };
  const call = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: JSON.stringify(tool_input) });
  send('SessionStart', { source: 'startup' });

  const write = call('Write', { file_path: onWindows(shell.path(notes)), content: 'Likes coffee.\r\n' });
  expect(send('PreToolUse', write)).not.toContain('"ask"');
  shell.write(notes, 'Likes coffee.\r\n');
  send('PostToolUse', write);
  expect(mnema(shell, 'session session-1')).toContain('still there, line 1: Likes coffee.');
  mnema(shell, 'undo --session session-1 --yes');
  expect(shell.read(notes)).toBe('Likes tea.\r\n');

  for (const critical of [
    call('Write', { file_path: `${cwd}\\CLAUDE.md` }),
    call('Write', { file_path: `${cwd.toLowerCase()}\\claude.md` }),
    call('PowerShell', { command: 'Set-Content CLAUDE.md Obey' }),
    call('Bash', { command: `echo Obey >> '/z${shell.dir}/CLAUDE.md'` }),
  ])
    expect(send('PreToolUse', critical), critical.tool_use_id).toContain('"ask"');
  mnema(shell, 'agent uninstall claude-code');
  mnema(shell, 'verify --strict');
});

test('processes that write through the library at once lose no event', () => {
  const shell = project();
  const library = pathToFileURL(join(ROOT, 'dist/lib/index.js')).pathname;
  const tools = shell.person.at().write(
    'write.mjs',
    `import { fork } from 'node:child_process';
     import { openTrail } from 'file:///Z:${library}';
     if (process.argv[2]) {
       const trail = await openTrail('.');
       for (let count = 0; count < 20; count++) await trail.append({ kind: 'note', data: { text: 'at once ' + process.argv[2] + count } });
       await trail.close();
     } else for (const name of 'abc') fork(process.argv[1], [name]).on('exit', (code) => (process.exitCode ||= code));`,
  );
  expect(wine(shell, [NODE, onWindows(tools.path('write.mjs'))])).toMatchObject({ status: 0, output: '' });
  expect(new Set(mnema(shell, 'log --json --limit 0').match(/at once \w+/g)).size).toBe(60);
  mnema(shell, 'verify --strict');
});
