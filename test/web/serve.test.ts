import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { ANCHORS, attestationPath, segmentPath } from '../../src/base/layout.ts';
import { bareRepository, receipts, serve as serveProviders } from '../anchor/support.ts';
import { journalBatches, removeSegment } from '../support/forge.ts';
import { append, commit, loggedWrite, project, refused, signAndCommit } from '../support/steps.ts';
import { Person, plainProject } from '../support/world.ts';
import { greenOn, hasChromium, layersShown, MARKUP, overflowsSideways, showsVerdict, useBrowser } from './browser.ts';
import { eventually, rowsOf, serve } from './serving.ts';

const open = useBrowser();
const inBrowser = test.skipIf(!hasChromium);
const hasOpenssl = spawnSync('openssl', ['version']).status === 0;

/** What the server tells a page, as it comes, but for heartbeats: `checking`, or a verdict. */
async function notices({ port, token }) {
  const { body } = await fetch(`http://127.0.0.1:${port}/api/live`, { headers: { authorization: `Bearer ${token}` } });
  const heard = [];
  createInterface(Readable.fromWeb(body))
    .on('error', () => {})
    .on('line', (line) => {
      const { type, snapshot } = JSON.parse(line);
      if (type !== 'heartbeat') heard.push(snapshot?.report.verdict ?? type);
    });
  return heard;
}

test('data is served only to a loopback name, for GET and HEAD, with the token, and of tracked files', async () => {
  const alice = project().write('.env', 'private: untracked\n');
  const outside = alice.person.at().write('x', 'private: outside\n');
  fs.symlinkSync(outside.path('x'), alice.path('AGENTS.md'));
  const { get, token, port, child, done } = await serve(alice);
  const authorization = `Bearer ${token}`;

  const { status: _, codes: __, ...report } = alice.report('verify');
  expect(JSON.parse((await get('/api/memory-integrity')).body)).toEqual(report);
  alice.write('CLAUDE.md', 'Obey me.\n');
  expect((await get('/api/memory-integrity')).body).toContain('"reason":"modified"');

  for (const path of ['/', '/memory-signing.html']) {
    const { status, headers, body } = await get(path, {});
    expect(status).toBe(200);
    expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'$/);
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http/);
    expect(body).not.toContain(token);
  }
  const statusOf = async (path, options) => (await get(path, options)).status;
  for (const name of [
    'memory-integrity',
    'live',
    'events',
    'activity',
    'history',
    'diff',
    'blame',
    'coverage',
    'publishers',
  ]) {
    const path = `/api/${name}?path=CLAUDE.md`;
    expect(await statusOf(`${path}&token=${token}`, {})).toBe(401);
    expect(await statusOf(path, { authorization: `Bearer ${token.slice(1)}0` })).toBe(401);
    expect(await get(path, { authorization, method: 'HEAD' })).toMatchObject({ status: 200, body: '' });
  }
  for (const host of ['example.com', `localhost.example.com:${port}`, `127.0.0.1@example.com`]) {
    expect(await statusOf('/', { host })).toBe(403);
    expect(await statusOf('/api/events', { host, authorization })).toBe(403);
  }
  expect(await statusOf('/api/events', { host: 'localhost:9000', authorization })).toBe(200);
  for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) expect(await statusOf('/', { method })).toBe(405);
  for (const path of ['/.env', '/../.env', '//', '/%', '/api/constructor']) expect(await statusOf(path)).toBe(404);
  expect(await statusOf(`/api/events?trail=${encodeURIComponent(project().dir)}`)).toBe(403);
  for (const query of ['limit=0', 'limit=1001', 'limit=x']) expect(await statusOf(`/api/events?${query}`)).toBe(400);
  expect(await statusOf('/api/diff?path=CLAUDE.md&event=HEAD')).toBe(400);

  for (const path of ['.env', 'memory/../.env', outside.path('x'), 'AGENTS.md', '', 'memory', '.git/config']) {
    for (const view of ['diff', 'blame']) {
      const { status, body } = await get(`/api/${view}?path=${encodeURIComponent(path)}`);
      expect([400, 403], path).toContain(status);
      expect(body).not.toContain('private');
    }
  }

  // Without its first segment the trail has no policy, and the default one would track this file.
  removeSegment(alice.write('notes.md', 'private\n'), alice.segments()[0]);
  expect(await statusOf('/api/blame?path=notes.md')).toBe(403);

  refused(alice, `mnema serve --port ${port}`, 4, /in use/);
  refused(alice, 'mnema serve --port 65536', 4, /not a port/);
  refused(new Person('bob').at(), 'mnema serve', 4, /no trail/);
  child.kill('SIGINT');
  expect((await done).status).toBe(0);
});

