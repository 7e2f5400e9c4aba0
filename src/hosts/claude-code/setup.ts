import { basename, dirname, join, resolve } from 'node:path';
import { listFolder } from '../../disk/atomic-file.ts';
import { realPath } from '../../disk/disk-tree.ts';
import type { Repository } from '../../git/repository.ts';
import { heldHmacKeys } from '../../workspace/given-secret.ts';
import { claudeFolder, userHome, usualAutoMemory } from '../../workspace/related-trails.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Host, Setup, Site } from '../host.ts';
import { ON_WINDOWS, shellHook } from '../install/hook-command.ts';
import { type HookSlot, jsonHooks } from '../install/json-hooks.ts';
import { projectFolder, userFilesOf } from '../install/places.ts';
import { installationIn } from '../install/receipts.ts';
import { settingIn, switchedOff } from '../install/settings-file.ts';
import { expandHome, textOf } from '../payloads/values.ts';
import { hasTrail } from '../trails.ts';
import { CLAUDE_CODE } from './dialect.ts';

const LOCAL_SETTINGS = '.claude/settings.local.json';
const PROJECT_SETTINGS = /\/\.claude\/settings(\.local)?\.json$/;
const AUTO_MEMORY = '[only]\n[normal]\n**/*.md\n';
/** Claude Code cuts a longer name of a project's folder short, and ends it with a hash of its own. */
const LONGEST_NAME = 200;
/** The rest of `plugins/` is the marketplaces' own clones, and the plugins' data. */
const PLUGINS = ['plugins/cache/', 'plugins/installed_plugins.json'];
const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:/Program Files/ClaudeCode',
};

export function setup(site: Site, host: Host): Setup {
  const { env } = site;
  const folder = projectFolder(site);
  const workspace = new Workspace(folder, site.options);
  const repository = site.repository ?? workspace.repository;
  const [local, users] = [join(folder, LOCAL_SETTINGS), join(claudeFolder(env), 'settings.json')];
  // Hooks in the shared settings.json do not run in a session that starts in a subfolder; those in these two do.
  // A file that git holds must not get this machine's paths, nor choose where a trail is started.
  const isHeld = !!repository?.indexed([LOCAL_SETTINGS, '.claude']).size;
  const chosen = [...(isHeld ? [] : [local]), users]
    .map((file) => textOf(settingIn(file, ['autoMemoryDirectory'])))
    .find(Boolean);
  const memory = chosen ? [resolve(folder, expandHome(chosen, userHome(env)))] : autoMemory(folder, repository, env);
  // Where nobody can sign the project's file, it would be drift for good. Hooks stay where they were first put.
  const installed = installationIn(workspace, host.name);
  const isUnsignable = installed
    ? installed.settings === users
    : hasTrail(folder) && heldHmacKeys(workspace, workspace.store()).length === 0;
  const settings = isHeld || isUnsignable || folder === realPath(userHome(env)) ? users : local;
  const managed = join(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'managed-settings.json');
  const all = [local, join(folder, '.claude/settings.json'), users, managed];
  return {
    folder,
    memory: memory.map((it) => ({ folder: it, patterns: AUTO_MEMORY })),
    userFiles: userFilesOf(host, env, claudeFolder(env), [...PLUGINS, 'agent-memory/']),
    skill: '.claude/skills/mnema/SKILL.md',
    ...jsonHooks(settings, CLAUDE_CODE, (slot) => claudeEntry(slot)),
    // A session that starts in a subfolder reads that folder's settings.
    obstacle: (_, __, tracked) =>
      switchedOff(
        'Claude Code',
        [...all, ...tracked.filter((file) => PROJECT_SETTINGS.test(file))],
        ['disableAllHooks'],
      ) ?? switchedOff('Claude Code', [managed], ['allowManagedHooksOnly']),
  };
}

/** On Windows the shell may be Git Bash or PowerShell, and `args` needs neither. */
export function claudeEntry({ hook, matcher, mustRun }: HookSlot, onWindows: boolean = ON_WINDOWS): object {
  const command = onWindows ? { command: hook[0], args: hook.slice(1) } : { command: shellHook(hook, mustRun, false) };
  return { matcher, hooks: [{ type: 'command', ...command, timeout: 60 }] };
}

/** All worktrees and subfolders of a repository share the memory of its main worktree. */
function autoMemory(folder: string, repository: Repository | undefined, env: NodeJS.ProcessEnv): string[] {
  const common = repository?.state().commonDir;
  const usual = usualAutoMemory(
    common && basename(common) === '.git' ? dirname(common) : (repository?.top ?? folder),
    env,
  );
  const [projects, name] = [dirname(dirname(usual)), basename(dirname(usual))];
  if (name.length <= LONGEST_NAME) return [usual];
  return listFolder(projects).flatMap((it) =>
    it.startsWith(name.slice(0, LONGEST_NAME)) ? [join(projects, it, 'memory')] : [],
  );
}
