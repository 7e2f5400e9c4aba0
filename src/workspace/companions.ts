/** The trails that `agent install` started outside a project: the user's own, and those that hold a project's memory. */

import * as v from 'valibot';
import { pathIn } from '../disk/path-in.ts';
import { StateFile } from '../disk/state-file.ts';

const Companions = v.object({
  /** The user's home folder, and the hosts' folders in it. */
  user: v.optional(v.object({ root: v.string(), folders: v.array(v.string()) })),
  /** For a project's folder, the other folders that its hosts load from. */
  beside: v.record(v.string(), v.array(v.string())),
});

export function companions(home: string): StateFile<typeof Companions> {
  return new StateFile(pathIn(home, 'hosts', 'companions.json'), Companions, { beside: {} });
}
