import { basename, dirname, join, resolve } from 'node:path';
import { listFolder } from '../../disk/atomic-file.ts';
import { JsonSettings } from '../../disk/json-settings.ts';
import { workTreeTop } from '../../git/repository.ts';
import { AGENT_FILES } from '../../memory/starter-policy.ts';
import { realFolder } from '../../workspace/find-trail.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { commandLine, isHookCommand } from '../hook-command.ts';
import type { Home, Setup, Site } from '../host.ts';
import { expandHome, recordOf, textOf, userHome } from '../payload.ts';
import { readSettings } from '../settings-file.ts';
import { trailAbove } from '../trails.ts';
import { TOOLS } from './dialect.ts';

const TOOL_EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];
const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  ...TOOL_EVENTS,
  'SubagentStart',
  'SubagentStop',
  'Stop',
  'SessionEnd',
];

const AUTO_MEMORY = '[normal]\n**/*.md\n';
/** Claude Code cuts a longer name of a project's folder short, and ends it with a hash of its own. */
const LONGEST_NAME = 200;

export function setup(site: Site): Setup {
  const folder = site.named === undefined ? projectFolder(site.current) : realFolder(site.named);
  // Hooks in the shared settings.json do not run in a session that starts in a subfolder; these do.
  const settings = join(folder, '.claude/settings.local.json');
  const removeHooks = (text: string): string => withoutHooks(new JsonSettings(settings, text)).text;
  return {
    trails: [{ folder, patterns: AGENT_FILES }, ...autoMemory(folder, settings, site)],
    skill: '.claude/skills/mnema/SKILL.md',
    settings,
    inProject: true,
    removeHooks,
    addHooks(text, hook) {
      const json = new JsonSettings(settings, removeHooks(text));
      for (const event of EVENTS) {
        // Any other exit code lets the call run, such as that of a shell which cannot find the program.
        const command = commandLine(hook) + (event === 'PreToolUse' ? ' || exit 2' : '');
        const matcher = TOOL_EVENTS.includes(event) ? TOOLS.join('|') : undefined;
        json.append(['hooks', event], { matcher, hooks: [{ type: 'command', command, timeout: 60 }] });
      }
      return json.text;
    },
    obstacle: (text) =>
      new JsonSettings(settings, text).get(['disableAllHooks']) === true
        ? { message: `Claude Code runs no hooks: ${settings} sets disableAllHooks`, remedy: 'Remove that setting' }
        : undefined,
  };
}

/** The nearest trail within the repository, else the repository's top, else this folder. */
function projectFolder(current: string): string {
  const [trail, top] = [trailAbove(current), workTreeTop(current)];
  return trail !== undefined && trail.length >= (top?.length ?? 0) ? trail : (top ?? current);
}

function withoutHooks(json: JsonSettings): JsonSettings {
  for (const event of EVENTS) {
    for (const [group, entry] of [...json.items(['hooks', event]).entries()].reverse()) {
      const path = ['hooks', event, group];
      const hooks = recordOf(entry).hooks === undefined ? [] : json.items([...path, 'hooks']);
      const ours = [...hooks.keys()].filter((index) => isHookCommand(recordOf(hooks[index]).command, 'claude-code'));
      if (ours.length > 0 && ours.length === hooks.length) json.remove(path);
      else for (const index of ours.reverse()) json.remove([...path, 'hooks', index]);
    }
  }
  return json;
}

function autoMemory(folder: string, localSettings: string, site: Site): Home[] {
  const { env } = site;
  const config = resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'));
  const repository = site.repository ?? new Workspace(folder, site.options).repository;
  // A setting that came with a clone must not choose where a trail is started.
  const cloned = repository?.indexed(['.claude/settings.local.json', '.claude']).size;
  const [chosen] = [...(cloned ? [] : [localSettings]), join(config, 'settings.json')].flatMap(
    (file) => textOf(new JsonSettings(file, readSettings(file) ?? '').get(['autoMemoryDirectory'])) ?? [],
  );
  if (chosen) return [{ folder: resolve(folder, expandHome(chosen, userHome(env))), patterns: AUTO_MEMORY }];

  // All worktrees and subfolders of a repository share the memory of its main worktree.
  const common = repository?.state().commonDir;
  const project = common && basename(common) === '.git' ? dirname(common) : (repository?.top ?? folder);
  const name = project.replace(/[^a-zA-Z0-9]/g, '-');
  const names =
    name.length <= LONGEST_NAME
      ? [name]
      : listFolder(join(config, 'projects')).filter((it) => it.startsWith(name.slice(0, LONGEST_NAME)));
  return names.map((it) => ({ folder: join(config, 'projects', it, 'memory'), patterns: AUTO_MEMORY }));
}
