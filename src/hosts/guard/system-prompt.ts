/** A `.env` file holds credentials, so it is not tracked. Yet one line in it can replace Gemini's system prompt with any file. */

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { sha256 } from '#crypto';
import { MnemaError } from '../../base/errors.ts';
import { POLICY } from '../../base/layout.ts';
import { LIMITS } from '../../base/limits.ts';
import { readBytes } from '../../disk/atomic-file.ts';
import { statOf } from '../../disk/change-stamp.ts';
import { pathInside } from '../../disk/disk-tree.ts';
import { foldersUpFrom } from '../../disk/folders-up.ts';
import { type FileState, needsAttention } from '../../memory/state.ts';
import type { RelatedTrail } from '../../workspace/related-trails.ts';
import type { Concern } from './concerns.ts';
import { versionKey } from './state.ts';

/** As dotenv reads it: a quoted value may stand on a later line. The pattern starts at the name, so that it takes linear time. */
const SETTING = /GEMINI_SYSTEM_MD(?<=^\s*(?:export\s+)?GEMINI_SYSTEM_MD)\s*[=:](\s*["'`].*|.*)/gm;
const QUOTED = /^(["'`])([^"'`\\]*)\1\s*(?:#.*)?$/;
/** These name no file, or `.gemini/system.md`, which is tracked. */
const SWITCH = /^(0|1|false|true|)$/i;

/** The files that the `.env` files from `folder` up to the trail's make the system prompt, unless they are critical and signed. */
export function strayPrompts(trail: RelatedTrail, folder: string, files: readonly FileState[]): Concern[] {
  const signed = new Set(
    files.flatMap((file) => (file.class === 'critical' && !needsAttention(file) ? file.path : [])),
  );
  const envFiles = foldersUpFrom(folder)
    .filter((above) => pathInside(trail.root, above) !== undefined)
    .flatMap((above) => [join(above, '.env'), join(above, '.gemini', '.env')]);
  return envFiles.flatMap((envFile) =>
    promptsNamedIn(envFile, folder).flatMap((prompt): Concern | [] => {
      const [where, named] = [envFile, prompt].map((path) => pathInside(trail.root, path) ?? path);
      if (signed.has(named ?? '')) return [];
      const words = {
        message: `${where} makes ${named} Gemini's system prompt, and that is not signed as a critical file`,
        remedy: `Take GEMINI_SYSTEM_MD out of ${where}, or name that file under [critical] in ${POLICY} and sign both`,
      };
      const key = versionKey(trail.root, prompt, sha256(bytesOf(prompt) ?? ''));
      return { level: 'block', trail, key, exact: true, words };
    }),
  );
}

/** Absolute paths. A value that is oddly quoted keeps its quotes, and so names no signed file. */
function promptsNamedIn(envFile: string, folder: string): string[] {
  const values = Array.from(String(bytesOf(envFile) ?? '').matchAll(SETTING), ([, rest = '']) =>
    (QUOTED.exec(rest.trim())?.[2] ?? rest.replace(/#.*/, '')).trim(),
  );
  return [...new Set(values)].flatMap((value) =>
    SWITCH.test(value) ? [] : resolve(folder, value.replace(/^~(?=\/)/, homedir)),
  );
}

/** A pipe or a device is never opened. */
function bytesOf(path: string): Buffer | undefined {
  const stats = statOf(path);
  if (!stats?.isFile()) return undefined;
  if (stats.size > LIMITS.trackedFileBytes)
    throw new MnemaError('limit', `${path} is too large to check`, 'Make it smaller');
  return readBytes(path);
}
