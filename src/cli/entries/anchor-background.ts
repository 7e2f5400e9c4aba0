import { stampInBackground } from '../../stamp/background.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { EXIT } from '../exit.ts';

export async function anchorBackground([root = '.', ...updates]: string[]): Promise<number> {
  await stampInBackground(new Workspace(root), updates);
  return EXIT.intact;
}
