import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { eventsOf, payloadsOf, textUnder } from '../support/audited.ts';
import { gitProject, Person, plainProject } from '../support/world.ts';

const forget = (shell, flags) => JSON.parse(shell.sh(`mnema forget --json ${flags}`));

/** Which of these words the machine's home still holds anywhere. */
function kept(shell, words) {
  const home = textUnder(shell.person.home);
  return words.split(' ').filter((word) => home.includes(word));
}

function ingest(shell, ...calls) {
  const line = ([actor_id, memory_path, payload], index) =>
    JSON.stringify({
      type: 'intent',
      operation: 'put',
      call_id: `c${index}`,
      identity: { actor_id },
      memory_path,
      payload,
    });
  shell.sh('mnema ingest', calls.map(line).join('\n'));
}

test('payloads are erased by actor and by path, on the record, and the trail still verifies', () => {
  const shell = plainProject();
  ingest(
    shell,
    ['u1', '/m/a', 'APRICOT'],
    ['u2', '/m/a', 'BANANA'],
    ['u2', '/m/ab', 'CHERRY'],
    ['u2', '/n/d', 'DAMSON'],
  );
  const all = 'APRICOT BANANA CHERRY DAMSON';

  expect(shell.sh('mnema forget --actor u1 --dry-run')).toContain('would erase 1 payload and 0 file versions');
  expect(kept(shell, all)).toHaveLength(4);
  expect(shell.sh('mnema forget --actor u1')).toContain('erased 1 payload');
  expect(payloadsOf(shell, eventsOf(shell, 'intent'))).toEqual([undefined, 'BANANA', 'CHERRY', 'DAMSON']);
  expect(forget(shell, '--path /m/a').payloads).toBe(1);
  expect(forget(shell, '--path /n/ --actor u1').payloads).toBe(0);
  expect(forget(shell, '--older-than 1h').payloads).toBe(0);
  expect(kept(shell, all)).toEqual(['CHERRY', 'DAMSON']);
  expect(forget(shell, '--all')).toMatchObject({ payloads: 2, spared: 0 });
  expect(kept(shell, `${all} tabs tea`)).toEqual([]);

  const logged = eventsOf(shell.green(), 'forget');
  expect(logged).toHaveLength(5);
  expect(logged[0]).toMatchObject({ actor: 'alice@example.com', data: { actor: 'u1', payloads: 1, versions: 0 } });
  expect(shell.sh('mnema log --kind forget')).toContain('1 payload and 0 file versions, actor u1');
  expect(shell.report('audit verify')).toMatchObject({ status: 0, events: { pending: 0 } });
});

test("a file's versions are erased, those of other branches and working folders too", () => {
  const shell = gitProject(undefined, { init: '--no-hooks' });
  const commit = 'mnema record && git add -A && git commit -qm next';
  shell.sh(`git switch -qc topic && echo APRICOT > memory/user.md && ${commit} && git switch -q main`);
  shell.sh('git worktree add -q ../other-folder');
  shell.in('../other-folder').write('memory/user.md', 'BANANA\n').sh('mnema record');
  shell.write('CLAUDE.md', 'CHERRY\n').sh('mnema record --actor reviewer');

  expect(forget(shell.in('memory'), '--path user.md').versions).toBe(3);
  expect(kept(shell, 'APRICOT BANANA CHERRY tea tabs')).toEqual(['CHERRY', 'tabs']);
  expect(forget(shell, '--actor reviewer').versions).toBe(1);
  expect(kept(shell.green(), 'CHERRY tabs')).toEqual(['tabs']);
});

test('age alone spares the signed versions, and takes old files of payloads away', () => {
  const shell = plainProject();
  shell.write('CLAUDE.md', 'APRICOT\n').sh('mnema record');
  ingest(shell, ['u1', '/a', 'BANANA']);
  const files = () => shell.sh('find "$MNEMA_HOME" -name "*.tsv"');
  fs.utimesSync(files(), 1, 1);

  expect(forget(shell, '--older-than 2001-01-01')).toEqual({ payloads: 0, versions: 0, spared: 0, shared: 0 });
  expect(shell.sh('mnema forget --older-than 0s')).toMatch(/erased 1 payload and 1 file version .*\n.*kept \d old/);
  expect(kept(shell, 'APRICOT BANANA tabs tea')).toEqual(['APRICOT', 'tea']);
  expect(files()).toBe('');
});

test.each(['memory/new.md', '/memories/new.md'])("%s takes a call's payload and its file version", async (path) => {
  const shell = plainProject();
  const trail = await openTrail(shell.dir, shell.options);
  const call = { operation: 'create', path: '/memories/new.md', payload: 'APRICOT', files: ['memory/new.md'] };
  await trail.audit(call, () => shell.write('memory/new.md', 'APRICOT'));
  expect(forget(shell, `--path ${path}`)).toMatchObject({ payloads: 1, versions: 1 });
  expect(kept(shell, 'APRICOT')).toEqual([]);
  expect(shell.state('memory/new.md')).toBe('unreviewed');
});

