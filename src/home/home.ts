import { join } from 'node:path';
import { listFolder } from '../disk/atomic-file.ts';

export function projectHome(home: string, project: string): string {
  return join(home, 'projects', project);
}

/** The ids of the projects of which the home holds anything. */
export function heldProjects(home: string): string[] {
  return listFolder(join(home, 'projects')).filter((name) => /^[0-9a-f]{64}$/.test(name));
}
