/** Which tools load a file. */
import { matcherOf } from '../patterns.ts';
import { TOOL_NAMES, TOOLS, type ToolName } from './tools.ts';

const matchers = new Map(
  TOOL_NAMES.map((name) => {
    const { loads, memory = [], workspace, home } = TOOLS[name];
    const inProject = [...loads, ...memory, ...(workspace?.loads ?? []), ...(workspace?.memory ?? [])];
    return [name, { project: matcherOf(inProject), home: matcherOf(home) }];
  }),
);

/** A tracked file, with the other names that reach it and the files that make a tool load it. */
export interface LoadedFile {
  path: string;
  aliases?: readonly string[];
  /** The files of the table from which a chain of references leads to it. */
  loadedThrough?: readonly string[];
}

/** Whether a tool loads the file. Its path is from a project's folder, or with `home` from the user's home. */
export function isLoadedBy(tool: ToolName, file: LoadedFile, place: 'project' | 'home' = 'project'): boolean {
  const matches = matchers.get(tool)?.[place];
  return [file.path, ...(file.aliases ?? []), ...(file.loadedThrough ?? [])].some((path) => matches?.(path));
}

export function toolsLoading(file: LoadedFile, place: 'project' | 'home' = 'project'): ToolName[] {
  return TOOL_NAMES.filter((tool) => isLoadedBy(tool, file, place));
}