test('it says what it cannot erase, and refuses to guess', () => {
  const shell = plainProject().write('.mnema/config.json', '{"capture":"shared"}');
  shell.sh('mnema record');
  ingest(shell, ['u1', '/a', 'APRICOT'], ['u2', '/a', 'BANANA']);
  expect(shell.sh('mnema forget --actor u1')).toContain('1 payload cannot be erased');
  for (const flags of ['', '--path .', "--path '' --older-than 0s", '--all --actor u1', '--older-than 01/02/2026'])
    expect(shell.run(`mnema forget ${flags}`).status, flags).toBe(4);
  expect(kept(shell, 'tabs')).toEqual(['tabs']);
});

test("a path that was redacted can be named, stays out of the trail, and takes its result's payload too", () => {
  const shell = plainProject().write('.mnema/config.json', '{"redact":["patient-[0-9]+"]}');
  const call = { operation: 'put', call_id: 'c' };
  const lines = [
    { ...call, type: 'intent', memory_path: 'notes/patient-17/diet', payload: 'APRICOT' },
    { ...call, type: 'result', payload: 'BANANA' },
    { ...call, type: 'intent', memory_path: 'notes/patient-18/diet', payload: 'CHERRY' },
  ];
  shell.sh('mnema record && mnema ingest', lines.map((line) => JSON.stringify(line)).join('\n'));
  expect(forget(shell, `--path ${shell.path('notes/patient-17')}`).payloads).toBe(2);
  expect(kept(shell, 'APRICOT BANANA CHERRY patient-17')).toEqual(['CHERRY']);
  expect(eventsOf(shell, 'forget')[0].data.paths).toEqual(['notes/[redacted]']);
});

test("a tenant's payloads and the versions that its calls wrote are erased", async () => {
  const shell = plainProject().write('.mnema/config.json', '{"redact":["acme"]}');
  const trail = await openTrail(shell.dir, shell.options);
  await trail.record();
  for (const [tenant, word] of Object.entries({ acme: 'APRICOT', other: 'BANANA' })) {
    const path = `memory/${word[0]}.md`;
    await trail.audit({ operation: 'create', tenant, payload: word, files: [path] }, () => shell.write(path, word));
  }
  expect(forget(shell, '--tenant acme')).toMatchObject({ payloads: 1, versions: 1 });
  expect(kept(shell, 'APRICOT BANANA')).toEqual(['BANANA']);
  expect(eventsOf(shell, 'forget')[0].data.tenant).toBe(eventsOf(shell, 'intent')[0].data.tenant);
});

test('what was forgotten is not served when a backup brings it back, and nobody forgets for another machine', () => {
  const shell = plainProject();
  ingest(shell, ['u1', '/a', 'APRICOT'], ['u2', '/a', 'BANANA']);
  for (const word of ['CHERRY', 'DAMSON']) shell.write('CLAUDE.md', `${word}\n`).sh('mnema record');
  const found = (word, at = shell) => at.run(`mnema log --grep ${word} --json`).stdout.includes(word);
  shell.sh('cp -a "$MNEMA_HOME" "$HOME/backup" && mnema forget --actor u1 && mnema forget --path CLAUDE.md');
  shell.sh('rm -r "$MNEMA_HOME" && cp -r "$HOME/backup" "$MNEMA_HOME"');
  expect(['APRICOT', 'BANANA', 'CHERRY'].filter((word) => found(word))).toEqual(['BANANA']);

  const other = new Person('bob').at(shell.dir);
  other.sh('mnema project secret import', shell.sh('mnema project secret export'));
  other.sh(`cp -R ${shell.person.home}/projects/*/payloads "$MNEMA_HOME"/projects/*/`);
  expect(found('APRICOT', other)).toBe(true);

  // A version that is signed anew is kept anew.
  shell.write('CLAUDE.md', 'CHERRY\n').sh('mnema record');
  expect(forget(shell, '--again')).toMatchObject({ payloads: 1, versions: 2 });
  expect(kept(shell, 'APRICOT BANANA CHERRY DAMSON')).toEqual(['BANANA', 'CHERRY']);
});

test('a payload that is logged again after it was forgotten is kept, and its first event stays without it', async () => {
  const shell = plainProject();
  const trail = await openTrail(shell.dir, shell.options);
  await trail.append({ kind: 'note', session: 'first', payload: 'APRICOT' });
  expect(forget(shell, '--all').payloads).toBe(1);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await trail.append({ kind: 'note', session: 'second', payload: 'APRICOT' });
  await trail.close();
  expect(forget(shell, '--again').payloads).toBe(0);
  expect(JSON.parse(shell.sh('mnema log --json --kind note --grep APRICOT')).session).toBe('second');
});
