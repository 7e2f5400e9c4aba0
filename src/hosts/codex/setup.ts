import { join } from 'node:path';
import { sha256 } from '#crypto';
import { utf8 } from '../../base/bytes.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { JsonSettings, malformed } from '../../disk/json-settings.ts';
import type { Words } from '../../findings/finding.ts';
import { parseHostSettings } from '../../memory/loaded/rewritten.ts';
import type { Host, Setup, Site } from '../host.ts';
import { isHookEntry, shellHook } from '../install/hook-command.ts';
import { jsonHooks } from '../install/json-hooks.ts';
import { hostFolder, projectFolder, SHARED_SKILL, userFilesOf } from '../install/places.ts';
import { readSettings } from '../install/settings-file.ts';
import { recordOf, textOf } from '../payloads/values.ts';
import { CODEX } from './dialect.ts';

export function setup(site: Site, host: Host): Setup {
  const own = hostFolder(host, site.env, site.env.CODEX_HOME);
  const [folder, settings] = [projectFolder(site), join(own, 'hooks.json')];
  return {
    folder,
    userFiles: userFilesOf(host, site.env, own, ['skills/', 'plugins/cache/', 'memories/*.md']),
    skill: SHARED_SKILL,
    ...jsonHooks(settings, CODEX, ({ event, hook, matcher, mustRun }) => ({
      matcher,
      // Codex waits no longer than this when a session ends.
      hooks: [{ type: 'command', command: shellHook(hook, mustRun), timeout: event === 'SessionEnd' ? 3 : 60 }],
    })),
    obstacle(text) {
      const users = join(own, 'config.toml');
      const off = [users, join(folder, '.codex/config.toml')].find(
        (file) => recordOf(readConfig(file).features).hooks === false,
      );
      if (off)
        return { message: `Codex runs no hooks: ${off} sets features.hooks to false`, remedy: 'Remove that setting' };
      return missingTrust(settings, text, recordOf(recordOf(readConfig(users).hooks).state));
    },
  };
}

export function instructionNames(host: Host, env: NodeJS.ProcessEnv): string[] {
  const config = readConfig(join(hostFolder(host, env, env.CODEX_HOME), 'config.toml'));
  return [config.project_doc_fallback_filenames].flat().flatMap((name) => textOf(name) ?? []);
}

function readConfig(file: string): Record<string, unknown> {
  const config = parseHostSettings(file, utf8(readSettings(file) ?? ''));
  if (!config) throw malformed(file, 'it is not TOML');
  return config;
}

/** Trust is the user's to give, in Codex: mnema only reads it. */
function missingTrust(settings: string, text: string, state: Record<string, unknown>): Words | undefined {
  const json = new JsonSettings(settings, text);
  const isTrusted = (event: string): boolean => {
    const label = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    return json
      .items(['hooks', event])
      .map(recordOf)
      .some(({ matcher, hooks }, group) =>
        [hooks].flat().some((hook, index) => {
          const key = `:${label}:${group}:${index}`;
          const { trusted_hash: hash, enabled } = recordOf(state[settings + key] ?? state[realPath(settings) + key]);
          return isHookEntry(hook, 'codex') && enabled !== false && hash === trustHash(label, matcher, recordOf(hook));
        }),
      );
  };
  const missing = Object.keys(CODEX.events).filter((event) => !isTrusted(event));
  if (missing.length === 0) return undefined;
  return {
    message: `Codex skips mnema's hooks, without a word, until you trust them: ${missing.join(', ')}`,
    remedy: 'Start `codex`, type /hooks, and trust each of these',
  };
}

/** As Codex computes it: the digest of the entry as JSON with sorted keys. */
function trustHash(event: string, matcher: unknown, { command, timeout, type }: Record<string, unknown>): string {
  return `sha256:${sha256(JSON.stringify({ event_name: event, hooks: [{ async: false, command, timeout, type }], matcher }))}`;
}
