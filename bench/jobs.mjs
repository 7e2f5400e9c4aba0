// What is timed on every sample. A job's `setUp` may return more arguments, and its `tearDown` leaves the sample green.
// Every job is timed on the small sample. One with `on` is timed on those others only that the pattern matches.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { BIN, mnema as mnemaIn, run, runtime } from './measure.mjs';
import { eventLines, write } from './samples.mjs';
import { BARE_COMMIT, FRESH_CLONE, PROMPT } from './targets.mjs';

const NOTE = 'memory/0/note-1.md';

export function jobs(where) {
  const mnema = (...args) => mnemaIn(where, ...args);
  const git = (...args) => run(where, ['git', ...args]);
  const edit = () => write(where, NOTE, `Note ${randomUUID()}\n`);
  const sign = () => {
    edit();
    mnema('record');
  };
  const settle = () => {
    mnema('record');
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', 'settle');
  };
  const hook = (event, tool) => {
    const tool_input = tool === 'Bash' ? { command: 'ls' } : { file_path: join(where.cwd, NOTE) };
    return JSON.stringify({
      hook_event_name: event,
      session_id: 's',
      cwd: where.cwd,
      tool_name: tool,
      tool_input,
      tool_use_id: 'call',
      prompt: 'Go on.',
    });
  };
  const HOOK = ['mnema', 'hook', 'claude-code'];
  const send = (event, tool) => run(where, HOOK, { input: hook(event, tool) });
  const bundle = join(where.base, 'bundle');
  const command = (line, more) => ({ name: `\`${line}\``, argv: ['mnema', ...line.split(' ')], ...more });
  const source = () => {
    write(where, 'src/main.js', `// ${randomUUID()}\n`);
    git('add', 'src/main.js');
  };

  const [clone, stranger] = ['clone', 'stranger'].map((name) => join(where.base, name));
  const asStranger = (name, ...args) => ({
    name,
    argv: [
      'env',
      `MNEMA_HOME=${stranger}`,
      runtime.path,
      BIN,
      '-C',
      clone,
      'verify',
      '--strict',
      '--require',
      'history',
      ...args,
    ],
    setUp: () => {
      fs.rmSync(clone, { recursive: true, force: true });
      git('clone', '-q', '.', clone);
      return ['--trust', mnema('project', 'id')];
    },
    before: () => fs.rmSync(stranger, { recursive: true, force: true }),
  });
  // These cost what another job does, or grow with only some kinds of sample.
  const [alike, byEvents, byTrail, byFiles] = [/^$/, /events/, /events|segments/, /files|large/].map((on) => ({ on }));

  return [
    command('verify --strict'),
    command('doctor'),
    command('status', alike),
    command('status --all', alike),
    command('memory verify', alike),
    command('verify --rev HEAD', { on: /events|files|large/ }),
    command('audit verify', byTrail),
    { ...asStranger(FRESH_CLONE), on: /segments|large/ },
    { ...asStranger('the same with `--base`', '--base', 'HEAD'), on: /segments|large/ },
    command('coverage', byFiles),
    command('log --actor user-7 --limit 100', byTrail),
    command('log --limit 0 --json', byEvents),
    command('log --orphans', byEvents),
    command('skill-stats', byEvents),
    command('session', byEvents),
    { name: '`session <id>`', argv: ['mnema', 'session', 'session-0'], ...byEvents },
    command('keys list', alike),
    command('project id', alike),
    command('project secret export', alike),
    command('forget --dry-run --all', byEvents),
    command(`blame ${NOTE}`),
    { name: '`audit export`', argv: ['mnema', 'audit', 'export', '--force', bundle], ...byTrail },
    {
      name: '`audit verify --bundle`',
      on: /segments/,
      argv: ['mnema', 'audit', 'verify', '--bundle', bundle],
      setUp: () => {
        mnema('audit', 'export', '--force', bundle);
        return ['--trust', mnema('project', 'id')];
      },
    },
    command('run -- true', alike),
    command('test -- true', { ...alike, tearDown: settle }),
    command('diff', { ...alike, setUp: edit, tearDown: settle }),
    command(`restore ${NOTE}`, { before: edit, tearDown: settle }),
    { name: '`record`, one changed file', argv: ['mnema', 'record'], before: edit, tearDown: settle },
    { name: '`ingest`, two events', argv: ['mnema', 'ingest'], stdin: eventLines(2), tearDown: settle },
    {
      name: '`hook`, before a file tool',
      ...alike,
      argv: HOOK,
      input: hook('PreToolUse', 'Write'),
      before: () => send('PostToolUse', 'Write'),
    },
    {
      name: '`hook`, after a file tool',
      argv: HOOK,
      input: hook('PostToolUse', 'Write'),
      before: () => {
        send('PreToolUse', 'Write');
        edit();
      },
      tearDown: settle,
    },
    {
      name: '`hook`, after a shell command',
      argv: HOOK,
      input: hook('PostToolUse', 'Bash'),
      before: () => send('PreToolUse', 'Bash'),
    },
    { name: '`hook`, before a read', argv: HOOK, input: hook('PreToolUse', 'Read'), ...alike },
    { name: PROMPT, argv: HOOK, input: hook('UserPromptSubmit') },
    { name: '`hook`, at the end of a turn', argv: HOOK, input: hook('Stop'), ...alike },
    { name: '`hook`, at the start of a session', ...alike, argv: HOOK, input: hook('SessionStart'), tearDown: settle },
    {
      name: BARE_COMMIT,
      argv: ['git', '-c', 'core.hooksPath=/dev/null', 'commit', '-qm', 'work'],
      before: source,
    },
    { name: 'a commit of other files', ...alike, argv: ['git', 'commit', '-qm', 'work'], before: source },
    { name: 'a commit of a signed file', argv: ['git', 'commit', '-qam', 'work'], before: sign },
    {
      name: 'a push',
      argv: ['git', 'push', '-q'],
      before: () => {
        sign();
        git('commit', '-qam', 'work');
      },
    },
  ];
}
