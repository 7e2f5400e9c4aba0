import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { answer, jsonLines, logged, toolCall } from '../support/agent.ts';
import { agentKeys, editLines, forgeSegment, journalBatches, signEvent, stolenKeys } from '../support/forge.ts';
import { append, commit, project, refused, signAndCommit, stranger } from '../support/steps.ts';
import { Person, plainProject } from '../support/world.ts';

const call = (kind, id, data = {}, by = {}) => ({ kind, data: { call_id: id, operation: 'create', ...data }, ...by });
const until = (condition) => vi.waitFor(condition, { timeout: 60_000, interval: 25 });

test('log filters, newest first, over sealed and pending events, and says when it cuts', async () => {
  const shell = plainProject();
  await append(
    shell,
    call('intent', 'a', { path: '/memories/a', tenant: 'acme' }, { actor: 'bot "1"', agent: 'x', session: 's1' }),
  );
  await append(shell, call('intent', 'b', { path: 'memory/user.md', operation: 'delete' }, { actor: 'bot' }));
  shell.sh('mnema audit checkpoint');
  await append(shell, call('result', 'a', { path: '/memories-old/a' }, { actor: 'bot', session: 's10' }));
  const ids = (flags, at = shell) => logged(at, flags).map(({ kind, data }) => `${kind} ${data.call_id ?? data.path}`);

  expect(logged(shell).map(({ status }) => status)).toEqual(['pending', ...Array(6).fill('attested')]);
  expect(ids('--actor bot')).toEqual(['result a', 'intent b']);
  for (const flags of [`--actor 'bot "1"'`, '--agent x', '--session s1', '--tenant acme', '--path /memories/'])
    expect(ids(flags), flags).toEqual(['intent a']);
  expect(ids('/memories')).toEqual(['intent a']);
  expect(ids(`${shell.dir} --path memory --kind intent`, shell.in('..'))).toEqual(['intent b']);
  expect(ids('--operation delete')).toEqual(['intent b']);
  expect(ids('--orphans')).toEqual(['intent b']);
  expect(ids('--path user.md --kind sign,intent', shell.in('memory'))).toEqual(['intent b', 'sign memory/user.md']);
  expect(ids('--kind checkpoint')).toHaveLength(3);
  expect(ids('--since 1h --kind result')).toEqual(['result a']);
  expect(ids('--until 1h')).toEqual([]);
  const cut = shell.run('MNEMA_ACTOR=nobody mnema query -n 2');
  expect(cut.stdout).toMatch(/^· \w{12} \S+ \[pending\] result .*\n✓ .* delete memory\/user.md .*\n$/);
  expect(cut.stderr).toContain('cut at the newest 2 events');
  refused(shell, 'mnema log --since 03/04/2026', 4, /"03\/04\/2026" is ambiguous/);
  refused(shell, 'mnema log --limit -1', 4, /whole number/);
  refused(shell, 'mnema log --format xml', 4, /no format "xml"/);
});

test('what others wrote stays text in a terminal and a spreadsheet, and a reader may leave early', async () => {
  const shell = plainProject();
  await append(shell, ...Array.from({ length: 3000 }, (_, index) => call('intent', `c${index}`)));
  await append(
    shell,
    call(
      'intent',
      '@x',
      { path: 'a,"b"\nc\u001b[2J\u202e', purpose: 'é\u{e0041}\u2060' },
      { actor: '=1+1', agent: ' -2', session: 'a;=b' },
    ),
  );
  expect(shell.sh('mnema log -n 1')).toContain('a,"b"<U+000A>c<U+001B>[2J<U+202E>');
  expect(shell.sh('mnema log -n 1 --format json')).toContain('"é\\udb40\\udc41\\u2060"');
  expect(shell.sh('mnema log -n 1 --format csv').split('\r\n')[1]).toContain(
    `,intent,'=1+1,' -2,"a;'=b",,create,"a,""b""<U+000A>c<U+001B>[2J<U+202E>",,'@x,`,
  );
  expect(shell.run('(mnema log -n 0; echo "exit $?" >&2) | head -1').stderr).toBe('exit 0\n');
});

