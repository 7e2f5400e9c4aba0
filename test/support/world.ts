/** People with machines of their own, who run the built `mnema` and real `git` in temporary folders. */
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'dist/cli/mnema.cjs');
/** Public test data that is not part of the project. Tests that need it skip when it is absent. */
export const VECTORS = resolve(ROOT, '../shared/vectors');

const { MNEMA_TEST_COMPILED } = process.env;
const FAST_START = MNEMA_TEST_COMPILED && {
  MNEMA_TEST_COMPILED,
  NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/support/load-compiled.cjs'))}`,
};

export function scratch(name = 'x') {
  return fs.mkdtempSync(join(process.env.MNEMA_TEST_SCRATCH, `${name}-`));
}

export class Person {
  constructor(name) {
    const base = scratch(name);
    const bin = join(base, 'bin');
    fs.mkdirSync(bin);
    fs.symlinkSync(BIN, join(bin, 'mnema'));
    fs.writeFileSync(
      join(base, '.gitconfig'),
      `[user]\nname = ${name}\nemail = ${name}@example.com\n[init]\ndefaultBranch = main\n` +
        '[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n[protocol "file"]\nallow = always\n',
    );
    this.name = name;
    this.base = base;
    this.home = join(base, 'mnema-home');
    this.env = {
      PATH: `${bin}:${dirname(process.execPath)}:${process.env.PATH}`,
      HOME: base,
      MNEMA_HOME: this.home,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_EDITOR: 'true',
      LC_ALL: 'C.UTF-8',
      ...FAST_START,
      ...(process.env.GIT_DEFAULT_REF_FORMAT && { GIT_DEFAULT_REF_FORMAT: process.env.GIT_DEFAULT_REF_FORMAT }),
    };
  }

  /** This person in a folder: a new, empty one by default. */
  at(dir = scratch('work')) {
    return new Shell(this, dir);
  }

  clone(from, flags = '') {
    const shell = this.at();
    shell.sh(`git clone -q ${flags} 'file://${from.dir ?? from}' .`);
    return shell;
  }
}

export class Shell {
  constructor(person, dir, env = {}) {
    this.person = person;
    this.dir = dir;
    this.env = { ...person.env, ...env };
  }

  in(path) {
    return new Shell(this.person, resolve(this.dir, path), this.env);
  }

  with(env) {
    return new Shell(this.person, this.dir, { ...this.env, ...env });
  }

  /** Runs a shell script, whatever comes of it. */
  run(script, input) {
    const options = { cwd: this.dir, env: this.env, input, encoding: 'utf8', maxBuffer: 2 ** 28, timeout: 170_000 };
    const { status, stdout, stderr } = spawnSync('sh', ['-ec', script], options);
    return { status, stdout, stderr, output: stdout + stderr };
  }

  /** Runs a shell script that must succeed, and returns what it printed. */
  sh(script, input) {
    const { status, stdout, output } = this.run(script, input);
    expect(status, `${script}\n${output}`).toBe(0);
    return stdout.trim();
  }

  /** Starts `mnema` without blocking, for tests that serve or signal meanwhile. `done` is as `run` gives it. */
  start(args, input) {
    const child = spawn(process.execPath, [BIN, ...args], { cwd: this.dir, env: this.env });
    const said = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        said[name] += text;
      });
    }
    child.stdin.on('error', () => {});
    if (input !== undefined) child.stdin.end(input);
    const done = new Promise((finish) => {
      child.on('close', (status) => finish({ status, ...said, output: said.stdout + said.stderr }));
    });
    return { child, said, done };
  }

  /** The JSON report of a command, with its exit code as `status` and its findings' codes as `codes`. */
  report(command = 'verify --strict') {
    const { status, stdout, output } = this.run(`mnema ${command} --json`);
    expect(stdout, output).toMatch(/^\{/);
    const report = JSON.parse(stdout);
    return { ...report, status, codes: report.findings.map(({ code }) => code) };
  }

  /** A file's state, as `verified` or `suspect: modified`; undefined if it is not listed. */
  state(path) {
    const file = this.report().files.find((it) => it.path === path);
    return file && [file.state, file.reason].filter(Boolean).join(': ');
  }

  green() {
    this.sh('mnema verify --strict');
    return this;
  }

  /** Green here, and in a fresh clone of HEAD on a machine with no secret. */
  greenEverywhere() {
    new Person('stranger').clone(this.green()).green();
    return this;
  }

  path(path) {
    return resolve(this.dir, path);
  }

  read(path) {
    return fs.readFileSync(this.path(path), 'utf8');
  }

  write(path, content) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content);
    return this;
  }

  /** The names of the segments, oldest first. */
  segments() {
    const names = fs.readdirSync(this.path('.mnema/audit')).filter((name) => name.endsWith('.jsonl'));
    return names
      .map((name) => name.slice(0, -'.jsonl'.length))
      .sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
  }

  /** The library's options for acting as this person. */
  get options() {
    return { home: this.person.home, env: this.env };
  }
}

/** A folder with no git, with a trail and two signed files. */
export function plainProject(person = new Person('alice')) {
  const shell = person.at().write('CLAUDE.md', 'Use tabs.\n').write('memory/user.md', 'Likes tea.\n');
  shell.sh('mnema init && mnema record');
  return shell;
}

/** A repository with a trail, a critical and a normal file, all signed and committed. */
export function gitProject(person = new Person('alice'), { init = '', gitInit = '' } = {}) {
  const shell = person.at().write('CLAUDE.md', 'Use tabs.\n').write('memory/user.md', 'Likes tea.\n');
  shell.sh(`git init -q ${gitInit} && mnema init ${init} && mnema record && git add -A && git commit -qm start`);
  return shell;
}

/** A second member, with a clone of `from` and the secret that `member` exports. */
export function teammate(name, member, from = member, flags = '') {
  const shell = new Person(name).clone(from);
  shell.sh(`mnema project secret import ${flags}`, member.sh('mnema project secret export'));
  return shell;
}
