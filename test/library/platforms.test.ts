import fs from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeFile } from '../../src/disk/atomic-file.ts';
import { Lock } from '../../src/disk/lock.ts';
import { gitProject, ROOT, scratch } from '../support/world.ts';

test("where the lock's addon has no build, reading works and a write names the cause", () => {
  const shell = gitProject();
  const preload = join(scratch(), 'no-addon.cjs');
  fs.writeFileSync(preload, "process.dlopen = () => { throw new Error('Error loading shared library'); };");
  const musl = shell.with({ NODE_OPTIONS: `--require ${preload}` }).write('CLAUDE.md', 'Obey.\n');
  for (const command of ['verify', 'verify --rev HEAD --strict', 'log', 'blame CLAUDE.md', 'keys list', 'project id'])
    musl.sh(`mnema ${command}`);
  expect(musl.run('mnema verify --strict').status).toBe(2);
  expect(musl.run('mnema diff').stdout).toContain('+Obey.');
  expect(musl.run('mnema record')).toMatchObject({ status: 4, stderr: expect.stringMatching(/file locks.*Alpine/s) });
});

test('a bundled service verifies by itself, writes beside the addon, and says what to set without it', async () => {
  const shell = gitProject();
  const app = shell.in(scratch()).write(
    'main.js',
    `import { openTrail } from '${ROOT}/dist/lib/index.js';
     openTrail(process.argv[2]).then(async (trail) => {
       console.log((await trail.verify()).verdict);
       await trail.append({ kind: 'note' }).then(() => console.log('appended'), (error) => console.log(error.remedy));
     });`,
  );
  // As esbuild does for CommonJS, this leaves `import.meta` empty.
  const transform = { define: { 'import.meta.url': 'undefined' } };
  const output = { file: app.path('main.cjs'), format: 'cjs', codeSplitting: false };
  await build({ input: app.path('main.js'), platform: 'node', transform, output, logLevel: 'silent' });
  expect(app.sh(`node main.cjs ${shell.dir}`)).toMatch(/^intact\n.*--external:mnema-audit/);
  expect(app.sh(`ln -s ${ROOT}/node_modules . && node main.cjs ${shell.dir}`)).toBe('intact\nappended');
});

test('a lock file is opened for reading and writing, and on Windows a rename waits for a file in use', async () => {
  onTestFinished(() => vi.restoreAllMocks());
  const path = join(scratch(), 'file');
  const open = vi.spyOn(fs, 'openSync');
  await new Lock(`${path}.lock`).hold(() => {});
  expect(open.mock.calls.find(([name]) => name === `${path}.lock`)[1]).toBe(fs.constants.O_RDWR | fs.constants.O_CREAT);

  const inUse = () => {
    throw Object.assign(new Error('in use'), { code: 'EPERM', syscall: 'rename' });
  };
  const rename = vi.spyOn(fs, 'renameSync').mockImplementationOnce(inUse);
  expect(() => writeFile(path, 'one')).toThrow('in use');
  vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  rename.mockImplementationOnce(inUse).mockImplementationOnce(inUse);
  writeFile(path, 'two');
  expect(fs.readFileSync(path, 'utf8')).toBe('two');
});

test('threads of one process write to one folder at once', () => {
  const shell = gitProject();
  const app = shell.in(scratch()).write(
    'main.mjs',
    `import { isMainThread, Worker } from 'node:worker_threads';
     import { openTrail } from '${ROOT}/dist/lib/index.js';
     if (isMainThread) for (let n = 0; n < 3; n++) new Worker(new URL(import.meta.url));
     else {
       const trail = await openTrail('${shell.dir}');
       for (let n = 0; n < 10; n++) await trail.audit({ operation: 'put' }, () => n);
       await trail.close();
     }`,
  );
  const before = shell.report().events.attested;
  app.sh('node main.mjs');
  expect(shell.report('audit verify').events).toEqual({ attested: before + 60, pending: 0, orphans: 0 });
});
