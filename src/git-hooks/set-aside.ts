/** Keeps logged writes that a commit does not take from reading, in that commit, as writes that were erased. */

import { SHELVE } from '../chain/kinds.ts';
import { checkFolder } from '../check/check.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import type { FileState } from '../memory/state.ts';
import { stepsByGit } from '../observe/discards.ts';
import { FileInHistory } from '../verify/file-in-history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealBacklog } from '../write/seal.ts';
import type { EventInput } from '../write/writer.ts';
import { Writer } from '../write/writer.ts';

/**
 * Logs a step back for each of these files that is staged at a version from before its uncommitted writes.
 * Writes that git threw away or merged get the step that says so. Those that the folder or a stash still holds are shelved, but only
 * with `shelve`: otherwise they can simply wait. Returns whether anything was logged.
 */
export async function setAsideWrites(
  workspace: Workspace,
  staged: readonly FileState[],
  shelve: boolean,
): Promise<boolean> {
  const behind = staged.filter(({ state, history }) => state === 'suspect' && history.steps.length > 0);
  const { files, basis } = await checkFolder(workspace, { paths: behind.map(({ path }) => path) });
  if (!basis) return false;
  const [back, forth]: [EventInput[], EventInput[]] = [[], []];
  for (const { path, version = null, lastLogged, class: fileClass } of behind) {
    const file = files.find((it) => it.path === path);
    const byGit = file?.version === version ? stepsByGit(file) : [];
    if (byGit.length > 0) back.push(...byGit);
    else if (shelve && lastLogged !== undefined && (file?.setAside === 'stashed' || file?.version === lastLogged)) {
      const history = basis.ledger.history(path, fileClass);
      const past = new FileInHistory(basis, path, file.found?.source ?? path);
      const [committed, newest] = [version, lastLogged].map((it) =>
        judgeVersion(history, it, basis.ledger.reaches, past),
      );
      if (!committed?.setAside) continue;
      const stashed = file.setAside === 'stashed' || undefined;
      back.push({ kind: SHELVE, data: { path, before: lastLogged, after: version, flags: committed.flags, stashed } });
      // The newer stash lacks the changes that this commit takes from the older one, so no step may lead to its version.
      if (file.popped) continue;
      forth.push({ kind: SHELVE, data: { path, before: version, after: lastLogged, flags: newest?.flags } });
    }
  }
  if (back.length === 0 || basis.keys.length === 0) return false;
  const writer = await Writer.open(workspace);
  const append = (events: readonly EventInput[]): Promise<unknown> =>
    writer.appendAll(events.map((it) => writer.prepare(it)));
  await append(back);
  // The steps back go into this commit, and the steps forth into a batch that waits.
  await basis.store.journal.close();
  if (forth.length > 0) await append(forth);
  await sealBacklog(workspace);
  return true;
}