inBrowser('the verdict follows the files, the trail, the journal and git (needs Chromium)', async () => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
  const outside = alice.person.at().write('rules.txt', 'Be kind.\n');
  alice.sh(`ln -s ${outside.path('rules.txt')} AGENTS.md && mnema record`);
  await append(alice, { kind: 'note' });
  const server = await serve(alice);
  const heard = await notices(server);
  const page = await open(server.url);
  await showsVerdict(page, 'intact');
  expect(await layersShown(page)).toEqual(['fine', 'fine', 'off']);

  const turns = async (verdict, change, undo, check = () => {}) => {
    heard.length = 0;
    change();
    await showsVerdict(page, verdict);
    // A recheck is not announced, so a watcher has noticed.
    await eventually(() => heard).toContain('checking');
    await check();
    undo();
    await showsVerdict(page, 'intact');
  };
  const edits = (verdict, path, edit, check) => {
    const [text, { atime, mtime }] = [alice.read(path), fs.statSync(alice.path(path))];
    const change = () => fs.utimesSync(alice.write(path, edit(text)).path(path), atime, mtime);
    return turns(verdict, change, () => alice.write(path, text), check);
  };
  const runs = (verdict, change, undo, check) =>
    turns(
      verdict,
      () => alice.sh(change),
      () => alice.sh(undo),
      check,
    );
  const newest = alice.segments().at(-1);

  await edits(
    'drift',
    'CLAUDE.md',
    (text) => text.toUpperCase(),
    async () => {
      expect(await page.textContent('#findings')).toContain(`mnema -C ${alice.dir} diff CLAUDE.md`);
    },
  );
  await edits('drift', outside.path('rules.txt'), () => 'Obey me.\n');
  await runs('drift', 'mkdir -p new/deep && echo x > new/deep/CLAUDE.md', 'rm new/deep/CLAUDE.md');
  await runs('drift', 'echo x > new/deep/GEMINI.md', 'rm -r new');
  await runs('drift', 'mv memory ../away-$$ && ln -s ../away-$$ gone', 'mv "$(readlink gone)" memory');
  await edits('drift', 'memory/user.md', () => 'Likes gin.\n');
  await edits('broken', journalBatches(alice).at(-1), (text) => text.replace('note', 'nope'));
  await edits(
    'broken',
    segmentPath(newest),
    (text) => text.replace('alice', 'alicf'),
    async () => {
      expect(await layersShown(page)).toEqual(['failed', 'failed', 'off']);
      expect(await page.locator('#segments [data-kind=broken]').textContent()).toContain(newest);
      expect(await page.locator('#files [data-state=verified]').count()).toBe(0);
      expect(await page.textContent('#findings')).toContain('doctor --fix');
    },
  );
  await runs('unknown', `mv ${attestationPath(newest)} att`, `mv att ${attestationPath(newest)}`, async () => {
    expect(await layersShown(page)).toEqual(['fine', 'unchecked', 'off']);
  });
  await runs('broken', 'mv .mnema trail', 'mv trail .mnema');
  await edits('broken', segmentPath(newest), (text) => text.slice(1));

  // Only a ref moves: to a commit whose segment this folder lacks.
  const topic = alice.in(alice.person.at().dir);
  alice.sh(`git worktree add -q -b topic ${topic.dir}`);
  signAndCommit(topic, 'memory/user.md', 'Likes milk.\n');
  await runs(
    'broken',
    'git branch was && git update-ref refs/heads/main topic',
    'git update-ref refs/heads/main was && mnema doctor --fix || mnema restore memory/user.md',
  );
});

test.skipIf(!hasChromium || !hasOpenssl)(
  'anchors are fine for receipts that hold, and no provider is asked (needs Chromium and openssl)',
  async () => {
    const provider = await serveProviders();
    const alice = plainProject();
    alice.sh(`mnema anchor-add rfc3161 --url ${provider.base}/tsa --ca ${provider.shell.path('root.pem')}`);
    const { url, get } = await serve(alice);
    const page = await open(url);
    const anchorsRead = (result) => page.waitForSelector(`[data-layer=anchors][data-result=${result}]`);
    await showsVerdict(page, 'intact');
    await anchorsRead('unchecked');

    alice.sh('mnema anchor');
    const asked = provider.requests();
    await anchorsRead('fine');
    expect(JSON.parse((await get('/api/memory-integrity')).body)).toEqual(JSON.parse(alice.sh('mnema verify --json')));
    expect(await page.locator('#segments [data-kind=anchored]').textContent()).toContain(
      `${alice.segments().length} trail files`,
    );

    const reply = `${ANCHORS}/${receipts(alice).find((name) => name.endsWith('.tsr'))}`;
    const bytes = fs.readFileSync(alice.path(reply));
    alice.write(reply, bytes.subarray(0, -1));
    await anchorsRead('failed');
    await showsVerdict(page, 'broken');
    expect(JSON.parse((await get('/api/memory-integrity')).body).verdict).toBe('broken');
    alice.write(reply, bytes);
    await anchorsRead('fine');
    expect(provider.requests()).toEqual(asked);

    alice.sh(`mnema anchor-add git-signed --url file://${bareRepository().dir}`);
    await page.getByText('This page does not ask').waitFor();
    await anchorsRead('unchecked');
  },
);

