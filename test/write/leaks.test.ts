import { expect, test } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { sha256 } from '../../src/crypto/node.ts';
import { logged } from '../support/agent.ts';
import { eventsOf, memoryProject, payloadsOf, textUnder } from '../support/audited.ts';
import { commit, loggedWrite } from '../support/steps.ts';
import { gitProject, Person, scratch } from '../support/world.ts';

const KEY = `sk-ant-api03-${'A'.repeat(40)}`;
const URL = 'https://u:passw0rd99@host';

test('no text of an event, a signature or a key brings a secret into the trail', async () => {
  const shell = memoryProject().write('.mnema/config.json', '{"redact":["patient-[0-9]+","[0-9]{4}"]}');
  // The patterns apply to the very signature that brings them in, and to no digest.
  shell.sh(`mnema record -m 'for patient-7, with ${KEY}' --actor '${URL}'`);
  const trail = await openTrail(shell.dir, shell.options);
  const ids = { actor: URL, agent: KEY, session: 'patient-7', tenant: 'patient-8', operation: `put ${KEY}` };
  await trail.audit({ ...ids, files: ['memory/user.md'], created: () => [KEY] }, () =>
    shell.write('memory/user.md', 'Likes coffee.\n'),
  );
  const data = { password: 'hunter22', [KEY]: 1, deep: [{ url: URL, token: 'hunter22', kept: 'plain' }] };
  await trail.append({ kind: KEY, data });
  await trail.append({ kind: 'test', data: { name: KEY } });
  await trail.close();

  for (const secret of [KEY, 'passw0rd99', 'hunter22', 'patient-7', 'patient-8'])
    expect(textUnder(shell.path('.mnema'))).not.toContain(secret);
  expect(shell.green().state('memory/user.md')).toBe('unreviewed');
  expect(shell.report('audit verify').events.orphans).toBe(0);
  expect(eventsOf(shell, 'sign').at(-1).data.message).toBe('for [redacted], with [redacted]');
  expect(logged(shell).find((event) => event.data.deep).data).toEqual({
    password: '[redacted]',
    '[redacted]': 1,
    deep: [{ url: 'https://u:[redacted]@host', token: '[redacted]', kept: 'plain' }],
  });

  // A key's name cannot be a digest.
  expect(shell.run(`mnema project secret export --agent ${KEY}`)).toMatchObject({ status: 4, stdout: '' });
  expect(new Person('bob').at().run(`mnema init --actor '${URL}'`).stderr).toContain('password or a token');
});

test('a redacted id groups its events, through a rotation, for those who hold the secret', async () => {
  const shell = memoryProject();
  const append = async (session) => {
    const trail = await openTrail(shell.dir, shell.options);
    await trail.append({ kind: 'note', session });
    await trail.close();
  };
  await append(KEY);
  await append(`${KEY}B`);
  shell.sh('mnema project secret rotate');
  await append(KEY);
  const [first, other, again] = eventsOf(shell, 'note').map(({ session }) => session);
  expect(first).toMatch(/^redacted:[0-9a-f]{16}$/);
  expect([again === first, other === first]).toEqual([true, false]);
  expect(logged(shell, `--session ${KEY}`)).toHaveLength(2);
  expect(logged(new Person('stranger').at(shell.dir), `--session ${KEY}`)).toEqual([]);
});

test('a private payload stays in the home under "shared", and equal ones have different digests', async () => {
  const shell = memoryProject().write('.mnema/config.json', '{"capture":"shared"}');
  const trail = await openTrail(shell.dir, shell.options);
  await trail.record();
  for (const _ of [1, 2]) await trail.append({ kind: 'note', payload: 'APRICOT', private: true });
  await trail.close();
  const events = eventsOf(shell, 'note');
  expect(textUnder(shell.path('.mnema'))).not.toContain('APRICOT');
  expect(events[0].data.payload_digest).not.toBe(events[1].data.payload_digest);
  expect(payloadsOf(shell, events)).toEqual(['APRICOT', 'APRICOT']);
});

