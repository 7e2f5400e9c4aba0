/** Chromium, from the PATH, and pages that note whatever they should never do. */
import fs from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';

const OFF_THE_NETWORK = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Markup that marks the window if a browser ever takes it for markup. It is a valid file name too. */
export const MARKUP = '<img src=x onerror=window.ran=1><script>window.ran=1';

export function programNamed(...names) {
  return process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => fs.existsSync(path));
}

const executablePath = programNamed('chromium', 'chromium-browser', 'google-chrome');

export const hasChromium = executablePath !== undefined;

/** Gives a function that opens a page. After each test no page has erred, broken its policy or reached out. */
export function useBrowser() {
  let browser;
  let pages = [];
  let faults = [];
  afterAll(() => browser?.close());
  afterEach(async () => {
    const [opened, found] = [pages, faults];
    [pages, faults] = [[], []];
    for (const page of opened) {
      if (await page.evaluate(() => window.ran || document.querySelector('img'))) found.push('markup was parsed');
      await page.context().close();
    }
    expect(found).toEqual([]);
  });
  return async (url, options = {}) => {
    browser ??= await chromium.launch({ executablePath, args: OFF_THE_NETWORK });
    const page = await browser.newPage(options);
    const found = faults;
    const own = url.startsWith('file:') ? url : `${new URL(url).origin}/`;
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => found.push(error.message));
    page.on(
      'console',
      (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && found.push(message.text()),
    );
    page.on('request', (it) => /^(blob|data):/.test(it.url()) || it.url().startsWith(own) || found.push(it.url()));
    pages.push(page);
    await page.goto(url);
    return page;
  };
}

/** With `MNEMA_PICTURES` set to a folder, saves the page there for a person to look at: on screen, and on paper. */
export async function picture(page, name, { paper = false } = {}) {
  const folder = process.env.MNEMA_PICTURES;
  if (!folder) return;
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  if (paper) await page.pdf({ path: join(folder, `${name}.pdf`), format: 'a4' });
}

export function showsVerdict(page, verdict) {
  return page.waitForSelector(`#verdict[data-verdict=${verdict}]`);
}

export function layersShown(page) {
  return page.$$eval('[data-layer]', (layers) => layers.map(({ dataset }) => dataset.result));
}

/** The visible elements that are drawn in any shade of green. */
export function greenOn(page) {
  return page.$$eval('body *', (elements) => {
    const isGreen = (colour) => {
      const [red, green, blue] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
      return green > 1.25 * red && green > 1.25 * blue;
    };
    return elements
      .filter((element) => element.checkVisibility())
      .filter((element) => ['color', 'fill', 'backgroundColor'].some((it) => isGreen(getComputedStyle(element)[it])))
      .map((element) => element.outerHTML.slice(0, 80));
  });
}

export function overflowsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);
}
