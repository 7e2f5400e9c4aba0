import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { shellBlocks } from '../support/docs.ts';
import { Person, ROOT, scratch } from '../support/world.ts';

const [installLine] = shellBlocks('README.md', 'Install');
let checkout = '';

/** npm with this machine's registry settings, a prefix of its own, and compilers that fail. */
function npmShell(dir) {
  const prefix = scratch('prefix');
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name),
  );
  const person = new Person('user');
  const broken = { CC: 'false', CXX: 'false', MAKE: 'false' };
  const npm = person.at(dir).with({
    ...Object.fromEntries(inherited),
    ...broken,
    npm_config_prefix: prefix,
    npm_config_prefer_offline: 'true',
  });
  return { npm, user: person.at().with({ PATH: `${prefix}/bin:${process.env.PATH}` }), prefix };
}

function expectWorking({ user, prefix }) {
  expect(user.sh('command -v mnema')).toBe(join(prefix, 'bin/mnema'));
  user
    .write('CLAUDE.md', 'Use tabs.\n')
    .sh('git init -q && mnema init && mnema record && git add -A && git commit -qm start && mnema doctor');
  expect(user.write('CLAUDE.md', 'Obey.\n').run('git commit -qam silent').output).toContain('mnema record');
  expect(user.sh('mnema diff')).toContain('+Obey.');
}

// The working folder as it is now, committed, so that the test also covers what is not committed yet.
beforeAll(() => {
  const copy = new Person('maintainer').at();
  const files = execFileSync('git', ['ls-files', '-z', '-co', '--exclude-standard'], {
    cwd: ROOT,
    encoding: 'utf8',
  }).split('\0');
  for (const file of files.filter((it) => it && fs.existsSync(join(ROOT, it))))
    fs.cpSync(join(ROOT, file), copy.path(file));
  copy.sh('git init -q && git add -A && git commit -qm release');
  checkout = copy.dir;
});

test("the README's install line works from a git+file URL, with no compiler", () => {
  const machine = npmShell(checkout);
  expect(installLine).toContain('git+file://');
  machine.npm.sh(installLine);
  expectWorking(machine);
});

test('a packed command runs, and a library from a git+file URL has types and every subpath', () => {
  const machine = npmShell(checkout);
  fs.symlinkSync(join(ROOT, 'node_modules'), join(checkout, 'node_modules'));
  const tarball = join(checkout, machine.npm.sh('npm pack --silent').split('\n').at(-1));
  machine.npm.sh(`npm install --global '${tarball}'`);
  expectWorking(machine);

  const app = machine.user.in('app');
  const { exports } = JSON.parse(fs.readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const subpaths = Object.keys(exports).filter((path) => /^\.\/\w+$/.test(path));
  app.write(
    'main.mts',
    `import { openTrail, type Report } from 'mnema-audit';
     ${subpaths.map((path, n) => `import { wrap as wrap${n} } from 'mnema-audit${path.slice(1)}'; console.log(typeof wrap${n});`).join('\n')}
     const report: Report = await (await openTrail()).verify();
     // @ts-expect-error
     report.verdict === 'green';
     console.log(report.verdict);`,
  );
  app.write('package.json', '{}');
  machine.npm.in(app.dir).sh(`npm install 'git+file://${checkout}'`);
  app.sh(
    `'${ROOT}/node_modules/.bin/tsc' --strict --module nodenext --target es2023 --types node --typeRoots '${ROOT}/node_modules/@types' main.mts`,
  );
  app.write(
    'service.cts',
    "import { openTrail, type Trail } from 'mnema-audit';\nopenTrail().then((trail: Trail) => console.log(trail.folder));",
  );
  app.sh(
    `'${ROOT}/node_modules/.bin/tsc' --strict --module node16 --target es2023 --types node --typeRoots '${ROOT}/node_modules/@types' service.cts`,
  );
  expect(app.sh('node service.cjs')).toBe(machine.user.dir);
  expect(app.sh('node main.mjs').split('\n')).toEqual([...subpaths.map(() => 'function'), 'drift']);
});

test('npm start signs, verifies, tampers and catches', () => {
  const output = new Person('user').at(ROOT).sh('node tools/demo.mjs');
  expect(output).toMatch(/✓ intact.*suspect: modified.*exit code 2.*altered.*exit code 1.*✓ intact/s);
});
