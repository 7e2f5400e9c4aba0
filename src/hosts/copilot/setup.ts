import { join } from 'node:path';
import type { Host, Setup, Site } from '../host.ts';
import { commandLine, ON_WINDOWS, powerShellLine, shellHook } from '../install/hook-command.ts';
import { type HookSlot, jsonHooks } from '../install/json-hooks.ts';
import { hostFolder, projectFolder, SHARED_SKILL, userFilesOf } from '../install/places.ts';
import { switchedOff } from '../install/settings-file.ts';
import { COPILOT } from './dialect.ts';

/** No exit code stops a prompt, so a hook that fails says this. */
const FAILED = JSON.stringify({ decision: 'block', reason: 'mnema could not check the files. Run: mnema doctor' });

export function setup(site: Site, host: Host): Setup {
  const own = hostFolder(host, site.env, site.env.COPILOT_HOME);
  // A project's hooks are skipped in silence until its folder is trusted; the user's need no trust.
  const [folder, settings] = [projectFolder(site), join(own, 'hooks/mnema.json')];
  const ofProject = ['.github/copilot', '.claude'].flatMap((it) => [
    `${it}/settings.json`,
    `${it}/settings.local.json`,
  ]);
  const files = [
    settings,
    join(own, 'settings.json'),
    join(own, 'config.json'),
    ...ofProject.map((it) => join(folder, it)),
  ];
  return {
    folder,
    userFiles: userFilesOf(host, site.env, own, ['installed-plugins/']),
    skill: SHARED_SKILL,
    ...jsonHooks(settings, COPILOT, copilotEntry, 1),
    obstacle: () => switchedOff('Copilot', files, ['disableAllHooks']),
  };
}

function copilotEntry({ event, hook, matcher, mustRun }: HookSlot): object {
  const words = [...hook, '--event', event];
  const atPrompt = ON_WINDOWS
    ? `${powerShellLine(words)}; if ($LASTEXITCODE -ne 0) { '${FAILED}' }`
    : `${commandLine(words)} || echo '${FAILED}'`;
  const command = COPILOT.events[event] === 'prompt' ? atPrompt : shellHook(words, mustRun);
  return { type: 'command', matcher, [ON_WINDOWS ? 'powershell' : 'bash']: command, timeoutSec: 60 };
}
