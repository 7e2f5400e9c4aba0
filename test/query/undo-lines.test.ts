/** Undo's rules, against a model that knows who added and who removed each line. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineEdits, linesOf } from '../../src/memory/line-diff.ts';
import { contentDigest, parseVersion } from '../../src/memory/version.ts';
import { fileWithout } from '../../src/query/lines/file-without.ts';
import { Lineage } from '../../src/query/lines/lineage.ts';

const RUNS = { seed: 15, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 500) };

/** A file with a history of logged writes, in memory. */
class File {
  contents = new Map();
  changes = [];
  version = null;
  versions = {
    content: (_, version) => (version === null ? Buffer.alloc(0) : this.contents.get(parseVersion(version).digest)),
    asOnDisk: (path, version) => this.versions.content(path, version),
    lines: (path, version) => {
      const bytes = this.versions.content(path, version);
      return bytes ? linesOf(path, bytes) : 'unavailable';
    },
    propose: (path, bytes) => this.contents.set(contentDigest(path, bytes), bytes),
  };

  get text() {
    return this.version && this.versions.content('a', this.version).toString();
  }

  write(text, session, undoes) {
    const [before, after] = [this.version, text === null ? null : contentDigest('a', Buffer.from(text))];
    if (after === before) return this;
    if (text !== null) this.contents.set(after, Buffer.from(text));
    const lines = lineEdits(this.versions.lines('a', before), this.versions.lines('a', after));
    const id = String(this.changes.length).padStart(12, '0');
    this.changes.push({ id, path: 'a', before, after, session, undoes, edits: { from: before, lines } });
    this.version = after;
    return this;
  }

  /** The text without a session, which is then written as the session `undo <session>`; or why not. */
  undo(session) {
    const chosen = this.changes.filter((change) => change.session === session);
    const result = fileWithout(
      new Lineage(this.changes, () => true),
      this.versions,
      { path: 'a', version: this.version },
      chosen,
    );
    if ('why' in result) return { why: result.why, between: [result.undone.session, result.later?.session] };
    const text = result.version && this.versions.content('a', result.version).toString();
    return this.write(
      text,
      `undo ${session}`,
      result.undone.map(({ id }) => id),
    ).text;
  }
}

/** Each text is written by the session of its index. */
const history = (...texts) => texts.reduce((file, text, session) => file.write(text, session), new File());

test('undoing one of several random sessions gives the file without its changes, or names a true overlap', () => {
  const edit = fc.record({ session: fc.nat(3), at: fc.nat(), remove: fc.nat(2), add: fc.nat(2) });
  let clean = 0;
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 10 }), (edits) => {
    let shown = Array.from({ length: 12 }, (_, index) => ({ text: `base ${index}\n` }));
    const all = [...shown];
    const textOf = (lines) => lines.map(({ text }) => text).join('');
    const file = new File().write(textOf(shown), 'base');
    const orders = [shown];
    let replacing = false;
    for (const [index, { session, at, remove, add }] of edits.entries()) {
      const start = at % (shown.length + 1);
      const added = Array.from({ length: add }, (_, line) => ({ text: `edit ${index}.${line}\n`, addedBy: session }));
      for (const line of shown.slice(start, start + remove)) line.removedBy = session;
      replacing ||= remove > 0 && add > 0;
      shown = shown.toSpliced(start, remove, ...added);
      all.push(...added);
      orders.push(shown);
      file.write(textOf(shown), session);
    }

    const [{ session }] = edits;
    const [last, result] = [file.text, file.undo(session)];
    if (result.why) {
      expect([result.why, result.between[0], replacing]).toEqual(['overlap', session, true]);
      expect([0, 1, 2, 3].filter((other) => other !== session)).toContain(result.between[1]);
      return;
    }
    clean++;
    const lines = result.match(/.*\n/g) ?? [];
    const wanted = all.filter(({ addedBy, removedBy = session }) => addedBy !== session && removedBy === session);
    expect(lines.toSorted()).toEqual(wanted.map(({ text }) => text).sort());
    for (const order of orders) {
      const places = order.map(({ text }) => lines.indexOf(text)).filter((place) => place >= 0);
      expect(places).toEqual(places.toSorted((a, b) => a - b));
    }
    // Undoing it again changes nothing. The undo can be undone, and done again, under a later write.
    expect(file.undo(session)).toBe(result);
    if (result === last) return;
    file.write(`${result}later\n`, 'later');
    expect(file.undo(`undo ${session}`)).toBe(`${last}later\n`);
    expect(file.undo(session)).toBe(`${result}later\n`);
  });
  fc.assert(property, RUNS);
  expect(clean).toBeGreaterThan(RUNS.numRuns / 2);
});

test('neighbours do not conflict, and changes of the same line do', () => {
  expect(history('a\n', 'a\nbad\n', 'a\nbad\nnext\n').undo(1)).toBe('a\nnext\n');
  expect(history('a\nb\n', 'A\nb\n', 'top\nA\nnew\nB\n').undo(1)).toBe('top\na\nnew\nB\n');
  expect(history('a\nb\n', 'a\n', 'a\nb\n', 'a\nb\nc\n').undo(1)).toBe('a\nb\nc\n');
  for (const texts of [
    ['a\n', 'a\nbad\n', 'a\nworse\n'],
    ['a\nb\nc\n', 'a\nc\n', 'x\n'],
    ['a\nb\n', 'A\nB\n', 'A\nx\nB\n'],
    ['a\n', null, 'b\n'],
    ['a\nb\n', 'a\n', null],
  ])
    expect(history(...texts).undo(1), texts.join('|')).toEqual({ why: 'overlap', between: [1, 2] });
});

test('a file comes back, goes, and keeps its line ends', () => {
  expect(history('a\n', null).undo(1)).toBe('a\n');
  expect(history('a\n').undo(0)).toBe(null);
  expect(history('a\n', 'a\nb\n').undo(0)).toBe('b\n');
  expect(history('a', 'a\nbad\n').undo(1)).toBe('a');
  expect(history('a\n', 'a\nbad').undo(1)).toBe('a\n');
  expect(history('a\nb', 'a\n', 'a\r\nc').undo(1)).toBe('a\r\nb\r\nc');
});

test('a file goes or comes back again after its undo was undone', () => {
  const twice = (file, session) => [session, `undo ${session}`, session].map((it) => file.undo(it));
  expect(twice(history('a\n'), 0)).toEqual([null, 'a\n', null]);
  expect(twice(history('a\n', null), 1)).toEqual(['a\n', null, 'a\n']);
});

test('text that is not on this machine is named, unless an earlier version has it', () => {
  const without = (file, ...indexes) => {
    for (const index of indexes) file.contents.delete(file.changes[index].after);
    return file;
  };
  expect(without(history('a\nb\n', 'a\nb\nc\n', 'a\nc\n', 'a\nc\nd\n'), 1, 2).undo(2)).toBe('a\nb\nc\nd\n');
  expect(without(history('a\n', 'a\nb\n', 'c\na\n'), 1).undo(2)).toEqual({ why: 'missing', between: [2, undefined] });
});