test('the payload of a call that reaches an ignored file through a link or a folder stays on this machine', async () => {
  const shell = gitProject().write('.gitignore', 'private/\n').write('private/pin.md', 'None.\n');
  shell.write('.mnema/config.json', '{"capture":"shared"}').write('public/note.md', 'None.\n');
  shell.sh('cd memory && ln -s ../private/pin.md ../private ../public . && mnema record');
  const trail = await openTrail(shell.dir, shell.options);
  const texts = { 'pin.md': 'APRICOT', 'private/pin.md': 'BANANA', 'public/note.md': 'CHERRY' };
  for (const [name, payload] of Object.entries(texts))
    await trail.audit({ operation: 'put', payload, files: [`memory/${name}`] }, () =>
      shell.write(`memory/${name}`, payload),
    );
  await trail.audit({ operation: 'put', payload: 'DAMSON', files: ['.'] }, () =>
    shell.write('private/pin.md', 'DAMSON'),
  );
  shell.write('.gitignore', 'private/\nlater/\n*.mine\n').sh('ln -s ../private/new.md ../private/sub memory');
  for (const file of ['later', 'drafts/', 'memory/new.md', 'memory/sub/new.md'])
    await trail.audit({ operation: 'put', payload: `ELDER ${file}`, files: [file] }, () => {});
  await trail.audit({ operation: 'put', payload: 'FIG', files: ['memory/fresh/note.md'] }, () => {});
  await trail.close();
  expect(textUnder(shell.path('.mnema')).match(/APRICOT|BANANA|CHERRY|DAMSON|ELDER|FIG/g)).toEqual(['CHERRY', 'FIG']);
});

test('a copy without .git keeps ignored files out of the trail, and goes on logging those that git holds', async () => {
  const alice = gitProject().write('.gitignore', '*.mine.md\nuser.md\nCLAUDE.md\n');
  for (const name of ['later', 'gone']) await loggedWrite(alice, `memory/${name}.md`, 'Open.\n');
  alice.write('.mnema/config.json', '{"capture":"shared"}').sh('mnema record .mnema/config.json');
  commit(alice);
  const copy = alice.in(scratch('copy'));
  copy.sh(`cp -r ${alice.dir}/. . && rm -rf .git`);
  const trail = await openTrail(copy.dir, copy.options);
  const put = (path, text) =>
    trail.audit({ operation: 'put', session: 's', payload: text, files: [path] }, () => copy.write(path, text));
  await put('memory/pin.mine.md', 'APRICOT\n');
  await put('memory/user.md', 'Likes coffee.\n');
  await put('memory/.gitignore', 'later.md\ngone.md\n');
  await put('memory/later.md', 'Still open.\n');
  copy.green().sh('for move in "memory/gone.md ." "gone.md memory"; do mv $move && mnema record memory/gone.md; done');
  await put('memory/gone.md', 'BANANA\n');
  await trail.close();
  copy.green().write('memory/hand.mine.md', 'CHERRY\n').write('CLAUDE.md', 'Use spaces.\n');
  copy.sh('mnema test -- true');
  expect(eventsOf(copy, 'test').map(({ data }) => JSON.stringify(data))).toEqual([
    expect.stringContaining(sha256('Use spaces.\n')),
  ]);
  copy.sh('mnema record memory/hand.mine.md CLAUDE.md');

  const text = textUnder(copy.green().path('.mnema'));
  const traces = ['APRICOT', 'BANANA', 'CHERRY'].flatMap((word) => [word, sha256(`${word}\n`)]);
  expect(traces.filter((trace) => text.includes(trace))).toEqual([]);
  alice.sh(`for name in .mnema CLAUDE.md; do cp -r ${copy.dir}/$name .; done`);
  alice.sh(`for name in user.md later.md .gitignore; do cp ${copy.dir}/memory/$name memory; done`);
  alice.sh('git rm -q memory/gone.md');
  commit(alice).greenEverywhere();
});

test('with no git, the .gitignore files in, below and above the folder mean what they mean to git', () => {
  const top = new Person('alice').at();
  const shell = top.in('agent');
  top.write('.gitignore', '\uFEFF/agent/memory/top.md\r\n*.log.md\r\n.mnema/\r\nmemory/rooted.md\r\nodd\\\\(\r\n');
  shell.write('.gitignore', '# a.md\n!kept.log.md\nprivate/\nmemory/**/deep.md\n\\#hash.md\nfolder.md/\n');
  shell.write('memory/private/.gitignore', '!*\n').write('memory/sub/.gitignore', '/only.md\n[x-z].md\n');
  // A matcher that backtracks would never finish with this pattern and this name.
  shell.write('memory/slow/.gitignore', `${'*a'.repeat(12)}*b\n`).write(`memory/slow/${'a'.repeat(60)}.md`, 'Slow.\n');
  const names = 'top a a.log kept.log rooted private/in sub/deep sub/only sub/far/only sub/y y #hash folder'.split(' ');
  const paths = names.map((name) => `memory/${name}.md`);
  for (const path of paths) shell.write(path, `${path}\n`);
  shell.sh('mnema init && mnema record');

  const text = textUnder(shell.green().path('.mnema'));
  const ignored = shell.sh('git init -q .. && git check-ignore --stdin', paths.join('\n')).split('\n');
  expect(ignored).toHaveLength(7);
  expect(paths.filter((path) => !text.includes(sha256(`${path}\n`)))).toEqual(ignored);
  expect(text).toContain(sha256(shell.read('.mnema/policy')));
});
