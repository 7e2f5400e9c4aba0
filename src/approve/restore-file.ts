/** Takes one tracked file to another version. It signs nothing: see restore.ts. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { Lock } from '../disk/lock.ts';
import { type Replacement, replaceFile, requireReplaceable } from '../disk/replace-file.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { readTracked } from '../memory/scan.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest, parseVersion } from '../memory/version.ts';
import { duringCall } from '../observe/tool-calls.ts';
import { RESTORE } from '../query/file-history.ts';
import { type Inquiry, stateOf } from '../query/inquiry.ts';
import { describeNoLines } from '../report/diff-wording.ts';
import { describeFile } from '../report/file-wording.ts';

/** All that a restore needs, checked before anything is touched. */
export interface Plan {
  path: string;
  /** Undefined for a file that is not there and is not expected. */
  file?: FileState;
  before: string | null;
  after: string | null;
}

export function plan(inquiry: Inquiry, path: string, after: string | null): Plan {
  const file = stateOf(inquiry, path);
  if (file && (file.version === undefined || file.reason === 'collision')) {
    const words = describeFile({ ...file, state: 'unknown', reason: file.found?.problem ?? file.reason });
    throw new MnemaError(
      'bad-input',
      `${words?.message}, so it could not be kept`,
      'Move it aside, then run this again',
    );
  }
  if (after === null && isSettings(path))
    throw new MnemaError('not-allowed', `a trail cannot be without ${path}`, 'Name a version that has content');
  const planned = { path, file, before: file?.version ?? null, after };
  if (planned.before !== after) {
    requireReplaceable(inquiry.workspace.root, path);
    replacementFor(inquiry, planned);
  }
  return planned;
}

function replacementFor({ versions }: Inquiry, { path, before, after }: Plan): Replacement {
  if (after === null) return null;
  const { link, executable } = parseVersion(after);
  if (link !== undefined && link === parseVersion(before ?? '').link) {
    throw new MnemaError(
      'not-allowed',
      `${path} is still a link to ${link}: it is that file that changed, and nothing is written through a link`,
      'Restore that file',
    );
  }
  if (link !== undefined) return { link };
  const bytes = versions.content(path, after);
  if (bytes) return { bytes, executable };
  throw new MnemaError(
    'unchecked',
    `that version of ${path} ${describeNoLines('unavailable')}`,
    'Restore it on the machine that wrote or signed it, or fetch the commit that has it',
  );
}

/**
 * What is overwritten is on disk in the machine's home, and the intent in the journal, before the
 * file is touched. It is false, and the file is left alone, if that is no longer what was planned for.
 */
export async function restoreFile(inquiry: Inquiry, planned: Plan): Promise<boolean> {
  const { path, file, before, after } = planned;
  if (before === after) return true;
  const workspace = inquiry.workspace;
  const replacement = replacementFor(inquiry, planned);
  const entry = file?.found?.entry ?? path;
  return new Lock(join(inquiry.basis.store.stateFolder, 'restore.lock')).hold(() =>
    duringCall(workspace, { id: randomUUID(), operation: RESTORE, paths: [path] }, () => {
      requireReplaceable(workspace.root, entry);
      if (!keepIfAsPlanned(inquiry, planned)) return false;
      replaceFile(workspace.root, entry, replacement);
      return true;
    }),
  );
}

/** It keeps the content whatever `capture` says: it is about to be the only copy. A link's is its target's, and stays. */
function keepIfAsPlanned({ workspace: { root, tree }, basis }: Inquiry, { path, file }: Plan): boolean {
  const found = file?.found;
  if (!found?.entry) return !existsInFolder(root, path);
  if (found.link !== undefined) return tree.follow(found.entry).target === found.link;
  const [now] = readTracked(tree, [found], (_, bytes) => basis.store.content.keep(contentDigest(path, bytes), bytes));
  return now?.version === found.version && !now?.problem;
}
