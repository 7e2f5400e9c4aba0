/** Which tool calls make a host load instructions in the middle of a turn. */
import fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { settingsInForce } from '../../check/settings-in-force.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { foldersUpFrom } from '../../workspace/related-trails.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { HookRun } from '../hook.ts';
import type { ToolCall } from '../host.ts';
import { pathsByTrail } from '../trails.ts';

/** A host loads these from a subfolder when a tool first touches a file in it. */
const IN_A_SUBFOLDER = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', 'GEMINI.md', '.claude', '.cursor', '.agents'];

/** The files that a call reads or writes by name. */
export function touchedBy({ reads, paths = [] }: ToolCall): string[] {
  return reads ? [reads] : paths;
}

/** Whether a call brings a skill, a subfolder's instructions or a critical file before the model. */
export async function mayLoadInstructions(call: ToolCall, { event, trails, options }: HookRun): Promise<boolean> {
  if (call.intake?.some(({ kind }) => kind === 'skill')) return true;
  // What lies at or above the folder that the session started in was checked at its prompt.
  const start = realPath(event.folders[0]);
  const subfolders = touchedBy(call)
    .flatMap((path) => foldersUpFrom(realPath(path)))
    .filter((folder) => pathInside(folder, start) === undefined);
  if (subfolders.some((folder) => IN_A_SUBFOLDER.some((name) => fs.existsSync(join(folder, name))))) return true;
  try {
    for (const [root, paths] of pathsByTrail(call.reads ? [call.reads] : [], trails)) {
      const { policy } = await settingsInForce(new Workspace(root, options));
      if (paths.some((path) => !isAbsolute(path) && policy.classOf(path) === 'critical')) return true;
    }
    return false;
  } catch (error) {
    if (error instanceof MnemaError) return true;
    throw error;
  }
}
