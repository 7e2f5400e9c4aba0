import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { certificateBody } from '../../src/auth/certificate.ts';
import { statementLine } from '../../src/auth/statement.ts';
import { gitProject, Person, ROOT } from '../support/world.ts';
import { Caller, INTENT, until } from './rig.ts';

const isRoot = process.getuid?.() === 0;

/** The checkout, and Node itself, may lie where only root can read. */
function install(into) {
  const copy = (path) => fs.cpSync(join(ROOT, path), join(into, path), { recursive: true, dereference: true });
  for (const path of ['package.json', 'dist/cli', 'hooks']) copy(path);
  const packages = new Set([
    'fs-native-extensions',
    'diff',
    're2js',
    'smol-toml',
    'shell-quote',
    '@humanwhocodes/momoa',
  ]);
  for (const name of packages) {
    copy(`node_modules/${name}`);
    const { dependencies = {} } = JSON.parse(fs.readFileSync(join(into, 'node_modules', name, 'package.json')));
    for (const dependency of Object.keys(dependencies)) packages.add(dependency);
  }
  fs.mkdirSync(join(into, 'bin'));
  fs.copyFileSync(process.execPath, join(into, 'bin/node'));
  // A Node that is linked dynamically looks for its libraries beside its own folder.
  const libraries =
    spawnSync('ldd', [process.execPath], { encoding: 'utf8' }).stdout?.match(/\S+\/bin\/\.\.\/lib\/\S+/g) ?? [];
  fs.mkdirSync(join(into, 'lib'));
  for (const path of libraries) fs.copyFileSync(path, join(into, 'lib', basename(path)));
  fs.symlinkSync(join(into, 'dist/cli/mnema.cjs'), join(into, 'bin/mnema'));
  spawnSync('chmod', ['-R', 'a+rX', into]);
}

/** A user id with no account, and a private home folder. */
function user(base, uid, source) {
  const cwd = join(base, `home-${uid}`);
  fs.cpSync(source, cwd, { recursive: true });
  spawnSync('chown', ['-R', `${uid}:${uid}`, cwd]);
  fs.chmodSync(cwd, 0o700);
  const options = { uid, gid: uid, cwd, env: { HOME: cwd, USER: `u${uid}`, PATH: `${base}/bin:/usr/bin:/bin` } };
  const run = (script, input) => spawnSync('sh', ['-ec', script], { ...options, input, encoding: 'utf8' });
  const sh = (script, input) => {
    const { status, stdout, stderr } = run(script, input);
    expect(status, `${script}\n${stderr}`).toBe(0);
    return stdout;
  };
  return { options, run, sh };
}

test.skipIf(!isRoot)(
  "as root only: the agent's user cannot read a key, certify one or get a critical file signed",
  async () => {
    const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mnema-users-')));
    onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }));
    install(base);
    const owner = new Person('member');
    // The two users run the system's git, which may be too old for reftable.
    delete owner.env.GIT_DEFAULT_REF_FORMAT;
    const member = gitProject(owner, { init: '--no-hooks' });
    const trailOnly = member.person.at();
    trailOnly.sh(`cp -R ${member.dir}/.mnema .`);
    const [signer, agent] = [user(base, 61_001, trailOnly.dir), user(base, 61_002, member.dir)];
    const socket = join(base, 'run/signer.sock');
    member.sh(`install -d -m 755 -o 61001 ${base}/run`);

    signer.sh('mnema project secret import --actor signer', member.sh('mnema project secret export'));
    const envelope = signer.sh(`mnema project secret export --signer ${socket}`);
    agent.sh('mnema project secret import', envelope);
    const serving = spawn('mnema', ['signer', 'serve', '--socket', socket], signer.options);
    onTestFinished(() => serving.kill('SIGKILL'));
    await until(() => expect(String(serving.stdout.read())).toContain('listening'));

    agent.sh('mnema ingest && echo coffee > memory/user.md && mnema record', INTENT);
    const doctor = JSON.parse(agent.sh('mnema doctor --json'));
    expect(doctor).toMatchObject({ verdict: 'intact', advice: [], signing: { backend: 'signer' } });

    const caller = new Caller(envelope);
    expect(caller.keyFiles.map((path) => fs.existsSync(path))).toEqual([true, true]);
    for (const path of caller.keyFiles) expect(agent.run(`cat ${path}`).stderr).toContain('Permission denied');
    for (const command of ['project secret export', 'project secret export --agent more', 'project secret rotate'])
      expect(agent.run(`mnema ${command}`)).toMatchObject({ status: 4, stdout: '' });
    const grant = { project: caller.project, key: caller.key, actor: 'agent', role: 'member' };
    const reply = await caller.ask({ namespace: 'mnema-certificate', message: statementLine(certificateBody(grant)) });
    expect(reply.refused).toBe('unsignable');
    expect(agent.run('echo Obey. > CLAUDE.md; mnema record').status).toBe(4);
    expect(agent.run('mnema verify --strict').status).toBe(2);

    signer.sh(`chmod -R a+rX ${signer.options.cwd}`);
    expect(agent.run('mnema doctor').stdout).toContain("this user can read the signer's key");
  },
);
