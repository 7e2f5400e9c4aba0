import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openTrail, runWithContext } from '../../dist/lib/index.js';
import { wrap } from '../../dist/lib/langchain.js';
import { auditedTrail, eventsOf, textUnder } from '../support/audited.ts';
import { Person, plainProject, ROOT } from '../support/world.ts';

/** As little as the adapter takes for a history. */
class History {
  #messages = [];
  get size() {
    return this.#messages.length;
  }
  async addMessage(message) {
    return this.#messages.push(message);
  }
  async getMessages() {
    return this.#messages;
  }
  itself() {
    return this;
  }
}

test('the intent is on disk before the call runs, and its value or its very error comes back', async () => {
  const { shell, trail, intents, results, calls, payloads } = await auditedTrail();
  const logged = () => [intents().length, results().length];
  expect(await trail.audit({ operation: 'put', path: 'a' }, logged)).toEqual([1, 0]);
  const failure = new RangeError('no room for APRICOT');
  await expect(trail.audit({ operation: 'put', path: 'b' }, () => Promise.reject(failure))).rejects.toBe(failure);

  expect(calls()).toEqual(['put a', 'put b error']);
  expect(payloads(results())).toEqual([undefined, { name: 'RangeError', message: 'no room for APRICOT' }]);
  await trail.close();
  expect(textUnder(shell.path('.mnema'))).not.toContain('APRICOT');
});

test('if the intent cannot be written, the call does not run', async () => {
  const { shell } = await auditedTrail();
  const plain = new History();
  const noSecret = await openTrail(shell.dir, new Person('stranger').at().options);
  await expect(wrap(plain, { trail: noSecret }).addMessage('a')).rejects.toMatchObject({ code: 'no-secret' });
  await expect(wrap(plain, { trail: shell.person.at().dir }).addMessage('a')).rejects.toMatchObject({
    code: 'no-trail',
  });
  expect(plain.size).toBe(0);
});

test('a result that cannot be written leaves an orphan and a warning, and the caller its value', async () => {
  const { shell, trail } = await auditedTrail();
  const warned = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  let lock;
  const value = await trail.audit({ operation: 'put' }, () => {
    lock = shell.sh('find "$MNEMA_HOME" -name journal.lock');
    fs.rmSync(lock);
    fs.mkdirSync(lock);
    return 'done';
  });
  expect([value, warned.mock.calls[0][0]]).toEqual(['done', expect.stringContaining('result could not be logged')]);
  const work = vi.fn();
  await expect(trail.audit({ operation: 'put' }, work)).rejects.toThrow('EISDIR');
  expect(work).not.toHaveBeenCalled();

  fs.rmdirSync(lock);
  expect(shell.sh('mnema audit verify')).toMatch(/1 (orphan|intent)/);
});

test("contexts override a wrapper's defaults, nest, and stay apart among 1,000 concurrent calls", async () => {
  const { trail, intents, results, payloads } = await auditedTrail();
  const history = wrap(new History(), { trail, actor: 'service', tenant: 'none', session: 's0', purpose: 'chat' });
  const add = (n) => runWithContext({ actor: `u${n}`, tenant: undefined }, () => history.addMessage(n));
  const numbers = Array.from({ length: 1000 }, (_, n) => n);
  const sizes = await runWithContext({ tenant: 'acme' }, () => Promise.all(numbers.map(add)));
  await history.addMessage(1000);

  expect(sizes).toEqual(numbers.map((n) => n + 1));
  const who = ({ actor, session, data }) => [actor, data.tenant, session, data.purpose].join();
  const expected = [...numbers.map((n) => `u${n},acme,s0,chat`), 'service,none,s0,chat'];
  expect([intents().map(who), results().map(who)]).toEqual([expected, expected]);
  expect(payloads()).toEqual([...numbers, 1000]);
});

test('a wrapped object is as it was, and reads are logged only on request', async () => {
  const { trail, calls } = await auditedTrail();
  const plain = new History();
  const history = wrap(plain, { trail });
  history.label = 'chat';
  await history.itself().addMessage('a');
  expect([history.size, plain.label, await history.getMessages()]).toEqual([1, 'chat', ['a']]);
  expect([history.constructor, history.addMessage.name]).toEqual([History, 'addMessage']);
  expect(history.addMessage).toBe(history.addMessage);

  await wrap(plain, { trail, reads: true }).getMessages();
  expect(await wrap(Object.freeze({ addMessage: async () => 'cold' }), { trail }).addMessage('b')).toBe('cold');
  expect(calls().map((call) => call.split(' ')[0])).toEqual(
    ['addMessage', 'getMessages', 'addMessage'].map((it) => `history.${it}`),
  );
  expect(() => wrap(null)).toThrow('cannot wrap this');
});

test.each([
  ['ends by itself', '', 0],
  ['calls exit', '.then(() => process.exit())', 2],
])('a program that only wraps, and %s, loses nothing', (_, ending, pending) => {
  const shell = plainProject();
  fs.mkdirSync(shell.path('node_modules'));
  fs.symlinkSync(ROOT, join(shell.dir, 'node_modules/mnema-audit'));
  const program = `import { wrap } from 'mnema-audit/langchain'; wrap({ async addMessage() {} }).addMessage('a')${ending};`;
  expect(shell.write('agent.mjs', program).run('node agent.mjs')).toMatchObject({ status: 0, output: '' });
  expect(eventsOf(shell, 'intent', 'result')).toHaveLength(2);
  expect(shell.report('audit verify').events).toEqual({ attested: 6 - pending, pending, orphans: 0 });
});
