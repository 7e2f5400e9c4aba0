import { once } from 'node:events';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.ts';
import { keepablePayload } from '../../src/write/keepable-payload.ts';
import { Redactor } from '../../src/write/redact.ts';
import { auditedTrail, textUnder } from '../support/audited.ts';
import { plainProject } from '../support/world.ts';

const usual = new Redactor([]);
/** Made-up keys are put together here, so that no scanner takes this file for a leak. */
const made = (start, length = 36) => start + 'Q7'.repeat(length / 2);

test.each([
  ['off', { home: false, trail: false }],
  ['local', { home: true, trail: false }],
  ['shared', { home: true, trail: true }],
])('capture %s', async (capture, holds) => {
  const { shell, trail, intents, payloads } = await auditedTrail({ capture, redact: ['(?i)patient-\\d+'] });
  const payload = { text: `APRICOT ${made('sk-ant-')} of PATIENT-17`, password: 'BANANA' };
  const call = { operation: 'put', path: 'notes/patient-17', purpose: `use ${made('ghp_')}`, payload };
  await trail.audit([call, call], () => shell.write('notes.md', 'CHERRY'));
  await trail.append({ kind: 'result', data: { source: 'db://app:BANANA@db', outcome: `bad key ${made('sk-')}` } });
  await trail.record();

  const [home, committed] = [textUnder(shell.person.home), textUnder(shell.path('.mnema'))];
  expect({ home: home.includes('APRICOT'), trail: committed.includes('APRICOT') }).toEqual(holds);
  expect({ home: home.includes('CHERRY'), trail: committed.includes('CHERRY') }).toEqual({ ...holds, trail: false });
  expect(home + committed).not.toMatch(/Q7Q7Q7|BANANA|patient-17/i);
  const clean = { text: 'APRICOT [redacted] of [redacted]', password: '[redacted]' };
  expect(payloads()[0]).toEqual(capture === 'off' ? undefined : clean);
  expect(new Set(intents().map(({ data }) => data.payload_digest)).size).toBe(2);
  expect(payload.password).toBe('BANANA');
});

test('running writers follow a config from the moment that it is signed, and not before', async () => {
  const { shell, trail, payloads } = await auditedTrail();
  const ingest = shell.start(['ingest', '--no-startup']);
  const put = async (payload) => {
    await trail.audit({ operation: 'put', payload }, () => {});
    await trail.append({ kind: 'intent', payload });
    ingest.child.stdin.write(`${JSON.stringify({ type: 'intent', operation: 'put', call_id: payload, payload })}\n`);
    await once(ingest.child.stdout, 'data');
  };
  shell.write('.mnema/config.json', '{"redact":["APRICOT|BANANA"]}');
  await put('APRICOT');
  shell.sh('mnema record');
  await put('BANANA');
  shell.write('.mnema/config.json', '{"capture":"off"}');
  await trail.record();
  await put('CHERRY');
  ingest.child.stdin.end();
  await ingest.done;
  expect(payloads()).toEqual(['APRICOT', '[redacted]', undefined].flatMap((it) => [it, it, it]));
});

test('a kept payload is private, outlasts a torn line and a rotation, and is not believed once altered', async () => {
  const { shell, trail, payloads } = await auditedTrail();
  const files = () => shell.sh('find "$MNEMA_HOME" -name "*.tsv"').split('\n');
  await trail.audit({ operation: 'put', payload: 'APRICOT' }, () => {});
  fs.appendFileSync(files()[0], 'cut short');
  await trail.audit({ operation: 'put', payload: 'BANANA' }, () => {});
  await trail.close();
  shell.sh('mnema project secret rotate');
  expect(payloads()).toEqual(['APRICOT', 'BANANA']);

  for (const file of files()) {
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('APRICOT', 'AVOCADO'));
  }
  expect(payloads()).toEqual([undefined, 'BANANA']);
});

