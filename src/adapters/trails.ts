/** The trails that wrappers write to. Nobody has to open or close them. */
import { resolve } from 'node:path';
import { Trail } from '../library/trail.ts';
import { openWorkspace } from '../workspace/find-trail.ts';
import { warn } from '../write/warn.ts';

/** By the folder that a wrapper was given, so that the wrappers of a process share their syncs. */
const opened = new Map<string, Trail>();
/** The trails that were used since the last seal, by their own folders. */
const unsealed = new Map<string, Trail>();

/** The trail is looked for at the first call, so that wrapping at the top of a module touches no disk. */
export function trailFor(given: Trail | string = '.'): () => Trail {
  const where = typeof given === 'string' ? resolve(given) : given;
  return () => {
    const trail = typeof where === 'string' ? openedAt(where) : where;
    if (unsealed.size === 0) process.once('beforeExit', sealAll);
    unsealed.set(trail.folder, trail);
    return trail;
  };
}

function openedAt(folder: string): Trail {
  const trail = opened.get(folder) ?? new Trail(openWorkspace(folder));
  opened.set(folder, trail);
  return trail;
}

/** Runs when the event loop is empty, so no call is cut short. A process that ends in another way leaves its events pending. */
function sealAll(): void {
  for (const trail of unsealed.values())
    trail.seal().catch((error: unknown) => warn(`the events for ${trail.folder} stay pending`, error));
  unsealed.clear();
}
