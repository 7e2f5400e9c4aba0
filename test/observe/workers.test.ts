import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { answer, logged } from '../support/agent.ts';
import { textUnder } from '../support/audited.ts';
import { project } from '../support/steps.ts';
import { plainProject, ROOT } from '../support/world.ts';

/** Memory handlers that append a line, behind the Anthropic wrapper. */
const worker = (name, path, count) => `
  import fs from 'node:fs/promises';
  import { openTrail } from '${ROOT}dist/lib/index.js';
  import { wrap } from '${ROOT}dist/lib/anthropic.js';
  const trail = await openTrail('.');
  const handlers = { str_replace() {}, insert: ({ insert_text }) => fs.appendFile('memory/${path}', insert_text) };
  const memory = wrap(handlers, { trail, memories: 'memory', actor: '${name}', tenant: 'of-${name}' });
  for (let n = 0; n < ${count}; n++) await memory.insert({ path: '/memories/${path}', insert_text: '${name} line ' + n + '\\n' });
  await trail.close();`;

const run = (shell, script) =>
  promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd: shell.dir, env: shell.env });

test('four processes write one file, and each line is credited to the one that wrote it, with its tenant', async () => {
  const shell = plainProject();
  await Promise.all(['a', 'b', 'c', 'd'].map((name) => run(shell, worker(name, 'user.md', 8))));
  const lines = answer(shell, 'blame memory/user.md').lines.slice(1);
  expect(lines).toHaveLength(32);
  expect(lines.map(({ actor }) => actor)).toEqual(lines.map(({ text }) => text[0]));
  expect(logged(shell, '--kind write --tenant of-c')).toHaveLength(8);
});

test('what a call writes into an ignored file stays out of the trail, even where payloads are shared', async () => {
  const shell = project().write('.gitignore', 'mine.md\n').write('.mnema/config.json', '{"capture":"shared"}\n');
  shell.sh('mnema record');
  await run(shell, worker('private', 'mine.md', 1));
  await run(shell, worker('public', 'user.md', 1));
  expect(textUnder(shell.path('.mnema')).match(/\w+ line 0/g)).toEqual(['public line 0']);
});
