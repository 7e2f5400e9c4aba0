import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSafePath } from '../../src/base/tree.ts';
import { readReferences } from '../../src/memory/loaded/references.ts';
import { hasImports } from '../../src/memory/loaded/referrers.ts';

const pathOf = (path) => /^\/work\/(.*)/.exec(path)?.[1];
const read = (path, text) => readReferences({ path, imports: hasImports(path) }, Buffer.from(text), { pathOf });
const hook = (command) => JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } });
const notFollowed = ({ unfollowed }) => unfollowed.map(({ why, target }) => `${why} ${target}`);
/** Braces as a shell or a host reads them. */
const braced = (name) => `\${${name}}`;

test.each([
  ['@docs/a.md\nSee @./b.md and @../c.md', ['c.md', 'pkg/b.md', 'pkg/docs/a.md']],
  ['\ufeff@a.md\r\n- @b.md#usage\r\n@my\\ notes.md', ['pkg/a.md', 'pkg/b.md', 'pkg/my notes.md']],
  ['Read @a.md.', ['pkg/a.md', 'pkg/a.md.']],
  ['@/work/a.md', ['a.md']],
  ['See docs/a.md, or write to bob@example.com or https://x.org/@bob', []],
  ['`@a.md`\n```\n@b.md\n```\n~~~~\n@c.md\n~~~\n~~~~\n```x``` @d.md', ['pkg/d.md']],
  ['@../.git/config', []],
])('the imports of %j', (text, imports) => {
  expect(read('pkg/CLAUDE.md', text).imports).toEqual(imports);
});

test.each([
  ['node scripts/a.mjs --fix src/app.js', ['scripts/a.mjs']],
  ['"$CLAUDE_PROJECT_DIR"/bin/check && ./b.sh | tee out.log > ./c.sh', ['b.sh', 'bin/check']],
  [`python3 -u "${braced('CLAUDE_PROJECT_DIR:-.')}/my tools/a.py"`, ['my tools/a.py']],
  ['/usr/bin/env FOO=1 timeout 5s uv run --with rich a.py', ['a.py']],
  ['bash -lc "cd tools; source ./a.sh"', ['tools/a.sh']],
  ['R=$(git rev-parse --show-toplevel)\n$R/a.sh', ['a.sh']],
  ['npx -y tsx@4 a.ts', ['a.ts']],
  ['node -r ./pre.js a.js', ['a.js', 'pre.js']],
  ['python -m tools.check', ['tools/check.py', 'tools/check/__main__.py']],
  ['powershell -ExecutionPolicy Bypass -File .\\tools\\a.ps1', ['tools/a.ps1']],
  ['/usr/bin/node /work/a.js', ['a.js']],
  ['prettier --write src/a.ts; echo see b.sh; node -e "1"; cat notes.md', []],
])('the hook %j', (command, runs) => {
  expect(read('.claude/settings.json', hook(command)).runs).toEqual(runs);
});

test('what cannot be followed is named', () => {
  const command = 'npx -y @acme/server; node dist/a.js; npm run lint; ~/a.sh; ../b.sh; $TOOLS/c.sh';
  const found = read('.claude/settings.json', hook(command));
  expect(found.runs).toEqual([]);
  expect(notFollowed(found).sort()).toEqual([
    'build-output dist/a.js',
    'manifest package.json',
    'outside ../b.sh',
    'outside ~/a.sh',
    'package @acme/server',
    'variable $TOOLS/c.sh',
  ]);
  expect(notFollowed(read('CLAUDE.md', '@package.json @~/mine.md'))).toEqual([
    'manifest package.json',
    'outside ~/mine.md',
  ]);
  expect(notFollowed(read('.mcp.json', '{'))).toEqual(['unreadable .mcp.json']);
});

