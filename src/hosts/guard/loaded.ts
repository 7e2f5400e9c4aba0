/** Which of a trail's files a host loads. Only those can stop it. */

import { basename, join } from 'node:path';
import { isSettings } from '../../base/layout.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { isLoadedBy, toolsLoading } from '../../memory/loaded/loaders.ts';
import { TOOLS, type ToolName } from '../../memory/loaded/tools.ts';
import type { FileState } from '../../memory/state.ts';
import type { RelatedTrail } from '../../workspace/related-trails.ts';
import { HOSTS } from '../hosts.ts';

/** Who loads a trail's files. */
export interface FileLoader {
  /** With none, the files of every tool count. */
  host?: ToolName;
  /** The real path of the folder that it works in. */
  folder?: string;
  /** Set if the host works in a repository that lies at this path below the trail. */
  repository?: { path: string; hasOwnTrail: boolean };
  /** The real paths of further folders that the host loads from. */
  named?: readonly string[];
}

/** What a host can take from a folder above its repository. Each matches the part of a path that follows that folder. */
const LOADED_FROM_ABOVE: Partial<Record<ToolName, RegExp>> = {
  'claude-code': /(?<=^|\/)(\.claude\/(rules\/.*|CLAUDE\.md|AGENTS\.md)|[^/]+)$/is,
  codex: /(?<=^|\/)\.(claude|codex|cursor)-plugin\/plugin\.json$/i,
  gemini: /(?<=^|\/)\.gemini\/\.env$/i,
};

export function mayBeClaude(host: ToolName | undefined): boolean {
  return host === undefined || host === 'claude-code';
}

/** Gives the test of whether the host loads one of these files. The user's settings are read only where they would decide. */
export async function loadedTest(
  trail: RelatedTrail,
  files: readonly FileState[],
  loader: FileLoader,
  env: NodeJS.ProcessEnv,
): Promise<(file: FileState) => boolean> {
  const host = HOSTS.find(({ name }) => name === loader.host);
  const isInQuestion = (file: FileState): boolean =>
    file.class === 'critical' && file.state !== 'verified' && !isOfTool(file, trail, loader);
  const names = trail.kind === 'project' && files.some(isInQuestion) ? await host?.instructionNames?.(env) : [];
  const chosen = new Set(names?.map((name) => name.toLowerCase()));
  const isChosen = (file: FileState): boolean => namesOf(file).some((path) => chosen.has(basename(path).toLowerCase()));
  return (file) =>
    !isSettings(file.path) && isInReach(file, loader) && (isOfTool(file, trail, loader) || isChosen(file));
}

function namesOf({ path, aliases = [], loadedThrough = [] }: FileState): string[] {
  return [path, ...aliases, ...loadedThrough];
}

/**
 * From above its repository a host loads only from the folders on the way up. A file inside the repository
 * is left to the repository's own trail, unless it has none or this trail has signed the file: anyone can plant a `.git`.
 */
function isInReach(file: FileState, { host, repository }: FileLoader): boolean {
  if (!repository) return true;
  const isOurs = !repository.hasOwnTrail || file.live.some(({ digest }) => digest !== null);
  const endings = host ? [LOADED_FROM_ABOVE[host]] : Object.values(LOADED_FROM_ABOVE);
  const isAbove = (path: string): boolean =>
    endings.some((ending) => ending?.test(path) && repository.path.startsWith(path.replace(ending, '')));
  return namesOf(file).some((path) => (path.startsWith(`${repository.path}/`) ? isOurs : isAbove(path)));
}

/** A file that is in no tool's table was tracked on purpose, so any host may load it. */
function isOfTool(file: FileState, { kind, root }: RelatedTrail, { host, named = [] }: FileLoader): boolean {
  const place = kind === 'user' ? 'home' : 'project';
  if (host === undefined || isLoadedBy(host, file, place)) return true;
  const tools = toolsLoading(file, place);
  // Any agent can be sent to the files of a workspace, such as `memory/` and `skills/`.
  if (kind !== 'user') return tools.every((tool) => TOOLS[tool].workspace);
  const isNamed = (folder: string): boolean =>
    [join(root, file.path), realPath(join(root, file.path))].some((path) => pathInside(folder, path) !== undefined);
  return tools.length === 0 || named.some(isNamed);
}