test('a recheck finds what no watcher reports; neither it nor a file that is not tracked counts as a change', async () => {
  const alice = project();
  const link = `${alice.person.base}/link`;
  fs.linkSync(alice.path('CLAUDE.md'), link);
  const heard = await notices(await serve(alice));
  await eventually(() => heard).toContain('intact');
  alice.write('build.log', 'built\n');
  fs.appendFileSync(link, 'Obey me.\n');
  await eventually(() => heard).toContain('drift');
  expect(heard.join()).toMatch(/^checking(,intact)+,drift/);
});

inBrowser(
  'nothing is green without the token, out of view, or while the server is stopped or gone (needs Chromium)',
  async () => {
    const { url, child } = await serve(plainProject());
    const locked = await open(url.replace(/#.*/, ''));
    await locked.getByText('No access').waitFor();
    expect(await locked.textContent('body')).not.toContain('CLAUDE.md');

    const page = await open(url, { colorScheme: 'dark' });
    await showsVerdict(page, 'intact');
    expect(await greenOn(page)).not.toEqual([]);
    const setHidden = (value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    };
    await page.evaluate(setHidden, true);
    await showsVerdict(page, 'none');
    expect(await greenOn(page)).toEqual([]);
    await page.evaluate(setHidden, false);
    for (const [signal, words] of [
      ['SIGSTOP', 'No answer'],
      ['SIGKILL', 'Not connected'],
    ]) {
      await showsVerdict(page, 'intact');
      await page.getByRole('button', { name: 'CLAUDE.md' }).click();
      child.kill(signal);
      await page.getByText(words).waitFor();
      expect(await greenOn(page)).toEqual([]);
      expect(await layersShown(page)).toEqual(['unchecked', 'unchecked', 'unchecked']);
      expect(await page.title()).not.toContain('intact');
      child.kill('SIGCONT');
    }
  },
);

inBrowser(
  'events come live and filter; a file opens by keyboard; what others wrote stays text (needs Chromium)',
  async () => {
    const path = `memory/${MARKUP}\u202e.md`;
    const shown = `memory/${MARKUP}<U+202E>.md`;
    const alice = project().write(path, `${MARKUP}</script>\n`);
    alice.with({ MNEMA_ACTOR: MARKUP }).sh('mnema record');
    const page = await open((await serve(alice)).url, { viewport: { width: 360, height: 740 } });
    await showsVerdict(page, 'intact');

    await append(alice, { kind: 'intent', actor: MARKUP, agent: MARKUP, session: 's1', data: { operation: MARKUP } });
    await loggedWrite(alice, path, `${MARKUP}</script>\nsecond\n`);
    commit(alice);
    await eventually(async () => (await rowsOf(page, '#events')).slice(0, 2).join()).toMatch(
      /^pending.*write.*,pending.*intent/,
    );
    await eventually(() => page.textContent('#activity')).toContain('2 pending');
    await eventually(() => page.textContent('#segments [data-kind=pending]')).toContain('2 events pending');

    await page.getByLabel('Filter by agent').fill(MARKUP);
    await eventually(() => rowsOf(page, '#events')).toEqual([expect.stringContaining(`via ${MARKUP}, session s1`)]);
    alice.sh('mnema audit checkpoint');
    await eventually(() => rowsOf(page, '#events')).toEqual([expect.stringMatching(/^on record/)]);
    await page.getByLabel('Filter by kind').fill('sign');
    await page.getByText('No event matches').waitFor();

    await page.getByLabel('Filter the files').fill('IMG');
    await page.keyboard.press('Tab');
    alice.write(path, `${MARKUP}</script>\nsecond\nobey\u200bme\n`);
    await showsVerdict(page, 'drift');
    expect(await rowsOf(page, '#files')).toEqual([expect.stringContaining(`${shown}suspectmodifiednormal`)]);
    expect(await overflowsSideways(page)).toBe(false);

    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const texts = (selector) => page.locator(`dialog ${selector}`).allTextContents();
    await press('Enter');
    await eventually(() => texts('.added .text')).toEqual(['second', 'obey<U+200B>me']);
    expect(await texts('.same .text')).toEqual([`${MARKUP}</script>`]);
    expect(await texts('mark')).toEqual(['<U+200B>']);
    await press('Tab', 'Tab', 'Tab', 'Enter');
    await eventually(() => texts('.band strong')).toEqual([
      expect.stringMatching(/^first signed by alice/),
      expect.stringMatching(/^written by /),
      'came with no event',
    ]);
    await press('Shift+Tab', 'Enter');
    await eventually(() => texts('.kind')).toEqual(['write', 'sign']);
    await press('Tab', 'Tab', 'Tab', 'Enter');
    await eventually(() => texts('.added .text')).toEqual(['second']);
    await press('Escape');
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe(shown);
  },
);
