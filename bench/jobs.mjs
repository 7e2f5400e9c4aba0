// What is timed on every sample. A job's `setUp` may return more arguments, and its `tearDown` leaves the sample green.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { run } from './measure.mjs';
import { eventLines, write } from './samples.mjs';

const NOTE = 'memory/0/note-1.md';

export function jobs(where) {
  const mnema = (...args) => run(where, ['mnema', ...args], { capture: true }).stdout.trim();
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

  return [
    command('verify --strict', { against: 'floor' }),
    command('doctor', { against: 'floor' }),
    command('status', { against: 'floor' }),
    command('memory verify', { against: 'floor' }),
    command('verify --rev HEAD'),
    command('audit verify', { against: 'floor' }),
    command('log --actor user-7 --limit 100'),
    command('log --limit 0 --json', { against: 'floor' }),
    command('log --orphans', { against: 'floor' }),
    command('skill-stats'),
    command('keys list'),
    command('project id'),
    command('project secret export'),
    command('forget --dry-run --all'),
    command(`blame ${NOTE}`),
    { name: '`audit export`', argv: ['mnema', 'audit', 'export', '--force', bundle], against: 'floor' },
    {
      name: '`audit verify --bundle`',
      argv: ['mnema', 'audit', 'verify', '--bundle', bundle],
      setUp: () => {
        mnema('audit', 'export', '--force', bundle);
        return ['--trust', mnema('project', 'id')];
      },
      against: 'floor',
    },
    command('diff', { setUp: edit, tearDown: settle }),
    command(`restore ${NOTE}`, { before: edit, tearDown: settle }),
    { name: '`record`, one changed file', argv: ['mnema', 'record'], before: edit, tearDown: settle },
    { name: '`ingest`, two events', argv: ['mnema', 'ingest'], stdin: eventLines(2), tearDown: settle },
    {
      name: '`hook`, before a file tool',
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
    { name: '`hook`, at the start of a session', argv: HOOK, input: hook('SessionStart') },
    {
      name: 'a commit with no hooks',
      argv: ['git', '-c', 'core.hooksPath=/dev/null', 'commit', '-qm', 'work'],
      before: source,
    },
    { name: 'a commit of other files', argv: ['git', 'commit', '-qm', 'work'], before: source },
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
