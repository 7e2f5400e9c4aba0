/** Paths as a person types them, from the folder that their terminal is in. */
import { join, relative, sep } from 'node:path';
import { pathArgument } from '../base/visible.ts';
import type { Workspace } from '../workspace/workspace.ts';

function between(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}

/** The person's folder, relative to the trail's. */
export function personsFolder({ root }: Pick<Workspace, 'root'>, folder: string): string {
  return between(root, folder);
}

/** A path of the trail as one word of a command that is run in `folder`. */
export function typedPath({ root }: Pick<Workspace, 'root'>, folder: string, path: string): string {
  return pathArgument(between(folder, join(root, path)) || '.');
}