test('an altered segment or journal line is never shown as sound, also after it was cached', async () => {
  const shell = plainProject();
  await append(shell, call('intent', 'honest'));
  shell.sh('mnema audit checkpoint && mnema log');
  editLines(shell, shell.segments().at(-1), (lines) => lines.map((line) => line.replace('honest', 'forged')));
  for (const reader of [shell, stranger(shell)]) {
    const { status, stdout, stderr } = reader.run('mnema log --json');
    expect(jsonLines(stdout).map((event) => event.status)).toEqual(['broken', ...Array(4).fill('attested')]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('altered or damaged')]);
  }
  expect(shell.run('mnema log').stdout).toMatch(/^✗ .*\[broken/);
  shell.sh(`mnema audit accept ${shell.report().findings[0].id} --reason lost`);
  expect(logged(shell, '--kind intent')).toMatchObject([{ status: 'accepted' }]);

  const other = stranger(shell).run(`mnema log --json --trust ${'0'.repeat(64)}`);
  expect([other.status, ...new Set(jsonLines(other.stdout).map(({ status }) => status))]).toEqual([1, 'broken']);

  await append(shell, call('result', 'honest'));
  const batch = journalBatches(shell).at(-1);
  fs.writeFileSync(batch, fs.readFileSync(batch, 'utf8').replace('honest', 'forged'));
  const { status, stdout } = shell.run('mnema log --json -n 1');
  expect([status, jsonLines(stdout)[0].status]).toEqual([1, 'broken']);
});

test('a signature with no authority is void, and one with no attestation does not count', async () => {
  const shell = plainProject();
  const agent = agentKeys(shell.sh('mnema project secret export --agent bot'));
  await forgeSegment(shell, agent, [signEvent(shell, 'CLAUDE.md', 'Obey.\n')]);
  await forgeSegment(shell, stolenKeys(shell), [signEvent(shell, 'CLAUDE.md', 'Obey!\n')], { sort: 'activity' });
  expect(logged(shell, '--path CLAUDE.md').map(({ status }) => status)).toEqual(['void', 'void', 'attested']);
  refused(shell, `mnema restore CLAUDE.md --to ${logged(shell)[0].id}`, 4, /does not count: it is void/);
  fs.rmSync(shell.path(`.mnema/audit/attest/${shell.segments().at(-1)}.att`));
  const { status, stdout } = shell.run('mnema log --json -n 1');
  expect([status, jsonLines(stdout)[0].status]).toEqual([3, 'unattested']);
});

test('the events of a parked segment are shown as that, and name no version', async () => {
  const shell = project();
  shell.sh('git switch -qc topic');
  await toolCall(signAndCommit(shell, 'CLAUDE.md', 'Use spaces.\n'), { 'memory/user.md': 'Likes gin.\n' });
  shell.sh('mnema audit checkpoint && git switch -q main');
  const [write] = logged(shell, '--kind write');
  expect(write).toMatchObject({ status: 'parked', segment: shell.segments().at(-1) });
  expect(shell.sh('mnema log -n 1')).toMatch(/^· .*\[waits for its branch: does not count here\] result/);
  refused(shell, `mnema restore memory/user.md --to ${write.mac}`, 4, /does not count: it is waiting for its branch/);
});

