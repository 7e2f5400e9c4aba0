// Times the local page and verify.html in Chromium, for the trail of the current folder. Prints JSON.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { openTrail } from '../dist/lib/index.js';
import { BIN, here, median } from './measure.mjs';

const [bundle, project] = process.argv.slice(2);
const server = spawn(process.execPath, [BIN, 'serve', '--json']);
const { url } = JSON.parse(String(await once(server.stdout, 'data')));
const browser = await chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
});
try {
  const page = await browser.newPage();
  const trail = await openTrail();
  const until = async (selector, text, start) => {
    const began = performance.now();
    await start();
    const found = ([css, wanted]) => document.querySelector(css)?.textContent.includes(wanted);
    await page.waitForFunction(found, [selector, text], { polling: 10, timeout: 60_000 });
    return performance.now() - began;
  };
  const [verdicts, events] = [[], []];
  for (let round = 0; round < 3; round++) {
    await page.goto('about:blank');
    verdicts.push(await until('#verdict[data-verdict=intact]', '', () => page.goto(url)));
    await page.waitForTimeout(1000);
    const kind = `note-${Date.now()}`;
    events.push(await until('#events', kind, () => trail.append({ kind })));
  }
  await trail.close();
  await page.goto(pathToFileURL(here('../dist/verify.html')).href);
  await page.fill('#trust', project);
  const outsider = await until('#verdict[data-verdict=intact]', '', () => page.setInputFiles('#bundle', bundle));
  console.log(JSON.stringify({ verdict: median(verdicts), event: median(events), outsider }));
} finally {
  await browser.close();
  server.kill();
}
