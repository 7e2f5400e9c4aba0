import { join } from 'node:path';
import type { Host, Setup, Site } from '../host.ts';
import { shellHook } from '../install/hook-command.ts';
import { jsonHooks } from '../install/json-hooks.ts';
import { hostFolder, projectFolder, SHARED_SKILL, userFilesOf } from '../install/places.ts';
import { settingIn, switchedOff } from '../install/settings-file.ts';
import { textOf } from '../payloads/values.ts';
import { GEMINI } from './dialect.ts';

const NAME = 'mnema';

export function setup(site: Site, host: Host): Setup {
  const { env } = site;
  const own = ownFolder(host, env);
  // A project's hooks do not run in a session that starts in a subfolder; the user's do.
  const [folder, settings] = [projectFolder(site), join(own, 'settings.json')];
  const files = [settings, join(folder, '.gemini/settings.json')];
  return {
    folder,
    userFiles: userFilesOf(host, env, own, ['extensions/', 'tmp/*/memory/']),
    skill: SHARED_SKILL,
    ...jsonHooks(settings, GEMINI, ({ hook, matcher, mustRun }) => ({
      matcher,
      hooks: [{ type: 'command', name: NAME, command: shellHook(hook, mustRun), timeout: 60_000 }],
    })),
    obstacle() {
      const listed = files.find((file) => [settingIn(file, ['hooksConfig', 'disabled'])].flat().includes(NAME));
      if (listed === undefined) return switchedOff('Gemini', files, ['hooksConfig', 'enabled'], false);
      return {
        message: `Gemini does not run mnema's hooks: ${listed} lists them in hooksConfig.disabled`,
        remedy: 'Take them off that list',
      };
    },
  };
}

export function instructionNames(host: Host, env: NodeJS.ProcessEnv): string[] {
  const names = settingIn(join(ownFolder(host, env), 'settings.json'), ['context', 'fileName']);
  return [names].flat().flatMap((name) => textOf(name) ?? []);
}

function ownFolder(host: Host, env: NodeJS.ProcessEnv): string {
  return hostFolder(host, env, env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini'));
}