test('common formats of secrets are taken out, and ordinary text stays', () => {
  const starts = 'sk-proj- m0- sk_live_ whsec_ ghp_ github_pat_ npm_ hf_ glpat- xoxb- AIza ya29. MNEMA-SECRET-1';
  const pem = `-----BEGIN RSA PRIVATE KEY-----\n${made('')}\n-----END RSA PRIVATE KEY-----`;
  for (const secret of [
    ...starts.split(' ').map((it) => made(it)),
    made('AKIA', 16),
    `${made('eyJ')}.${made('')}.Q7`,
    pem,
  ])
    for (const before of ['a ', '="', '\\n'])
      expect(usual.redact(`${before}${secret} z`)).toBe(`${before}[redacted] z`);
  for (const label of [
    'password: ',
    'DB_PASSWORD=',
    '"apiKey": "',
    'Bearer ',
    'token: Bearer ',
    'MY_TOKEN=',
    'Authorization: Basic ',
  ])
    expect(usual.redact(`${label}${made('')} z`)).toBe(`${label}[redacted] z`);
  expect(usual.redact('postgres://app:hunter2@db/main')).toBe('postgres://app:[redacted]@db/main');

  const ordinary =
    'The task-runner-for-long-running-jobs keeps no secret, at https://example.com:8080/a@b. max_tokens: 100000';
  expect(usual.redact(ordinary)).toBe(ordinary);
  expect(keepablePayload({ [made('ghp_')]: 1, headers: { Authorization: 'x' }, max_tokens: 5 }, usual)).toEqual({
    '[redacted]': 1,
    headers: { Authorization: '[redacted]' },
    max_tokens: 5,
  });
});

test.each([
  ['secret: password: ', 'secret: [redacted] '],
  ['password=mytopsecret = token: ', 'password=[redacted] = [redacted] '],
  ['secret: token:Bearer ', 'secret: [redacted] '],
])('a label that is itself taken for a secret still hides the next: %j', (lead, kept) => {
  expect(usual.redact(`${lead}hunter22 z`)).toBe(`${kept}[redacted] z`);
});

test('a secret that the cap cuts through leaves nothing behind', () => {
  const kept = keepablePayload(`${' '.repeat(LIMITS.payloadCharacters - 16)}${made('ghp_')} and more`, usual);
  expect(kept.trim()).toBe('[redacted][cut]');
});

test('patterns that would backtrack for ever are harmless, and wrong ones cannot be signed', () => {
  const text = `${'a'.repeat(30_000)}!`;
  expect(new Redactor(['(a+)+$', '(a|aa)+b']).redact(text)).toBe(text);
  expect(new Redactor(['a']).redact(text)).not.toMatch(/aa|!/);

  const shell = plainProject();
  for (const [pattern, problem] of [
    ['(a', 'cannot be read'],
    ['(a)\\1', 'cannot be read'],
    ['a*', 'matches empty text'],
  ]) {
    const { status, stderr } = shell
      .write('.mnema/config.json', JSON.stringify({ redact: [pattern] }))
      .run('mnema record');
    expect([status, stderr]).toEqual([4, expect.stringContaining(`"${pattern}" ${problem}`)]);
  }
});

test('any value can be kept', () => {
  const cycle = { big: 1n, bytes: new Uint8Array(3), map: new Map([['a', new Set([1])]]), when: new Date(0), run() {} };
  cycle.self = cycle;
  cycle.sly = {
    get member() {
      throw new Error('no');
    },
  };
  expect(JSON.parse(JSON.stringify(keepablePayload(cycle, usual)))).toEqual({
    big: '1',
    bytes: '[3 bytes]',
    map: { a: [1] },
    when: '1970-01-01T00:00:00.000Z',
    self: '[cut]',
    sly: '[unreadable]',
  });
});