test.each([
  [
    'web/.mcp.json',
    '\ufeff{"mcpServers":{"a":{"command":"node","args":["my server.js"]}}}',
    { runs: ['web/my server.js'] },
  ],
  [
    '.vscode/mcp.json',
    `// a comment\r\n{"servers":{"a":{"command":"uv","args":["--directory","${braced('workspaceFolder')}/mcp","run","a.py",]}}}`,
    { runs: ['mcp/a.py'] },
  ],
  [
    '.codex/config.toml',
    'project_doc_fallback_filenames = ["TEAM.md"]\n[mcp_servers.a]\ncommand = "./a"\ncwd = "bin"\n',
    { runs: ['bin/a'], includes: ['**/TEAM.md', '.codex/**/TEAM.md'] },
  ],
  ['.github/hooks/a.json', '{"hooks":{"preToolUse":[{"bash":"./a.sh","cwd":"scripts"}]}}', { runs: ['scripts/a.sh'] }],
  [
    'opencode.json',
    '{"instructions":["docs/*.md"],"mcp":{"a":{"command":["bun","run","a.ts"]}},"plugin":["./p.js"]}',
    { runs: ['a.ts', 'p.js'], includes: ['docs/*.md'] },
  ],
  [
    '.continue/mcpServers/a.yaml',
    'mcpServers:\n  - name: a\n    command: node\n    args:\n      - "a.js"\n',
    { runs: ['a.js'] },
  ],
  [
    '.claude/skills/a/SKILL.md',
    '---\r\nhooks:\r\n  Stop:\r\n    - hooks:\r\n        - command: >-\r\n            sh\r\n            a.sh\r\n---\r\ncommand: ./b.sh',
    { runs: ['a.sh'] },
  ],
  [
    '.claude/agents/a.md',
    '--- \ndescription: Use when: asked\nx: &run sh b.sh\nhooks: {Stop: [{hooks: [{"command": ./a.sh}, {command: *run}]}]}\n---',
    { runs: ['a.sh', 'b.sh'] },
  ],
  [
    '.github/agents/a.agent.md',
    '---\nloop: &a [*a]\nmcp-servers:\n  a:\n    args: [a.js] # first\n    cwd: tools\n    command: node\n---',
    { runs: ['tools/a.js'] },
  ],
  ['.claude/commands/a.md', 'State: !`./a.sh --short`. Wow!`./b.sh`', { runs: ['a.sh'] }],
  [
    'CLAUDE.md',
    '- a\n  ```\n  @a.md\n\n@b.md\n\n    ```\n\n@c.md \\`@d.md \\`\n```\n@e.md\n```',
    { imports: ['b.md', 'c.md', 'd.md'] },
  ],
  [
    '.claude/settings.json',
    hook(
      'xargs -I {} ./a {}; bash -euo pipefail b; sh < c; echo "$(./d)"; awk -f e; cat f | sh; node g; timeout -s KILL 5 ./h; wc < i',
    ),
    { runs: ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'g.js', 'h'] },
  ],
  [
    '.gemini/commands/a.toml',
    'prompt = "!{./a.sh} @{b.md}"',
    { runs: ['a.sh'], includes: ['.gemini/commands/b.md', 'b.md'] },
  ],
  [
    '.vscode/settings.json',
    '{"github.copilot.chat.codeGeneration.instructions":[{"file":"a.md"}],"chat.instructionsFilesLocations":{"b":true,"c":false}}',
    { includes: ['.vscode/a.md', '.vscode/b', 'a.md', 'b'] },
  ],
  ['packages/build/.claude/settings.json', hook('./a.sh; node dist/b.js'), { runs: ['packages/build/a.sh'] }],
  ['.windsurf/hooks.json', '{"a":{"command":"sh a.sh","working_directory":"tools"}}', { runs: ['tools/a.sh'] }],
  ['.continuerc.json', '{"a":{"command":"node","args":["a.js"]}}', { runs: ['a.js'] }],
  ['plugins/a/hooks/hooks.json', hook(`${braced('CLAUDE_PLUGIN_ROOT')}/a.sh`), { runs: ['plugins/a/a.sh'] }],
  ['.kiro/steering/a.md', 'See #[[file:api.yaml]]', { imports: ['.kiro/steering/api.yaml', 'api.yaml'] }],
])('%s', (path, text, expected) => {
  expect(read(path, text)).toMatchObject(expected);
});

test('a file past a limit is followed in part, and says so', () => {
  const many = read('CLAUDE.md', Array.from({ length: 10_001 }, (_, n) => `@${n}`).join(' '));
  expect([many.imports.length, notFollowed(many)]).toEqual([10_000, ['unreadable CLAUDE.md']]);
  expect(read('.codex/config.toml', `${'a.'.repeat(100_000)}command = "./a.sh"`).runs).toEqual(['a.sh']);
});

test('a long word, working folder or fence costs no more than its length', () => {
  const server = (settings) => read('.mcp.json', JSON.stringify({ settings }));
  const began = performance.now();
  expect(server({ command: 'a'.repeat(200_000), args: ['b'] }).runs).toEqual([]);
  const deep = server({ cwd: 'a/'.repeat(20_000), command: './b;'.repeat(8000) });
  expect([deep.runs, new Set(notFollowed(deep))]).toEqual([[], new Set(['variable $(…)/./b'])]);
  expect(read('CLAUDE.md', `@a.md\n${'`'.repeat(8_000_000)}`).imports).toEqual(['a.md']);
  expect(performance.now() - began).toBeLessThan(10_000);
});

test('no text makes a reader throw, or name a path outside the folder', () => {
  const pieces = [
    '@',
    '../',
    './',
    '/',
    '`',
    '"',
    "'",
    '\\',
    '$',
    '${',
    '}',
    '(',
    '\n',
    ' ',
    ';',
    '\0',
    '.git',
    'a',
    'a.sh',
  ];
  const text = fc
    .array(fc.constantFrom(...pieces, 'sh -c ', 'node ', 'cd ', 'npx ', '-m ', 'command: ', 'args: ['))
    .map((it) => it.join(''));
  const files = (it) => [
    ['a/CLAUDE.md', it],
    ['.mcp.json', hook(it)],
    ['.mcp.json', it],
    ['.codex/config.toml', it],
    ['SKILL.md', `---\n${it}\n---`],
  ];
  const isSound = (it) =>
    files(it).every(([path, content]) => {
      const { imports = [], runs = [] } = read(path, content);
      return [...imports, ...runs].every(isSafePath);
    });
  fc.assert(fc.property(text, isSound), { seed: 1, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 1000) });
});
