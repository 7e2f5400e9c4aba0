/**
 * simple-git-hooks writes every hook anew at each `npm install`, and deletes those that its config does
 * not name. So mnema's line goes at the start of the commands in that config, which is committed.
 */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import type { JsonSettings } from '../../disk/json-settings.ts';
import type { Words } from '../../findings/finding.ts';
import { HOOK_LINE, HOOKS, hasLine, readRaw, writeRaw } from './hook-file.ts';

const NAME = 'simple-git-hooks';
/** In the order in which it looks for them. */
const CONFIGS = [
  ...['.', ''].flatMap((dot) => ['cjs', 'js', 'mjs'].map((ending) => `${dot}${NAME}.${ending}`)),
  `.${NAME}.json`,
  `${NAME}.json`,
];

/** Undefined if the repository does not use it. */
function configIn(top: string): string | undefined {
  const manifest = join(top, 'package.json');
  const own = CONFIGS.map((name) => join(top, name)).find((path) => fs.existsSync(path));
  return own ?? (/"simple-git-hooks"\s*:\s*\{/.test(readRaw(manifest) ?? '') ? manifest : undefined);
}

export function isSimpleGitHook(hook: string): boolean {
  return hasLine(hook, 'SKIP_SIMPLE_GIT_HOOKS');
}

/** Returns the config, if it had to be changed. */
export function joinSimpleGitHooks(top: string): Promise<string | undefined> {
  return editCommands(top, (settings, path, command) => {
    if (!command.includes(HOOK_LINE)) settings.replace(path, HOOK_LINE + command);
  });
}

export async function leaveSimpleGitHooks(top: string): Promise<void> {
  await editCommands(top, (settings, path, command) => {
    if (command === HOOK_LINE) settings.remove(path);
    else if (command.includes(HOOK_LINE)) settings.replace(path, command.replace(HOOK_LINE, ''));
  });
}

/** A config in JavaScript is a program, which mnema neither runs nor rewrites. */
export function simpleGitHooksProblem(top: string): Words | undefined {
  const config = configIn(top);
  if (!config || hasLine(config, 'mnema_dir/hook.sh')) return undefined;
  return {
    message: `${NAME} will remove mnema's git hooks at the next install`,
    remedy: config.endsWith('.json')
      ? 'Add them to its config: mnema hooks install'
      : `In ${basename(config)}, start the commands for ${HOOKS.join(', ')} with this string: ${JSON.stringify(HOOK_LINE)}`,
  };
}

async function editCommands(
  top: string,
  edit: (settings: JsonSettings, path: string[], command: string) => void,
): Promise<string | undefined> {
  const config = configIn(top);
  if (!config?.endsWith('.json')) return undefined;
  const text = fs.readFileSync(config, 'utf8');
  const settings = new (await import('../../disk/json-settings.ts')).JsonSettings(config, text);
  for (const hook of HOOKS) {
    const path = basename(config) === 'package.json' ? [NAME, hook] : [hook];
    const command = settings.get(path) ?? '';
    if (typeof command === 'string') edit(settings, path, command);
  }
  if (settings.text === text) return undefined;
  writeRaw(config, Buffer.from(settings.text).toString('latin1'));
  return config;
}
