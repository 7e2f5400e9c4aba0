import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { JsonSettings } from '../../disk/json-settings.ts';
import { packageFile } from '../../workspace/package-files.ts';
import type { Host, Setup, Site } from '../host.ts';
import { userFilesOf } from '../install/places.ts';
import { readSettings } from '../install/settings-file.ts';
import { textOf } from '../payloads/values.ts';
import { defaultWorkspace, expand, stateFolder } from './dialect.ts';

const PATTERNS = `[only]
[critical]
AGENTS.md
SOUL.md
IDENTITY.md
TOOLS.md
BOOT.md
BOOTSTRAP.md
HEARTBEAT.md
skills/
.agents/skills/

[normal]
MEMORY.md
USER.md
memory/

# What dreaming writes in the background, past every hook
!memory/.dreams/
!memory/dreaming/
`;

const ID = 'mnema';
const [ENTRY, PATHS, ALLOWED] = [
  ['plugins', 'entries', ID],
  ['plugins', 'load', 'paths'],
  ['plugins', 'allow'],
];

export function setup({ named, env }: Site, host: Host): Setup {
  const settings = resolve(expand(env.OPENCLAW_CONFIG_PATH?.trim() || join(stateFolder(env), 'openclaw.json'), env));
  const config = new JsonSettings(settings, readSettings(settings) ?? '');
  const chosen = textOf(
    config.get(['agents', 'entries', 'main', 'workspace']) ?? config.get(['agents', 'defaults', 'workspace']),
  );
  const folder = named ?? (chosen ? resolve(expand(chosen, env)) : defaultWorkspace(env));
  const removeHooks = (text: string): string => {
    const json = new JsonSettings(settings, text);
    json.remove(ENTRY);
    removeItems(json, PATHS, isOurs);
    removeItems(json, ALLOWED, (id) => id === ID);
    return json.text;
  };
  return {
    folder,
    patterns: PATTERNS,
    // It writes its workshop's skills by itself, past every hook.
    userFiles: userFilesOf(host, env, stateFolder(env), ['agents/*/agent/workshop-skills/']),
    named: [folder],
    skill: 'skills/mnema/SKILL.md',
    settings,
    removeHooks,
    addHooks(text, command) {
      // An empty list allows every plugin, and one with only this id would shut the others out.
      const listed = new JsonSettings(settings, text).items(ALLOWED).length > 0;
      const json = new JsonSettings(settings, removeHooks(text));
      json.append(PATHS, packageFile('hooks/openclaw'));
      // Without this access a plugin hears of neither the start nor the end of a turn.
      json.add(ENTRY, { enabled: true, hooks: { allowConversationAccess: true }, config: { command } });
      if (listed) json.append(ALLOWED, ID);
      return json.text;
    },
    missingHooks(text, command) {
      const json = new JsonSettings(settings, text);
      // One command serves every workspace, and names the one that was set up last.
      const found = json.items([...ENTRY, 'config', 'command']);
      const allowed = json.items(ALLOWED);
      const checks = {
        'plugins.load.paths': json.items(PATHS).some((path) => isOurs(String(path)) && fs.existsSync(String(path))),
        'plugins.allow': allowed.length === 0 || allowed.includes(ID),
        allowConversationAccess: json.get([...ENTRY, 'hooks', 'allowConversationAccess']) === true,
        'config.command': command.slice(0, command.indexOf('--home') + 2).every((word, index) => word === found[index]),
      };
      return Object.entries(checks).flatMap(([name, holds]) => (holds ? [] : [name]));
    },
    obstacle(text) {
      const json = new JsonSettings(settings, text);
      const off = [
        ['plugins', 'enabled'],
        [...ENTRY, 'enabled'],
      ].some((path) => json.get(path) === false);
      if (!off && !json.items(['plugins', 'deny']).includes(ID)) return undefined;
      return {
        message: `OpenClaw does not load the plugin: ${settings} switches it off`,
        remedy: 'Allow it under "plugins"',
      };
    },
  };
}

/** This installation's plugin, or that of one at another path. */
function isOurs(path: string): boolean {
  return path === packageFile('hooks/openclaw') || /[/\\]mnema(-audit)?[/\\]hooks[/\\]openclaw$/.test(path);
}

function removeItems(json: JsonSettings, path: string[], ours: (item: string) => boolean): void {
  for (const [index, item] of [...json.items(path).entries()].reverse()) {
    if (ours(String(item))) json.remove([...path, index]);
  }
}
