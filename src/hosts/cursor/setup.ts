import { join } from 'node:path';
import type { Host, Setup, Site } from '../host.ts';
import { shellHook } from '../install/hook-command.ts';
import { type HookSlot, jsonHooks } from '../install/json-hooks.ts';
import { hostFolder, projectFolder, SHARED_SKILL, userFilesOf } from '../install/places.ts';
import { CURSOR } from './dialect.ts';

export function setup(site: Site, host: Host): Setup {
  const own = hostFolder(host, site.env);
  const entry = ({ hook, matcher, mustRun }: HookSlot): object => ({
    command: shellHook(hook, mustRun),
    matcher,
    timeout: 60,
    failClosed: mustRun || undefined,
  });
  return {
    folder: projectFolder(site),
    userFiles: userFilesOf(host, site.env, own),
    skill: SHARED_SKILL,
    ...jsonHooks(join(own, 'hooks.json'), CURSOR, entry, 1),
  };
}
