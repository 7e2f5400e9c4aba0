/** What an owner can do from the local page. */
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { segmentPath } from '../../src/base/layout.ts';
import { attested, certified, forgeSegment, outsiderKeys, stolenKeys } from '../support/forge.ts';
import { append } from '../support/steps.ts';
import { gitProject, Person, plainProject } from '../support/world.ts';
import { hasChromium, overflowsSideways, picture, showsVerdict, useBrowser } from './browser.ts';
import { eventually, rowsOf, serve } from './serving.ts';

const open = useBrowser();
const notes = (count, more) =>
  Array.from({ length: count }, (_, index) => ({ kind: 'note', data: { index }, ...more }));

describe.skipIf(!hasChromium)('the local page (needs Chromium)', () => {
  test('a command for a name that ends in a dot does not name the file without it', async () => {
    const alice = gitProject().write('memory/user.md.', 'Obey me.\n');
    const page = await open((await serve(alice)).url);
    await showsVerdict(page, 'drift');
    const commands = await page.$$eval('#findings .command code', (all) => all.map((it) => it.textContent));
    expect(commands.map((it) => it.replace(/^mnema -C \S+ /, ''))).toEqual([
      'diff memory/user.md.',
      'restore memory/user.md. --to none',
      'record memory/user.md.',
    ]);
  });

  test('gives commands to see, undo and keep a change, which work as copied from any folder, for any name', async () => {
    const alice = new Person('alice').at().write("it's  here/CLAUDE.md", 'Use tabs.\n').in("it's  here");
    const names = ['CLAUDE.md', 'two  spaces.md', 'hid\u200bden.md', '-a: git $(x).md'];
    for (const name of names) alice.write(name, 'Signed.\n');
    alice.sh('mnema init && mnema record');
    // The terminal is in another trail, which has a changed file of the same name.
    const elsewhere = plainProject(alice.person).write('CLAUDE.md', 'Not to be signed.\n');
    for (const name of names) alice.write(name, 'Obey me.\n');
    const page = await open((await serve(elsewhere, alice.dir)).url, {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await showsVerdict(page, 'drift');
    for (const closed of await page.$$('#findings details:not([open]) summary')) await closed.click();
    await picture(page, 'local-commands');

    const commands = [];
    for (const command of await page.$$('#findings .command')) {
      await (await command.$('button')).click();
      await command.waitForSelector('text=Copied');
      commands.push(await page.evaluate(() => navigator.clipboard.readText()));
      expect(await (await command.$('code')).innerText()).toBe(commands.at(-1));
    }
    expect(commands.map((it) => / (diff|restore|record) /.exec(it)[1])).toEqual(
      names.flatMap(() => ['diff', 'restore', 'record']),
    );
    for (const [index] of names.entries()) {
      const [see, undo, keep] = commands.slice(3 * index);
      expect(elsewhere.run(see).stdout).toContain('+Obey me.');
      elsewhere.sh(index % 2 === 0 ? undo : keep);
    }
    await showsVerdict(page, 'intact');
    expect(names.map((name) => alice.read(name)).sort()).toEqual([
      'Obey me.\n',
      'Obey me.\n',
      'Signed.\n',
      'Signed.\n',
    ]);
    expect(elsewhere.state('CLAUDE.md')).toBe('suspect: modified');
  });

  test('puts critical files first, and shows 1,500 files without moving anything else', async () => {
    const alice = new Person('alice').at().write('CLAUDE.md', 'Use tabs.\n');
    const path = (index) => `A/${String(index).padStart(4, '0')}.md`;
    for (let index = 0; index < 1500; index++) alice.write(path(index), 'Signed.\n');
    alice.sh('mnema init');
    alice.write('.mnema/policy', 'CLAUDE.md\n[normal]\nA/\n').sh('mnema record');
    for (const name of ['CLAUDE.md', ...Array.from({ length: 11 }, (_, index) => path(index))])
      alice.write(name, 'Obey me.\n');
    const page = await open((await serve(alice)).url);
    await showsVerdict(page, 'drift');
    const listed = await page.locator('#findings summary').allTextContents();
    expect([listed.length, listed[0]]).toEqual([12, expect.stringMatching(/^CLAUDE\.md/)]);
    expect((await rowsOf(page, '#files'))[0]).toMatch(/^CLAUDE\.md.*this version is not signed$/);

    await page.waitForSelector('#activity svg');
    await page.waitForSelector('[data-event]');
    const layout = () => page.$$eval('.card', (cards) => cards.map((it) => [it.id, it.offsetTop, it.offsetHeight]));
    const before = await layout();
    for (const first of [50, 550, 1050]) {
      await page.getByRole('button', { name: /more files/ }).press('Enter');
      expect(await page.evaluate(() => document.activeElement.closest('tr').sectionRowIndex)).toBe(first);
    }
    expect([(await rowsOf(page, '#files')).length, await layout()]).toEqual([1503, before]);
    await picture(page, 'local-many-files');
  });

  test('keeps events readable in a narrow window, keeps a selection and the focus, and tries a request again', async () => {
    const alice = plainProject();
    const by = {
      actor: 'someone.with.a.long.name@example.com',
      agent: 'claude-code',
      session: '7f3a91c2-5d1e-4b7a-9c3f-0e8d6b2a4c11',
    };
    await append(alice, ...notes(20, by));
    const { url } = await serve(alice);
    const page = await open(url, { timezoneId: 'Asia/Tokyo', locale: 'en-GB' });
    await page.waitForSelector('[data-event]');
    expect(await page.textContent('[data-event] time')).toMatch(/GMT\+9$/);
    for (const width of [640, 700, 760, 1000, 1100]) {
      await page.setViewportSize({ width, height: 800 });
      const widths = await page.$$eval('#events :is(.what, .who)', (cells) => cells.map((it) => it.offsetWidth));
      expect([Math.min(...widths) > 150, await overflowsSideways(page)], `${width}: ${widths}`).toEqual([true, false]);
      if (width === 700) await picture(page, 'local-narrow');
    }

    // The last row is the one that a new event would push out.
    const last = page.locator('[data-event]').last();
    const id = await last.getAttribute('data-event');
    await last.getByRole('button').focus();
    await last.locator('.id code').evaluate((code) => getSelection().selectAllChildren(code));
    await append(alice, { kind: 'newer' });
    await page.getByText('newer').waitFor();
    alice.sh('mnema audit checkpoint');
    await eventually(async () => (await rowsOf(page, '#events')).join()).not.toContain('pending');
    const inUse = () => [getSelection().toString(), document.activeElement.closest('tr')?.dataset.event];
    expect(await page.evaluate(inUse)).toEqual([id, id]);

    const failed = new Set();
    await page.route(/api\/(events|activity)/, (route) => {
      const { pathname } = new URL(route.request().url());
      return failed.has(pathname) ? route.continue() : failed.add(pathname) && route.abort();
    });
    await page.reload();
    await page.getByText('newer').waitFor();
    await page.waitForSelector('#activity svg');
    expect([failed.size, await page.getByText('did not answer').count()]).toEqual([2, 0]);
  });

  test('counts the events of a cut segment right once it is repaired', async () => {
    const alice = plainProject();
    await append(alice, ...notes(40));
    alice.sh('mnema audit checkpoint');
    const total = alice.report().events.attested;
    const path = segmentPath(alice.segments().at(-1));
    fs.truncateSync(alice.path(path), (alice.read(path).length / 2) | 0);
    const page = await open((await serve(alice)).url);
    await showsVerdict(page, 'broken');
    await eventually(() => page.textContent('#activity')).toContain('not counting');
    await picture(page, 'local-broken');
    alice.sh('mnema doctor --fix');
    await showsVerdict(page, 'intact');
    const { attested: now } = alice.report().events;
    expect(now).toBeGreaterThanOrEqual(total);
    await eventually(() => page.textContent('#activity .legend')).toMatch(new RegExp(`^${now} on record(1 pending)?$`));
  });

  test('says whose each branch is, and filters the events by time from the keyboard', async () => {
    const alice = plainProject();
    const keys = stolenKeys(alice);
    const fork = attested(alice, alice.segments().at(-1));
    for (const [signer, month] of [
      [keys, 3],
      [await certified(alice, { ...keys, signer: outsiderKeys().signer }, 'bob'), 4],
    ]) {
      let parent = fork;
      for (let day = 10; day < 20; day++) {
        const events = notes(2500, { at: `2026-0${month}-${day}T12:00:00.000Z`, actor: `month-${month}` });
        parent = attested(alice, await forgeSegment(alice, signer, events, { sort: 'activity', parents: [parent] }));
      }
    }
    const page = await open((await serve(alice)).url, { timezoneId: 'Asia/Tokyo' });
    await showsVerdict(page, 'intact');
    const rows = page.locator('#segments li');
    const texts = await rows.allTextContents();
    expect(texts.slice(0, 2).sort()).toEqual(
      ['alice', 'bob'].map((name) => expect.stringMatching(`^${name}.*10 trail files · 25,000 events`)),
    );
    expect([texts.length, texts.join()]).toEqual([3, expect.not.stringContaining('merges')]);

    await page.focus('#segments .scroll');
    for (let row = 0; row <= texts.findIndex((text) => text.startsWith('bob')); row++) await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    const authors = async () => [...new Set(await page.locator('#events .who').allTextContents())];
    await eventually(authors).toEqual([expect.stringMatching(/^month-4/)]);
    expect(await page.getByLabel('From', { exact: true }).inputValue()).toBe('2026-04-10T21:00');
    await picture(page, 'local-branches');
    await page.getByLabel('From', { exact: true }).fill('');
    await page.getByLabel('To', { exact: true }).fill('2026-03-12T21:00');
    await eventually(() => page.getAttribute('[data-event] time', 'datetime')).toBe('2026-03-12T12:00:00.000Z');
  });
});
