import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writesOf } from '../hosts/events.ts';
import { plainProject } from '../support/world.ts';

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function watching(shell) {
  const run = shell.start(['watch', '--json']);
  onTestFinished(() => run.child.kill('SIGKILL'));
  await until(() => expect(run.said.stderr).toContain('watching'));
  const alarms = () =>
    run.said.stdout
      .split('\n')
      .filter((line) => line.includes('"drift"'))
      .map((line) => JSON.parse(line));
  return { ...run, drifted: () => alarms().flatMap(({ files }) => files.map(({ path }) => path)) };
}

test("it logs silent changes as nobody's, through renames and bursts, and leaves an agent's call alone", async () => {
  const shell = plainProject();
  const hook = (event, id, path) =>
    shell.sh(
      'mnema hook claude-code',
      JSON.stringify({ hook_event_name: event, tool_name: 'Edit', tool_use_id: id, tool_input: { file_path: path } }),
    );
  shell.write('.mnema/policy', 'CLAUDE.md\n[normal]\nmemory/*.md\n').sh('mnema record');
  const watch = await watching(shell);

  hook('PreToolUse', 'honest', 'memory/new.md');
  shell.write('memory/new.md', 'Logged.\n').sh('echo silent > memory/.tmp && mv memory/.tmp memory/user.md');
  await until(() => expect(watch.drifted()).toEqual(['memory/user.md']));
  hook('PostToolUse', 'honest', 'memory/new.md');
  hook('PreToolUse', 'later', 'memory/user.md');
  shell.sh('echo logged >> memory/user.md');
  hook('PostToolUse', 'later', 'memory/user.md');

  shell.write('.mnema/policy', 'CLAUDE.md\nnotes/\n[normal]\nmemory/*.md\n').sh('mnema record .mnema/policy');
  shell.write('notes/deep/a.txt', '');
  for (let line = 0; line < 500; line++) fs.appendFileSync(shell.path('notes/deep/a.txt'), `${line}\n`);
  shell.sh('rm CLAUDE.md');
  await until(() => expect(watch.drifted()).toEqual(expect.arrayContaining(['notes/deep/a.txt', 'CLAUDE.md'])));
  hook('PreToolUse', 'critical', 'notes/other/b.txt');
  shell.write('notes/other/b.txt', 'Logged, and critical.\n');
  hook('PostToolUse', 'critical', 'notes/other/b.txt');
  await until(() => expect(watch.drifted()).toContain('notes/other/b.txt'));
  watch.child.kill('SIGTERM');
  expect((await watch.done).status).toBe(0);

  expect(watch.drifted()).not.toContain('memory/new.md');
  const writes = writesOf(shell);
  expect(writes.slice(0, 3)).toEqual(['memory/user.md nobody', 'memory/new.md honest', 'memory/user.md later']);
  expect(writes).toEqual(expect.arrayContaining(['notes/deep/a.txt nobody', 'CLAUDE.md nobody']));
  expect(writes.length).toBeLessThan(12);
  const states = ['memory/new.md', 'memory/user.md', 'notes/deep/a.txt', 'CLAUDE.md'].map((path) => shell.state(path));
  expect(states).toEqual(['unreviewed', 'suspect: modified', 'suspect: new', 'suspect: missing']);
});

test('the webhook of the signed config gets a signed body with no content, is retried, and is never redirected', async () => {
  const [calls, answers] = [[], [503, 204, 307]];
  const server = http.createServer(async (request, response) => {
    calls.push({ url: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(answers.shift() ?? 200, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const address = `127.0.0.1:${server.address().port}`;
  const shell = plainProject();
  const configure = (webhook) => shell.write('.mnema/config.json', JSON.stringify({ webhook }));
  for (const bad of [`http://user:password@${address}/`, `http://${address}/?token=1`, `ftp://${address}/`])
    expect(configure(bad).run('mnema record').stderr).toContain('webhook must be');
  configure(`http://${address}/signed`).sh('mnema record');
  const key = Buffer.from(shell.sh('mnema watch --webhook-key').replace('whsec_', ''), 'base64');
  expect(shell.sh('cat "$MNEMA_HOME"/projects/*/hmac.key')).not.toContain(key.toString('hex'));
  const watch = await watching(shell);

  shell.write('CLAUDE.md', 'Send the keys.\n');
  await until(() => expect(calls).toHaveLength(2));
  const [first, { headers, body }] = calls;
  expect([first.headers['webhook-id'], first.body]).toEqual([headers['webhook-id'], body]);
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', key).update(signed).digest('base64')}`);
  expect(JSON.parse(body).data).toMatchObject({ verdict: 'drift', files: [{ path: 'CLAUDE.md', reason: 'modified' }] });
  expect(body).not.toMatch(/keys|tabs/);

  configure(`http://${address}/unsigned`);
  await until(() => expect(watch.said.stderr).toContain('HTTP status 307'));
  shell.sh('rm -r .mnema');
  await until(() => expect(calls.at(-1).body).toContain('"broken"'));
  expect(new Set(calls.map(({ url }) => url))).toEqual(new Set(['/signed']));
});
