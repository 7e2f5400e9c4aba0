import { join } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { readText } from '../../disk/atomic-file.ts';
import { packageFile } from '../../workspace/package-files.ts';
import type { Host, Setup, Site } from '../host.ts';
import { hostFolder, projectFolder, SHARED_SKILL, userFilesOf } from '../install/places.ts';

const FIRST_LINE = '// Written by `mnema agent install opencode`.\n';

/** OpenCode takes no commands as hooks, only a plugin, so the whole file is mnema's. */
export function setup(site: Site, host: Host): Setup {
  const { env } = site;
  const own = hostFolder(host, env, env.XDG_CONFIG_HOME && join(env.XDG_CONFIG_HOME, 'opencode'));
  const settings = join(own, 'plugins/mnema.js');
  const plugin = (hook: readonly string[]): string =>
    `${FIRST_LINE}const COMMAND = ${JSON.stringify(hook)};\n\n${readText(packageFile('hooks/opencode/plugin.js'))}`;
  const removeHooks = (text: string): string => (text.startsWith(FIRST_LINE) ? '' : text);
  return {
    folder: projectFolder(site),
    userFiles: userFilesOf(host, env, own),
    skill: SHARED_SKILL,
    settings,
    removeHooks,
    addHooks(text, hook) {
      if (removeHooks(text).trim() === '') return plugin(hook);
      throw new MnemaError('bad-input', `${settings} is not mnema's plugin`, 'Rename it, then run this again');
    },
    missingHooks: (text, hook) => (text === plugin(hook) ? [] : ['the plugin']),
  };
}
