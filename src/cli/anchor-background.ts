import { stampInBackground } from '../trail/anchor-background.ts';
import { Workspace } from '../trail/workspace.ts';
import { EXIT } from './exit.ts';

export async function anchorBackground([root = '.', ...updates]: string[]): Promise<number> {
  await stampInBackground(new Workspace(root), updates);
  return EXIT.intact;
}
