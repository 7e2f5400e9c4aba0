// Commands that are run once or rarely, on a small trail. `before` makes the occasion for each run.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { mnema, run, runtime, site, time } from './measure.mjs';
import { attempt, row } from './results.mjs';
import { commit, eventLines, smallTrail, write } from './samples.mjs';

async function rare() {
  const where = smallTrail(`rare-${randomUUID()}`);
  const git = (...args) => run(where, ['git', '-c', 'core.hooksPath=/dev/null', ...args]);
  const edit = (path = 'CLAUDE.md') => write(where, path, `Rule ${randomUUID()}\n`);
  const newest = (folder) => {
    const names = fs
      .readdirSync(join(where.cwd, folder))
      .sort((a, b) => (Number.parseInt(a, 10) || 0) - (Number.parseInt(b, 10) || 0));
    return join(where.cwd, folder, names.at(-1));
  };
  const seal = () => run(where, ['mnema', 'ingest'], { stdin: eventLines(2) });
  const publish = () => {
    commit(where);
    git('push', '-q');
  };
  const fresh = `fresh-${runtime.major}`;
  const clean = () => {
    fs.rmSync(site(fresh).base, { recursive: true });
    run(site(fresh), ['git', 'init', '-q']);
  };
  const inFresh = (name) => [name, undefined, { before: clean, at: site(fresh) }];
  const hook = (hook_event_name) => {
    const call = { tool_name: 'Write', tool_input: { file_path: 'memory/0/note-1.md' }, tool_use_id: 'call' };
    run(where, ['mnema', 'hook', 'claude-code'], {
      input: JSON.stringify({ hook_event_name, session_id: name, cwd: where.cwd, ...call }),
    });
  };
  const loggedWrite = () => {
    name = randomUUID();
    hook('PreToolUse');
    edit('memory/0/note-1.md');
    hook('PostToolUse');
  };
  /** A new branch, key, session or finding, as `before` has made it. */
  let name;

  /** The words, the further arguments, and the options. */
  const commands = [
    ['--version'],
    ['--help'],
    inFresh('init'),
    inFresh('policy-init'),
    ['policy-init --update'],
    ['hooks uninstall', undefined, { before: () => mnema(where, 'hooks', 'install') }],
    ['hooks install'],
    ['agent uninstall claude-code', undefined, { before: () => mnema(where, 'agent', 'install', 'claude-code') }],
    ['agent install claude-code'],
    [
      'project trust',
      () => [name],
      {
        before: () => {
          name = mnema(where, 'project', 'id');
        },
      },
    ],
    ['project secret import', undefined, { input: mnema(where, 'project', 'secret', 'export') }],
    ['allow', () => ['CLAUDE.md'], { before: edit }],
    ['memory sign', undefined, { before: edit }],
    ['audit checkpoint', undefined, { before: loggedWrite }],
    ['undo --yes', () => ['--session', name], { before: loggedWrite }],
    [
      'audit reattest',
      undefined,
      {
        before: () => {
          seal();
          fs.rmSync(newest('.mnema/audit/attest'));
        },
      },
    ],
    [
      'doctor --fix',
      undefined,
      {
        before: () => {
          seal();
          fs.rmSync(newest('.mnema/audit'));
        },
      },
    ],
    [
      'audit archive --all',
      undefined,
      {
        before: () => {
          seal();
          publish();
        },
      },
    ],
    [
      'approve --yes',
      () => [`origin/${name}`],
      {
        before: () => {
          name = randomUUID();
          mnema(where, 'record');
          seal();
          publish();
          edit();
          git('commit', '-qam', 'A proposal');
          git('push', '-q', 'origin', `HEAD:refs/heads/${name}`);
          git('reset', '-q', '--hard', 'HEAD~');
        },
      },
    ],
    [
      'audit accept',
      () => [name, '--reason', 'A stray file'],
      {
        before: () => {
          write(where, `.mnema/audit/${randomUUID()}.jsonl`, 'stray\n');
          name = JSON.parse(run(where, ['mnema', 'verify', '--json'], { status: 1, capture: true }).stdout).findings[0]
            .id;
        },
      },
    ],
    [
      'keys revoke',
      () => [name],
      {
        before: () => {
          name = randomUUID();
          mnema(where, 'project', 'secret', 'export', '--agent', name);
        },
      },
    ],
    ['project secret rotate'],
    ['forget --all'],
    ['anchor-add git-signed --offline', () => ['--url', join(where.base, randomUUID())]],
  ];
  for (const [words, more, { at = where, ...options } = {}] of commands) {
    const argv = () => ['mnema', ...words.split(' '), ...(more?.() ?? [])];
    await attempt(words, () => row('a small trail', `\`${words}\``, time(at, argv, options)));
  }
}

export const RARE_SET_UPS = { 'rare commands': rare };
