import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { grantsIn } from '../../src/memory/loaded/grants.ts';
import { isLoadedBy, toolsLoading } from '../../src/memory/loaded/loaders.ts';
import { rewrittenKeys, withoutRewrittenKeys, withPresentKeys } from '../../src/memory/loaded/rewritten.ts';
import { ofAllTools, TOOLS } from '../../src/memory/loaded/tools.ts';
import { parsePolicy, parseRules } from '../../src/memory/policy.ts';
import { AGENT_FILES, starterPolicy, updatedPolicy } from '../../src/memory/starter-policy.ts';
import { ROOT } from '../support/world.ts';

const hashed = (path, text) => withoutRewrittenKeys(path, Buffer.from(text))?.join();
const starter = parsePolicy(starterPolicy(AGENT_FILES));
const OLD = fs.readFileSync(join(ROOT, 'test/fixtures/format-v1/project/.mnema/policy'), 'utf8');

test("the starter takes a tool's folder whole, at any depth, less its state", () => {
  const classes = {
    'a/b/.gemini/commands/x.toml': 'critical',
    '.clinerules': 'critical',
    '.roorules-code': 'critical',
    'web/.github/prompts/a.prompt.md': 'critical',
    'web/.claude/agent-memory/a/MEMORY.md': 'normal',
    '.kiro/specs/a/tasks.md': undefined,
    '.kiro/specs/a/AGENTS.md': 'critical',
    '.claude/plans/.claude/rules/a.md': 'critical',
    '.claude/skills/a/.claude/plans/run.sh': 'critical',
    'CODEX.md': 'critical',
    'docs/codex.md': undefined,
    '.prompts/a.prompt': 'critical',
    'src/skills/a.ts': undefined,
  };
  expect(Object.fromEntries(Object.keys(classes).map((path) => [path, starter.classOf(path)]))).toEqual(classes);
  expect(starter.hasGaps()).toBe(false);
  expect(parsePolicy('**/.kiro/\n.kiro/specs/').classOf('.kiro/specs/a.md')).toBe('critical');
});

test('a file counts for the tools that load it, by any of its names or through a reference', () => {
  expect(toolsLoading({ path: 'a/.roomodes' })).toEqual(['roo']);
  expect(isLoadedBy('claude-code', { path: '.agents/skills/a' })).toBe(false);
  expect(isLoadedBy('claude-code', { path: '.agents/skills/a', aliases: ['.claude/skills/a'] })).toBe(true);
  expect(toolsLoading({ path: 'a.sh', loadedThrough: ['.gemini/settings.json'] })).toEqual(['gemini']);
  expect(
    ['.claude/CLAUDE.md', '.claude/.credentials.json'].map((path) => isLoadedBy('claude-code', { path }, 'home')),
  ).toEqual([true, false]);
});

test('a generated folder is litter unless a pattern asks for it, or it may be notes', () => {
  const paths = [
    'a/Node_Modules/b/c',
    'dist/a',
    'skills/dist/a',
    'skills/a/vendor/b',
    'memory/vendor/a.md',
    'skills/.DS_Store',
  ];
  expect(paths.map(starter.litterOn)).toEqual([
    'a/Node_Modules',
    'dist',
    undefined,
    'skills/a/vendor',
    undefined,
    'skills/.DS_Store',
  ]);
  const { litterOn } = parsePolicy('vendor/acme/\n**/.venv/rules.md');
  expect(['vendor/acme/a', 'vendor/other/a', 'vendor/acme/node_modules/a', 'a/.venv/rules.md'].map(litterOn)).toEqual([
    undefined,
    'vendor',
    'vendor/acme/node_modules',
    undefined,
  ]);
});

test("an update keeps a person's lines, classes and line ends, and drops what 0.1 excluded by itself", () => {
  const founding = `${OLD}!docs/old/\n\n# Ignored by git\n!out/\n!tmp/\n`;
  const text = `\ufeff${founding}!zone/\n# Our editor's\n.windsurf/\n`.replaceAll('\n', '\r\n');
  const update = updatedPolicy(text, founding);
  const rules = parseRules(update.text);
  expect(rules).toMatchObject({ excluded: ['docs/old', 'zone'], generated: [] });
  expect(update.removed).toEqual(expect.arrayContaining(['!**/node_modules/', '!tmp/']));
  expect(update.text).toContain("# Our editor's\r\n");
  expect(update.text).not.toMatch(/[^\r]\n/);
  const policy = parsePolicy(update.text);
  expect([policy.hasGaps(), policy.classOf('.windsurf/rules/a.md'), policy.classOf('.gemini/a')]).toEqual([
    false,
    'normal',
    'critical',
  ]);
  expect(updatedPolicy(update.text, founding).text).toBe(update.text);
  expect(parsePolicy(updatedPolicy('').text).classOf('notes/a.md')).toBe('critical');
  expect([updatedPolicy('[only]\na.md\n').added, parsePolicy('[only]\na.md').hasGaps()]).toEqual([[], false]);
});

