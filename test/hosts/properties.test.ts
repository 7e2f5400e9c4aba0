import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { systemCode } from '../../src/base/errors.ts';
import { DiskTree } from '../../src/disk/disk-tree.ts';
import { HOSTS } from '../../src/hosts/hosts.ts';
import { JsonSettings } from '../../src/hosts/json-settings.ts';
import { patchedPaths } from '../../src/hosts/payload.ts';
import { ownersCommand, writtenWords } from '../../src/hosts/shell-command.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { listTracked } from '../../src/memory/scan.ts';
import { FolderIndex } from '../../src/observe/folder-index.ts';
import { scratch } from '../support/world.ts';

const runs = (usual) => ({ seed: 5, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? usual) });

test('the folder index finds what a plain walk finds, whatever happens to the folders', () => {
  const policy = parsePolicy('**/x.md\nc/\n!b/b/');
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const changes = {
    tracked: (at) => fs.writeFileSync(join(at, 'x.md'), ''),
    other: (at) => fs.writeFileSync(join(at, 'y.txt'), ''),
    remove: (at) => fs.rmSync(at, { recursive: true }),
    rename: (at, to) => fs.renameSync(at, to),
    link: (at, to) => fs.symlinkSync(at, to),
  };
  const change = fc.tuple(fc.constantFrom(...Object.values(changes)), path, path);
  const tick = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11);
  // With the clock set ahead no folder is too fresh to be remembered; the pause stands in for that rule.
  vi.setSystemTime(Date.now() + 3_600_000);
  fc.assert(
    fc.property(fc.array(fc.array(change, { maxLength: 4 }), { minLength: 6, maxLength: 6 }), (rounds) => {
      const [root, state] = [scratch(), scratch()];
      for (const round of rounds) {
        for (const [apply, at, to] of round) {
          try {
            for (const folder of [at, dirname(to)]) fs.mkdirSync(join(root, folder), { recursive: true });
            apply(join(root, at), join(root, to));
          } catch (error) {
            if (!systemCode(error)) throw error;
          }
        }
        const index = new FolderIndex(root, state, 'key', (file) => policy.classOf(file) !== undefined);
        const paths = (tree) =>
          listTracked(tree, policy)
            .map((file) => file.path)
            .sort();
        expect(paths(index)).toEqual(paths(new DiskTree(root)));
        index.save();
        tick();
      }
    }),
    // Each run pauses six times.
    { seed: 5, numRuns: Math.ceil(runs(500).numRuns / 20) },
  );
  vi.useRealTimers();
});

test('adding to JSON settings and removing it again keeps their value and their comments', () => {
  const gap = fc.constantFrom('', ' ', '\n', '\r\n  ', ' /* c, */ ', ' // c,\n');
  const value = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom(1, 'x//y', [1], { d: [] }));
  fc.assert(
    fc.property(value, fc.infiniteStream(gap), fc.boolean(), (given, gaps, trailing) => {
      const settings = { ...given, list: [0] };
      const plain = trailing ? JSON.stringify(settings).replace(/}$/, ',}') : JSON.stringify(settings);
      const text = plain.replace(/[{}[\],:]/g, (mark) => gaps.next().value + mark + gaps.next().value);
      const json = new JsonSettings('file', text);
      json.append(['list'], { one: 1 });
      json.append(['new', 'deep'], 2);
      expect(json.get([])).toEqual({ ...settings, list: [0, { one: 1 }], new: { deep: [2] } });
      json.remove(['list', 1]);
      json.remove(['new', 'deep', 0]);
      expect(json.get([])).toEqual(settings);
      expect(json.text.split('c,').length).toBe(text.split('c,').length);
    }),
    runs(150),
  );
});

test.each([
  ['mnema record', 'record', []],
  ['X=1 /opt/mnema.cjs -C "a b" memory sign', 'sign', []],
  ['mnema log --kind sign --grep secret; mnema restore a', 'restore', []],
  ['sh -c "mnema audit accept 1"', 'accept', []],
  ['mnema status && git restore a; cat .mnema/policy | grep record', undefined, []],
  ['echo "a > b" >>"my file.md" 2>&1; cat CLAUDE.md', undefined, ['my file.md']],
  ['echo a | tee -a one; cp from to\nsed -i s/a/b/ two; sed -n 1p read', undefined, ['one', 'to', 's/a/b/', 'two']],
])('%s', (command, owners, written) => {
  expect([ownersCommand(command), writtenWords(command)]).toEqual([owners, written]);
});

test('no command, patch or payload makes a reader throw', async () => {
  const piece = fc.constantFrom(...'mnema record > | ; " \' \\ \n tee *** Add File: -> é'.split(' '), ' ');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      const text = pieces.join('');
      expect([undefined, 'record']).toContain(ownersCommand(text));
      expect([...writtenWords(text), ...(patchedPaths(text) ?? [])].every((word) => typeof word === 'string')).toBe(
        true,
      );
    }),
    runs(500),
  );
  const names = 'hook_event_name hook event ctx extra cwd tool_name tool_input toolName params path file_path'.split(
    ' ',
  );
  const word = fc.constantFrom(...'PreToolUse post_tool_call after_tool_call Write patch write Stop ~/x'.split(' '));
  const record = (inner) => fc.dictionary(fc.constantFrom(...names), fc.oneof(word, inner), { minKeys: 5 });
  for (const host of HOSTS) {
    const { read } = await host.dialect();
    fc.assert(
      fc.property(record(record(fc.jsonValue({ maxDepth: 1 }))), (payload) => {
        expect(read(payload, [], {})?.folders.length ?? 1).toBeGreaterThan(0);
      }),
      runs(60),
    );
  }
});
