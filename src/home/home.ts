import { listFolder } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';

export function projectHome(home: string, project: string): string {
  return pathIn(home, 'projects', project);
}

/** The ids of the projects of which the home holds anything. */
export function heldProjects(home: string): string[] {
  return listFolder(pathIn(home, 'projects')).filter((name) => /^[0-9a-f]{64}$/.test(name));
}