test('fuzz: what is kept of any value fits into an event', () => {
  const fits = (value) =>
    Buffer.byteLength(JSON.stringify(keepablePayload(value, usual))) < LIMITS.eventBytes - 32 * 1024;
  const many = (item) => Array(50_000).fill(item);
  for (const large of ['\0'.repeat(100_000), many(-Math.PI * 1e-300), many({}), many('token=123456')])
    expect(fits(large)).toBe(true);
  const anything = fc.anything({
    withBigInt: true,
    withMap: true,
    withSet: true,
    withDate: true,
    withTypedArray: true,
  });
  fc.assert(fc.property(anything, fits), { seed: 5, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 300) });
});

test.each([
  'https://a.blob.core.windows.net/c/f?sv=2024-11-04&sig=VALUE&se=2030',
  'https://b.s3.amazonaws.com/f?X-Amz-Credential=VALUE&X-Amz-Expires=60&X-Amz-Signature=VALUE&X-Amz-Security-Token=VALUE',
  'https://storage.googleapis.com/b/f?X-Goog-Credential=VALUE&amp;X-Goog-Signature=VALUE#page',
  'https://d.cloudfront.net/f?Expires=1\\u0026Signature=VALUE',
  'https://maps.example.com/find?key=VALUE&q=tea',
  '[link](https://f.azurewebsites.net/api?code=VALUE) and <https://example.com/?subscription-key=VALUE>',
  'https://example.com/in?next=%2Ff%3Fsig%3DVALUE&lang=en',
  'example.com/back#jwt=VALUE&state=1',
])('the secrets in the query of %s are taken out, and the rest stays', (address) => {
  const secret = `${made('')}%2B/+=`;
  expect(usual.redact(address.replaceAll('VALUE', secret))).toBe(address.replaceAll('VALUE', '[redacted]'));
});

test("a webhook's path in a message does not reach the repository, and the address of its manual does", () => {
  const hooks = [
    ['https://hooks.slack.com/services/', 'T0000000/B0000000/VALUE'],
    ['https://hooks.slack.com/triggers/', 'T0000000/123/VALUE'],
    ['HTTPS://PTB.DISCORD.COM/api/v10/webhooks/', '123456/VALUE'],
    ['https://team.webhook.office.com/webhookb2/', '0a-1b@2c-3d/IncomingWebhook/VALUE/4e-5f'],
    ['https://api.telegram.org/bot', '123456:VALUE/sendMessage'],
    ['https://hooks.zapier.com/hooks/catch/', '123456/VALUE/'],
  ];
  const manual = 'https://discord.com/developers/docs/resources/webhook';
  const message = (path) => [...hooks.map(([start, rest]) => `(${start}${path(rest)}).`), manual].join(' ');
  const shell = plainProject().write('CLAUDE.md', 'Post to the channel.\n');
  shell.sh(`mnema record -m '${message((rest) => rest.replace('VALUE', made('')))}'`);
  expect(textUnder(shell.path('.mnema'))).toContain(message(() => '[redacted]'));
  expect(textUnder(shell.path('.mnema')).includes(made(''))).toBe(false);
});

test('what a session read is kept without the secrets in its address', () => {
  const shell = plainProject();
  const plain = 'https://example.com/find?q=signature&monkey=capuchin&zipcode=123456&key=id';
  const signed = (name) => `https://example.com/${name}?sig=${made('')}&v=2`;
  const calls = [
    ['WebFetch', { url: plain }],
    ['WebFetch', { url: signed('page') }],
    ['Bash', { command: `curl '${signed('file')}'` }],
  ];
  for (const [index, [tool_name, tool_input]] of calls.entries()) {
    const call = { session_id: 'one', cwd: shell.dir, tool_name, tool_input, tool_use_id: `call-${index}` };
    for (const hook_event_name of ['PreToolUse', 'PostToolUse'])
      shell.sh('mnema hook claude-code', JSON.stringify({ ...call, hook_event_name }));
  }
  expect(textUnder(shell.person.home).includes(made(''))).toBe(false);
  expect(shell.sh('mnema session one --json').match(/https:[^"]+/g)).toEqual([
    plain,
    'https://example.com/page?sig=[redacted]&v=2',
    'https://example.com/file?sig=[redacted]&v=2',
  ]);
});
