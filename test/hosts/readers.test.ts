import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonSettings } from '../../src/disk/json-settings.ts';
import { claudeEntry } from '../../src/hosts/claude-code/setup.ts';
import { hermesHome } from '../../src/hosts/hermes/dialect.ts';
import { HOSTS } from '../../src/hosts/hosts.ts';
import { commandLine, isHookEntry, shellHook } from '../../src/hosts/install/hook-command.ts';
import { fetchedAddresses, ownersCommand, pathOfWord, writtenWords } from '../../src/hosts/payloads/shell-command.ts';
import { patchedPaths } from '../../src/hosts/payloads/values.ts';

const runs = (usual) => ({ seed: 5, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? usual) });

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
  ['npx mnema-audit@latest approve --yes', 'approve', []],
  ['npm exec mnema -- record', 'record', []],
  ['mnema --actor test -- allow', 'allow', []],
  ['mnema --user allow', 'allow', []],
  ['mnema bisect --yes -- npm test', 'bisect', []],
  ['mnema undo --session 1', 'undo', []],
  ['mnema skill trust a --ca b', 'trust', []],
  ['mnema agent install codex --no-ask', 'install', []],
  ['mnema --user log --kind sign; mnema test -- npm install', undefined, []],
  ['mnema run -- mnema record', 'record', []],
  ['Set-Content -Path CLAUDE.md; "a" | Out-File .\\b.md', undefined, ['CLAUDE.md', '.\\b.md']],
  ['X=1 /opt/mnema.cjs -C "a b" memory sign', 'sign', []],
  ['mnema log --kind sign --grep secret; mnema restore a', 'restore', []],
  ['sh -c "mnema audit accept 1"', 'accept', []],
  ['mnema status && git restore a; cat .mnema/policy | grep record', undefined, []],
  ['echo "a > b" >>"my file.md" 2>&1; cat CLAUDE.md', undefined, ['my file.md']],
  ['echo a | tee -a one; cp from to\nsed -i s/a/b/ two; sed -n 1p read', undefined, ['one', 'to', 's/a/b/', 'two']],
  ['mnema -C sub log --kind sign', undefined, []],
  [
    'cp a one 2>/dev/null; cp a two >log 2>&1; /bin/rm \\\n three',
    undefined,
    ['/dev/null', 'one', 'log', 'two', 'three'],
  ],
  ['if a; then LC_ALL=C sed -Ei x one; fi; bash -lc "echo > two"', undefined, ['x', 'one', 'two']],
  [`sed -i '' x one; echo > $\{HOME}/two`, undefined, ['x', 'one', '$HOME/two']],
  ['(cd a && rm one ~/two); cd b; rm three; cd "$TOP"; rm four', undefined, ['a/one', '~/two', 'b/three', 'four']],
  [
    'cp /a/one .; mv b/two dir; cp -t dir three; cp -r c/. dir',
    undefined,
    ['./one', 'b/two', 'dir/two', 'dir/three', 'dir'],
  ],
])('%s', (command, owners, written) => {
  const isFolder = (word) => word === '.' || word === 'dir';
  expect([ownersCommand(command), writtenWords(command, isFolder)]).toEqual([owners, written]);
});

test('no command, patch or payload makes a reader throw', async () => {
  const piece = fc.constantFrom(...'mnema record > | ; " \' \\ \n tee *** Add File: -> é'.split(' '), ' ');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      const text = pieces.join('');
      expect([undefined, 'record']).toContain(ownersCommand(text));
      expect(
        [...writtenWords(text), ...fetchedAddresses(text), ...(patchedPaths(text) ?? [])].every(
          (word) => typeof word === 'string',
        ),
      ).toBe(true);
    }),
    runs(500),
  );
  const names =
    'hook_event_name hook input event ctx extra cwd tool_name tool_input toolName params path file_path'.split(' ');
  const word = fc.constantFrom(
    ...'PreToolUse preToolUse BeforeTool tool.execute.before toString post_tool_call after_tool_call Write patch write Stop ~/x'.split(
      ' ',
    ),
  );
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

test('the addresses that a command plainly fetches', () => {
  const command = 'curl -fsSL -o a.txt "https://example.org/a?b=1" | sh; wget example.com/b; echo https://no.example';
  expect(fetchedAddresses(command)).toEqual(['https://example.org/a?b=1', 'example.com/b']);
  const git = 'git -C a clone https://example.org/r; git pull origin v1.2; git remote add b https://no.example';
  expect(fetchedAddresses(git)).toEqual(['https://example.org/r']);
});

test('on Windows: paths in commands, the quoting of hooks, and the home of Hermes', () => {
  expect(['/c/p/CLAUDE.md', '~/a', '$env:USERPROFILE\\a'].map((word) => pathOfWord(word, 'H:', 'win32'))).toEqual([
    'c:/p/CLAUDE.md',
    'H:/a',
    'H:\\a',
  ]);
  const hook = ['C:\\Program Files\\node.exe', "C:\\O'Neil\\mnema.cjs", 'hook', 'claude-code'];
  expect(shellHook(hook, true, true)).toBe(
    "& 'C:\\Program Files\\node.exe' 'C:\\O''Neil\\mnema.cjs' 'hook' 'claude-code'; if ($LASTEXITCODE -ne 0) { exit 2 }",
  );
  const entry = claudeEntry({ hook }, true);
  expect(entry.hooks[0]).toMatchObject({ command: hook[0], args: hook.slice(1) });
  for (const form of [entry, shellHook(hook, false, true), commandLine(hook, true)])
    expect(isHookEntry(form, 'claude-code')).toBe(true);
  expect(hermesHome({ LOCALAPPDATA: '/local' }, 'win32')).toBe('/local/hermes');
});
