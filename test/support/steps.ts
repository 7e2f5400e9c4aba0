/** Steps that many scenarios share. */
import fs from 'node:fs';
import { expect } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { sha256 } from '../../src/crypto/node.ts';
import { linesOf } from './forge.ts';
import { gitProject, Person, scratch, teammate } from './world.ts';

/** These scenarios must hold with no hook to help. */
export function project(options = {}) {
  return gitProject(new Person('alice'), { init: '--no-hooks', ...options });
}

/** Two members, each with a clone of one bare remote. */
export function team() {
  const alice = project();
  const remote = scratch('remote');
  alice.sh(`git init -q --bare ${remote} && git remote add origin file://${remote} && git push -qu origin main`);
  return { alice, bob: teammate('bob', alice, remote, '--no-hooks'), remote };
}

export function commit(shell, message = 'work') {
  shell.sh(`git add -A && git commit -qm '${message}'`);
  return shell;
}

export function sign(shell, path, content) {
  shell.write(path, content).sh(`mnema record ${path}`);
  return shell;
}

export function signAndCommit(shell, path, content) {
  return commit(sign(shell, path, content), `change ${path}`);
}

/** Appends through the library and leaves the events pending. */
export async function append(shell, ...events) {
  const trail = await openTrail(shell.dir, shell.options);
  return Promise.all(events.map((event) => trail.append(event)));
}

/** Changes a file as a logged tool call does. */
export function loggedWrite(shell, path, content) {
  const before = fs.existsSync(shell.path(path)) ? sha256(shell.read(path)) : null;
  shell.write(path, content);
  return append(shell, { kind: 'write', data: { path, before, after: sha256(content) } });
}

/** A report from the library, which saves starting a process. */
export async function verified(shell, options) {
  return (await openTrail(shell.dir, shell.options)).verify(options);
}

export function sealedEvents(shell) {
  return shell.segments().flatMap((name) => linesOf(shell, name).map((line) => JSON.parse(line)));
}

/** Someone with no secret and no memory, in the same folder. */
export function stranger(shell) {
  return new Person('stranger').at(shell.dir);
}

/** `verify --strict` exits 1 with a finding of this code, which is returned. */
export function broken(shell, code, command) {
  const report = shell.report(command);
  expect(report.codes).toContain(code);
  expect(report.status).toBe(1);
  expect(report.files.filter(({ state }) => state === 'verified')).toEqual([]);
  return report.findings.find((finding) => finding.code === code);
}

/** `verify --strict` exits 2, and exactly these files are suspect, for these reasons. */
export function drifted(shell, reasons) {
  const { status, files } = shell.report();
  const suspect = files.filter(({ state }) => state === 'suspect').map(({ path, reason }) => [path, reason]);
  expect({ status, reasons: Object.fromEntries(suspect) }).toEqual({ status: 2, reasons });
}

/** The script fails with this exit code and says so in these words, with no stack trace. */
export function refused(shell, script, status, words, input) {
  const { status: actual, output } = shell.run(script, input);
  expect(output).toMatch(words);
  expect(output).not.toMatch(/\n\s+at |fault in mnema/);
  expect(actual, output).toBe(status);
  return output;
}

/** Remembers folders as they are now, and returns the step that puts them back in the same places. */
export function snapshot(...folders) {
  const copies = folders.map((folder) => {
    const copy = scratch('snapshot');
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.cpSync(folder, copy, { recursive: true, verbatimSymlinks: true });
    return copy;
  });
  return () =>
    folders.forEach((folder, index) => {
      for (const name of fs.readdirSync(folder)) fs.rmSync(`${folder}/${name}`, { recursive: true });
      fs.cpSync(copies[index], folder, { recursive: true, verbatimSymlinks: true });
    });
}
