/** Runs the hooks that `agent install` wrote, as each host would, and loads what the hosts really sent. */
import fs from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/world.ts';

const SETTINGS = {
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  copilot: '.copilot/hooks/mnema.json',
  cursor: '.cursor/hooks.json',
};

export function payloads(name, shell) {
  return fs
    .readFileSync(join(ROOT, `test/hosts/payloads/${name}.jsonl`), 'utf8')
    .replace(/(?<=\/)(-home-user)?-project(?=\/)/g, shell.dir.replace(/[^a-z0-9]/gi, '-'))
    .replaceAll('-home-user-project', shell.dir.replace(/[^a-z0-9]/gi, '-'))
    .replace(/\/home\/user\/project|(?<=["\s])\/project\b/g, shell.dir)
    .replaceAll('/home/user', shell.person.base)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The exit code and output of the hook for a payload, with the output as `answer`. `shell` is in the project. */
export function sendTo(host, shell, payload, env = {}) {
  const file = SETTINGS[host] ? join(shell.person.base, SETTINGS[host]) : '.claude/settings.local.json';
  const sent = payload.event ?? payload;
  const tool = sent.tool_name ?? sent.toolName;
  const entries = JSON.parse(shell.read(file)).hooks[payload.hook ?? payload.hook_event_name] ?? [];
  const entry = entries.find(({ matcher }) => !matcher || new RegExp(`^(${matcher})$`).test(tool));
  const { command, bash } = entry?.hooks?.[0] ?? entry ?? { command: 'true' };
  const variables = { MNEMA_HOME: '', ...(host === 'claude-code' && { CLAUDE_PROJECT_DIR: shell.dir }), ...env };
  const result = shell.with(variables).run(command ?? bash, JSON.stringify(sent));
  return { ...result, answer: JSON.parse(result.stdout || '{}') };
}
