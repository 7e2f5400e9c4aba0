import { join } from 'node:path';

export function projectHome(home: string, project: string): string {
  return join(home, 'projects', project);
}
