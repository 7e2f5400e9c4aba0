import { expect } from 'vitest';

/** The names of an object's public methods, inherited ones too. */
function methodsOf(object) {
  const names = new Set();
  for (let level = object; level && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(level)))
      if (typeof value === 'function' && name !== 'constructor' && !name.startsWith('_')) names.add(name);
  }
  return [...names];
}

/** Every method of the object, and of its parts that the table has, is in the table or is one of `others`. */
export function expectClassified(object, { name, members }, others = []) {
  const methods = methodsOf(object);
  expect(methods.length, name).toBeGreaterThan(0);
  const unknown = methods.filter((method) => !Object.hasOwn(members, method) && !others.includes(method));
  expect(unknown, `unclassified methods of "${name}"`).toEqual([]);
  for (const [part, entry] of Object.entries(members)) {
    if (entry.members?.memory) expectClassified(object[part].memory, entry.members.memory, others);
    else if (entry.members) expectClassified(object[part], entry, others);
  }
}

/** The parts of a resource, in a client of Anthropic's or Letta's, that the table does not have. */
export function unlistedParts(resource, { members }, lead = '') {
  return Object.entries(resource).flatMap(([name, part]) => {
    if (!part?._client) return [];
    return members[name] ? unlistedParts(part, members[name], `${lead}${name}.`) : `${lead}${name}`;
  });
}

/** Calls each method of a table on a wrapped client: those that change something on the server must be logged. */
export async function expectWritesLogged(wrapped, { members }, server, audited, readsByPost = []) {
  for (const [name, entry] of Object.entries(members)) {
    if (entry.members) await expectWritesLogged(wrapped[name], entry, server, audited, readsByPost);
    if (!entry.calls) continue;
    const before = audited.calls().length;
    server.requests.length = 0;
    const ids = { agent_id: 'a', archive_id: 'r', memory_store_id: 's' };
    await (name === 'importFile'
      ? wrapped[name]({ file: new File([''], 'a.af') })
      : wrapped[name](...argumentsOf(entry, ids)));
    const [{ method, url }] = server.requests;
    const writes = method !== 'GET' && !readsByPost.includes(url);
    expect(audited.calls().length - before, `${method} ${url}`).toBe(writes ? 1 : 0);
  }
}

/** A method takes an id first if its path shows one. */
function argumentsOf(entry, ids) {
  const [{ path }] = entry.calls('', ['the-id', ids]);
  return path.includes('the-id') ? ['the-id', ids] : [{}];
}
