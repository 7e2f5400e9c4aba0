/** Runs real hosts with nothing but loopback, an empty environment, a scratch home and a scripted model. */
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, scratch } from '../../support/world.ts';

/** The namespace is the run's own, so any port is free. */
export const MODEL_URL = 'http://127.0.0.1:8471';

const CACHE = process.env.MNEMA_HOSTS_DIR ?? join(homedir(), '.cache/mnema-hosts');
const PACKAGES = {
  claude: '@anthropic-ai/claude-code@2.1.358',
  openclaw: 'openclaw@2026.9.6',
  codex: '@openai/codex@0.177.4',
  gemini: '@google/gemini-cli@0.72.0',
  copilot: '@github/copilot@1.0.102',
  opencode: 'opencode-ai@1.19.5',
};
const NODE = join(CACHE, 'node24/bin');
const MODULES = join(CACHE, 'pkgs/node_modules');
/** No install script runs, so two programs are taken from the packages that hold them. */
const PROGRAMS = [`@anthropic-ai/claude-code-linux-${process.arch}`, `opencode-linux-${process.arch}/bin`, '.bin']
  .map((folder) => join(MODULES, folder))
  .join(':');

/** OpenClaw needs Node 24.16, which comes from conda-forge. */
export function installHosts() {
  if (!fs.existsSync(NODE)) {
    const args = ['create', '-y', '-q', '-p', join(CACHE, 'node24'), '-c', 'conda-forge', 'nodejs>=24.16,<25'];
    execFileSync('micromamba', args, { stdio: 'inherit' });
  }
  if (Object.keys(PACKAGES).every((program) => fs.existsSync(join(MODULES, '.bin', program)))) return;
  const args = [
    'install',
    '--prefix',
    join(CACHE, 'pkgs'),
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    ...Object.values(PACKAGES),
  ];
  const env = { ...process.env, PATH: `${NODE}:${process.env.PATH}`, DO_NOT_TRACK: '1' };
  execFileSync('npm', args, { stdio: 'inherit', env });
}

/** Gives what the host printed, and every request that it sent to the model. It must end with `exit`. */
export function runHost(shell, command, variables, script, exit = 0) {
  const folder = scratch('model');
  const [scriptFile, logFile] = [join(folder, 'script.json'), join(folder, 'requests.jsonl')];
  fs.writeFileSync(logFile, '');
  fs.writeFileSync(scriptFile, JSON.stringify(script));
  // It lacks MNEMA_HOME, as a host that a service manager starts does.
  const env = {
    PATH: `${PROGRAMS}:${NODE}:${shell.env.PATH}`,
    HOME: shell.person.base,
    TMPDIR: folder,
    DO_NOT_TRACK: '1',
    MODEL_PORT: new URL(MODEL_URL).port,
    ...variables,
  };
  const isolate = ['unshare', process.getuid() === 0 ? '-n' : '-rn', 'sh', '-ec', 'ip link set lo up; exec "$@"', 'sh'];
  const empty = ['env', '-i', ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
  const model = [process.execPath, join(ROOT, 'test/hosts/live/scripted-model.mjs'), scriptFile, logFile];
  const [program, ...args] = [...isolate, ...empty, ...model, ...command];
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: shell.dir, encoding: 'utf8', timeout: 300_000 });
  expect(status, stdout + stderr).toBe(exit);
  return { output: stdout + stderr, requests: fs.readFileSync(logFile, 'utf8') };
}

/** Runs Claude Code headless, on the prompt `MAIN_TASK`. */
export function claude(shell, script) {
  const flags = ['--permission-mode', 'acceptEdits', '--allowedTools', 'Read,Write,Edit,Bash'];
  const variables = {
    ANTHROPIC_API_KEY: 'dummy',
    ANTHROPIC_BASE_URL: MODEL_URL,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  };
  return runHost(
    shell,
    ['claude', '-p', 'MAIN_TASK', ...flags, '--output-format', 'stream-json', '--verbose'],
    variables,
    script,
  );
}
