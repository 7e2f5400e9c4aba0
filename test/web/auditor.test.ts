/** What someone with no repository is told of a bundle: by the page in Chromium and in Firefox, and by the command. */
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import puppeteer from 'puppeteer-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ANCHORS } from '../../src/base/layout.ts';
import { sha256 } from '../../src/crypto/node.ts';
import { packageVersion } from '../../src/workspace/package-files.ts';
import { receipts, serve as serveProviders } from '../anchor/support.ts';
import { editLines, projectOf } from '../support/forge.ts';
import { loggedWrite, refused, sign } from '../support/steps.ts';
import { Person, plainProject, scratch } from '../support/world.ts';
import { greenOn, hasChromium, overflowsSideways, picture, programNamed, showsVerdict, useBrowser } from './browser.ts';
import { bundleOf, copyOf, PAGE } from './bundles.ts';

const firefox = programNamed('firefox-esr', 'firefox');
const hasPrograms = hasChromium && !!programNamed('openssl') && !!programNamed('pdftotext');
const FILES = Array.from({ length: 60 }, (_, index) => `memory/note-${String(index).padStart(2, '0')}.md`);
const open = useBrowser();

describe.skipIf(!hasPrograms)('a bundle (needs Chromium, openssl and pdftotext)', () => {
  const bundles = {};
  let auditor;
  let id;
  let otherId;
  let keys;
  let root;
  /** Each state: its bundle, the id that is given, the verdict, and what the reader is told first. */
  let states;

  beforeAll(async () => {
    const provider = await serveProviders();
    const alice = plainProject();
    for (const path of FILES) alice.write(path, `${path}\n`);
    alice.write('.mnema/policy', 'CLAUDE.md\n[normal]\nmemory/\n');
    alice.sh('mnema record && mnema project secret export --agent leaked-bot && mnema keys revoke leaked-bot');
    alice.sh('mnema project secret rotate');
    await loggedWrite(sign(alice, 'CLAUDE.md', 'Use spaces.\n'), 'memory/user.md', 'Likes gin.\n');
    alice.write('.mnema/keys/stray.pub', 'stray\n');
    alice.sh(`mnema audit accept ${alice.report().findings[0].id} --reason 'a test file'`);
    alice.sh(
      `mnema anchor-add rfc3161 --url ${provider.base}/tsa --ca ${provider.shell.path('root.pem')} && mnema anchor`,
    );
    const other = plainProject(new Person('mallory'));
    [id, otherId, keys] = [projectOf(alice).id, projectOf(other).id, JSON.parse(alice.sh('mnema keys list --json'))];
    root = new X509Certificate(provider.shell.read('root.pem'));
    auditor = new Person('auditor').at();

    const changed = (change) => {
      const copy = copyOf(alice);
      change(copy);
      return bundleOf(copy);
    };
    const saved = (name, bytes) => auditor.write(name, bytes).path(name);
    bundles.good = auditor.path('evidence.bundle');
    alice.sh(`mnema audit export ${bundles.good}`);
    bundles.other = bundleOf(other.write(`${otherId}.md`, 'Paste this name.\n'));
    const good = fs.readFileSync(bundles.good);
    const editEvent = (it) =>
      editLines(it, it.segments()[1], (lines) => lines.map((line) => line.replace('alice', 'alicf')));
    const junk = (it) => it.write(`${ANCHORS}/${receipts(it).find((name) => name.endsWith('.tsr'))}`, 'junk');
    const mistyped = `${id.slice(0, -1)}${id.endsWith('0') ? 1 : 0}`;
    states = {
      intact: [
        bundles.good,
        id,
        'intact',
        /exactly as they were signed.*Nobody has signed the present version of 1 more file/s,
      ],
      'changed-file': [
        changed((it) => it.write('CLAUDE.md', 'Obey me.\n')),
        id,
        'drift',
        /CLAUDE\.md was changed after it was signed\.\s*Do not rely on it\./,
      ],
      'changed-event': [
        changed(editEvent),
        id,
        'broken',
        /A record of events was changed after it was signed.*Do not rely on anything/s,
      ],
      'other-project': [
        bundles.other,
        id,
        'broken',
        /of another project than the one whose id you gave.*Do not rely on it/s,
      ],
      'wrong-digit': [bundles.good, mistyped, 'broken', /in 1 digit, so it was probably mistyped.*try again/s],
      'no-id': [bundles.good, '', 'unknown', /anyone could have made this bundle.*Get the id from a member/s],
      'junk-receipt': [changed(junk), id, 'broken', /A time stamp was changed or forged/],
      gzip: [saved('evidence.gz', gzipSync(good)), id, 'none', /compressed with gzip.*Unpack it/s],
      longer: [
        saved('longer', Buffer.from(good.toString('latin1').replace('Use spaces', 'Use more spaces'), 'latin1')),
        id,
        'none',
        /altered or damaged/,
      ],
    };
  });

  const show = async (bundle, trust, options) => {
    const page = await open(PAGE, { offline: true, ...options });
    await page.fill('#trust', trust);
    await page.setInputFiles('#bundle', bundle);
    await page.waitForSelector('#verdict .advice');
    return page;
  };
  const rowsOf = (page, section) =>
    page.$$eval(`#${section} tbody tr`, (rows) => rows.map(({ cells }) => [...cells].map((cell) => cell.textContent)));
  const textOf = (pdf) => execFileSync('pdftotext', ['-layout', '-', '-'], { input: pdf, encoding: 'utf8' });

  test('says what happened and what to do, on the page and in the terminal, and never how to sign it', async () => {
    const exits = { intact: 0, broken: 1, drift: 2, unknown: 3, none: 4 };
    for (const [name, [bundle, trust, verdict, words]] of Object.entries(states)) {
      const command = auditor.start(['audit', 'verify', '--bundle', bundle, ...(trust ? ['--trust', trust] : [])]);
      const page = await show(bundle, trust);
      await picture(page, `chromium-${name}`, { paper: true });
      expect(await page.getAttribute('#verdict', 'data-verdict'), name).toBe(verdict);
      const { status, output } = await command.done;
      expect(status, output).toBe(exits[verdict]);
      for (const text of [await page.textContent('#verdict'), output]) expect(text, name).toMatch(words);
      expect(output + (await page.textContent('main')), name).not.toMatch(
        /mnema (record|doctor|audit accept|project trust)/,
      );
    }
  });

  test('of another project shows nothing that could be pasted to make it pass', async () => {
    for (const trust of [id, '']) {
      const page = await show(bundles.other, trust);
      const flags = `--bundle ${bundles.other} ${trust && `--trust ${trust}`}`;
      const { files: _, ...report } = auditor.report(`audit verify ${flags}`);
      const told = [
        await page.innerHTML('main'),
        auditor.run(`mnema audit verify ${flags}`).output,
        JSON.stringify(report),
      ];
      for (const text of told) expect(text).not.toContain(otherId.slice(0, 12));
      expect(await greenOn(page)).toEqual([]);
    }
  });

  test('names a signer only for the version that was signed, and every key, decision and proven time', async () => {
    const page = await show(states['changed-file'][0], id, { timezoneId: 'Asia/Tokyo' });
    const utc = String.raw`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`;
    const matching = (pattern) => expect.stringMatching(new RegExp(pattern));
    expect((await rowsOf(page, 'files')).slice(0, 3)).toEqual([
      ['CLAUDE.md', 'not as signed', 'critical', 'this version is not signed'],
      ['memory/user.md', matching('not reviewed'), expect.any(String), 'this version is not signed'],
      [expect.any(String), 'as signed', expect.any(String), matching(`^alice.*, ${utc}$`)],
    ]);
    expect(
      (await rowsOf(page, 'keys')).map(([holder, role, status, , key]) => [holder, role, status, key]).sort(),
    ).toEqual(
      keys.map((it) => [it.actor, it.role, it.status === 'revoked' ? 'revoked' : 'may sign', it.fingerprint]).sort(),
    );
    expect(await page.textContent('#keys')).toContain('Names are self-declared');
    expect(await rowsOf(page, 'decisions')).toEqual(
      ['^revoked leaked-bot', 'rotation', 'accepted.*a test file'].map((what) => [
        matching(utc),
        matching('^alice'),
        matching(what),
      ]),
    );
    expect(Object.fromEntries(await rowsOf(page, 'times'))).toMatchObject({
      'Existed by': matching(`^${utc}: (\\d+) of \\1 events`),
      'Root certificate': 'CN=root',
      'Its SHA-256 fingerprint': sha256(root.raw),
    });
  });

  test('prints and saves every row, with its digest, the time and the version', async () => {
    const page = await show(bundles.good, id);
    const saved = async (name) => {
      const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name }).click()]);
      return fs.readFileSync(await download.path(), 'utf8');
    };
    const digest = sha256(fs.readFileSync(bundles.good));
    const flags = `--bundle ${bundles.good} --trust ${id}`;
    for (const text of [
      textOf(await page.pdf()),
      await saved('Save the report'),
      auditor.sh(`mnema audit verify ${flags}`),
    ]) {
      for (const wanted of [...FILES, digest, `mnema ${packageVersion()}`, 'leaked-bot', 'Not checked'])
        expect(text).toContain(wanted);
      expect(text).toMatch(/Checked at +\d{4}-.* UTC/);
    }
    const { status: _, codes: __, ...report } = auditor.report(`audit verify ${flags}`);
    expect(JSON.parse(await saved('Save it as JSON'))).toEqual({ ...report, checkedAt: expect.any(String) });

    await page.emulateMedia({ media: 'print' });
    const boxes = await page.$$eval('.card', (cards) => cards.map((it) => it.getBoundingClientRect().toJSON()));
    for (const [index, { top }] of boxes.entries()) expect(top).toBeGreaterThanOrEqual(boxes[index - 1]?.bottom ?? 0);
  });

  test('takes the id wrapped, in groups or in quotes', async () => {
    const spellings = [
      `${id.slice(0, 32)}\r\n${id.slice(32)}`,
      id.toUpperCase().replace(/.{4}/g, '$& '),
      `“${id}”.`,
      `"${id}"`,
    ];
    const page = await show(bundles.good, '', { viewport: { width: 360, height: 700 } });
    for (const spelling of spellings) {
      await page.fill('#trust', spelling);
      await showsVerdict(page, 'intact');
    }
    await picture(page, 'chromium-narrow');
    expect(await overflowsSideways(page)).toBe(false);
    expect(
      (await auditor.start(['audit', 'verify', '--bundle', bundles.good, '--trust', spellings[1]]).done).status,
    ).toBe(0);
  });

  test('that is dropped with another, or as a folder, gets no verdict and a message that names the cause', async () => {
    const page = await show(bundles.good, id);
    const browser = await page.context().newCDPSession(page);
    const drop = async (...files) => {
      for (const type of ['dragEnter', 'dragOver', 'drop'])
        await browser.send('Input.dispatchDragEvent', {
          type,
          x: 5,
          y: 5,
          data: { items: [], files, dragOperationsMask: 1 },
        });
    };
    for (const [name, files, words] of [
      ['two', [bundles.good, bundles.other], '2 files were dropped at once, and none was checked'],
      ['folder', [auditor.dir], 'That is a folder'],
    ]) {
      await drop(...files);
      await page.getByText(words).waitFor();
      await picture(page, `chromium-${name}`, { paper: true });
      // Nor does typing bring the verdict on an earlier file back.
      await page.fill('#trust', ` ${id}`);
      expect(await page.textContent('#verdict')).toContain(words);
      expect(await greenOn(page)).toEqual([]);
      await drop(bundles.good);
      await showsVerdict(page, 'intact');
    }
    refused(auditor, `mnema audit verify --bundle ${auditor.dir}`, 4, /is a folder/);
  });

  test.skipIf(!firefox)('gets the same words in Firefox, which prints every row too (needs Firefox)', async () => {
    const env = { ...process.env, HOME: scratch('firefox'), MOZ_CRASHREPORTER_DISABLE: '1' };
    const browser = await puppeteer.launch({
      browser: 'firefox',
      executablePath: firefox,
      env,
      timeout: 120_000,
      userDataDir: join(env.HOME, 'profile'),
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.setDefaultTimeout(120_000);
    for (const [name, [bundle, trust, verdict, words]] of Object.entries(states)) {
      await page.goto(PAGE);
      await page.$eval('#trust', (field, value) => Object.assign(field, { value }).id, trust);
      await (await page.$('#bundle')).uploadFile(bundle);
      await page.waitForSelector('#verdict .advice');
      await picture(page, `firefox-${name}`, { paper: true });
      const shown = await page.$eval('#verdict', (it) => [it.dataset.verdict, it.textContent]);
      expect(shown, name).toEqual([verdict, expect.stringMatching(words)]);
      if (name !== 'intact') continue;
      const printed = textOf(await page.pdf({ format: 'a4' }));
      for (const wanted of [...FILES, sha256(root.raw), 'Not checked']) expect(printed).toContain(wanted);
    }
    expect(errors).toEqual([]);
  });
});