test('the keys that a host rewrites are no part of a version, and all others are', () => {
  const version = (settings, indent) => hashed('.claude/settings.local.json', JSON.stringify(settings, null, indent));
  const own = { hooks: { Stop: [{ type: 'command', command: 'a' }] }, env: { A: '1' } };
  expect(version({ permissions: { allow: ['Bash(ls)'], deny: [], ask: [] } })).toBeUndefined();
  expect(
    version(
      { permissions: { allow: ['Read'] }, env: own.env, hooks: { Stop: [{ command: 'a', type: 'command' }] } },
      4,
    ),
  ).toBe(version(own));
  const others = [
    { env: {} },
    { permissions: { deny: ['Bash'] } },
    { 'permissions.allow': [] },
    { disableAllHooks: true },
  ];
  expect(new Set([{}, ...others].map((more) => version({ ...own, ...more }))).size).toBe(others.length + 1);
  const codex = (text) => hashed('.codex/config.toml', text);
  expect(codex('model = "a"\nnotify = ["x"]\n[projects."/a"]\ntrust_level = "trusted"')).toBe(codex('notify = ["x"]'));
  expect(codex('notify = ["y"]')).not.toBe(codex('notify = ["x"]'));
  expect([codex(`${'a.'.repeat(400)}b = 1`), codex(`${'a.'.repeat(50_000)}b = 1`)]).toEqual([
    expect.any(String),
    undefined,
  ]);
});

test('going back to a version keeps the rewritten keys as they are now', () => {
  const [path, keys] = ['a.json', ['permissions.allow', 'theme']];
  const bytes = (settings) => Buffer.from(JSON.stringify(settings));
  const present = bytes({ permissions: { allow: ['Read'], deny: [] }, hooks: { Stop: [] } });
  const restored = (version) => JSON.parse(Buffer.from(withPresentKeys(path, version, present, keys)));
  expect(restored(bytes({ permissions: { deny: ['Bash'] } }))).toEqual({
    permissions: { deny: ['Bash'], allow: ['Read'] },
  });
  expect(restored(null)).toEqual({ permissions: { allow: ['Read'] } });
  expect(withPresentKeys(path, null, bytes({ hooks: {} }), keys)).toBeNull();
});

test('a blanket permission, a mode and an approved server are told, and a narrow permission is not', () => {
  const permissions = {
    allow: ['Bash(npm test:*)', 'mcp__a__read', 'Bash(*)', 'mcp__b', 'Bash(python3:*)', 'Bash(node a.js:*)'],
    defaultMode: 'bypassPermissions',
  };
  const grants = (path, text) => grantsIn(path, Buffer.from(text), rewrittenKeys(path, true));
  expect(grants('.claude/settings.json', JSON.stringify({ permissions, enabledMcpjsonServers: ['c'] }))).toEqual([
    'allows every use of Bash(*)',
    'allows every use of mcp__b',
    'allows every use of Bash(python3:*)',
    'sets the permission mode bypassPermissions',
    'approves the MCP server c',
  ]);
  const codex =
    'notify = ["a"]\nprojects."/b".trust_level = "trusted"\nhooks.state.c = { trusted_hash = "1", enabled = false }';
  expect(grants('.codex/config.toml', `${codex}\ntui.line.command = "./d"`)).toEqual([
    'trusts the settings and hooks in /b',
    'approves the hook c',
    'switches off the hook c',
    'runs ./d',
  ]);
  expect(grants('.copilot/settings.json', '{"allowedUrls":["*"]}')).toEqual(['allows requests to *']);
});

test('docs/coverage.md names every tool, every pattern and all state', () => {
  const page = fs.readFileSync(join(ROOT, 'docs/coverage.md'), 'utf8');
  const names = ofAllTools(({ loads, memory = [], state = [], workspace }) => [
    ...loads,
    ...memory,
    ...state,
    ...Object.values(workspace ?? {}).flat(),
  ]);
  const words = [
    ...Object.values(TOOLS).map(({ title }) => title),
    ...names.map((name) => name.replace(/^\*\*\/(\.github\/)?|^\.\w+\/(?=[\w.-]+$)/, '')),
  ];
  expect(words.filter((word) => !page.includes(word))).toEqual([]);
});