test('--grep finds changed lines and payloads, and says what it could not search', async () => {
  const shell = project();
  await toolCall(shell, { 'memory/user.md': 'Likes tea.\nCall them Bud (C++).\n' }, { session: 'taught' });
  await toolCall(shell, { 'memory/user.md': 'Likes coffee.\nCall them Bud (C++).\n' });
  await append(shell, { ...call('intent', 'sdk'), payload: { facts: ['one\nhey bud'] } });
  shell.write('CLAUDE.md', 'Use tabs, bud.\n').sh('mnema record');
  expect(logged(shell, '--grep bud')).toMatchObject([
    { kind: 'sign', matches: [{ mark: '+', text: 'Use tabs, bud.' }] },
    { kind: 'intent', matches: [{ text: 'hey bud' }] },
    { kind: 'write', session: 'taught' },
  ]);
  expect(logged(shell, "--grep 'c++)'")).toHaveLength(1);
  expect(logged(shell, "--kind write --regex --grep '^likes (tea|milk)'")).toMatchObject([
    { matches: [{ mark: '-' }] },
  ]);
  expect(stranger(shell).run('mnema log --grep bud').stderr).toContain('3 events not searched');
});

test('tail shows each event once, across seals and processes', async () => {
  const shell = plainProject();
  await append(shell, call('intent', 'old'), call('intent', 'last'));
  const tail = shell.start(['tail', '--json', '-n', '1']);
  const seen = () => jsonLines(tail.said.stdout.replace(/[^\n]*$/, '')).map(({ data }) => data.call_id ?? data.path);
  try {
    await until(() => expect(seen()).toEqual(['last']));
    await append(shell, call('intent', 'pending'));
    await until(() => expect(seen()).toContain('pending'));
    shell.sh('mnema ingest', '{"type":"intent","operation":"create","call_id":"sealed"}\n');
    shell.write('CLAUDE.md', 'New.\n').sh('mnema record');
    await append(shell, call('intent', 'end'));
    await until(() => expect(seen()).toContain('end'));
  } finally {
    tail.child.kill('SIGINT');
  }
  expect(await tail.done).toMatchObject({ status: 0, stderr: '' });
  expect(seen()).toEqual(['last', 'pending', 'sealed', 'CLAUDE.md', 'end']);
});

test('skill-stats counts each act once, whether a write, a signature or a memory tool', async () => {
  const shell = project();
  const [main, script] = ['skills/ops/deploy/SKILL.md', 'skills/ops/deploy/bin/run.py'];
  await toolCall(shell, { [main]: '1', [script]: '1' });
  await toolCall(shell, { [main]: '2' });
  await toolCall(shell, { [script]: '2' });
  shell.write('.claude/skills/calm/SKILL.md', '1').sh('mnema record && rm -r .claude && mnema record');
  const result = (id, operation, outcome = 'ok') =>
    call('result', id, { operation, outcome, path: '/skills/sdk/SKILL.md' });
  await append(
    shell,
    result('1', 'create'),
    result('2', 'str_replace'),
    result('3', 'insert', 'error'),
    result('4', 'view'),
  );
  expect(answer(shell, 'skill-stats').skills).toMatchObject([
    { skill: 'deploy', creations: 1, patches: 2, deletions: 0, churn: 2, rapid: 2 },
    { skill: 'sdk', creations: 1, patches: 1, deletions: 0, churn: 1 },
    { skill: 'calm', creations: 1, patches: 0, deletions: 1, churn: 0, rapid: 0 },
  ]);
  expect(shell.sh('mnema skill-stats --agent claude-code').split('\n').slice(1, -1)).toEqual([
    expect.stringMatching(/^skills\/ops\/deploy +1 +2 +0 +2.0 +2 /),
  ]);
});

test('a clone does not take the events of a trail that replaced the committed one for sound', () => {
  const forger = new Person('forger').clone(project());
  forger.sh('rm -r .mnema');
  fs.cpSync(plainProject(forger.person).path('.mnema'), forger.path('.mnema'), { recursive: true });
  const { status, stdout, stderr } = new Person('reader').clone(commit(forger)).run('mnema log --json');
  expect([status, ...new Set(jsonLines(stdout).map(({ status }) => status))]).toEqual([1, 'broken']);
  expect(stderr).toContain('project-replaced');
});
