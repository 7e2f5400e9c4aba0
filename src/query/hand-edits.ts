import type { LineEdit } from '../chain/write-details.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { lineEdits, linesOf, MOST_EDITS } from '../memory/line-diff.ts';
import type { FileState } from '../memory/state.ts';
import { parseVersion } from '../memory/version.ts';

/**
 * Which lines of a file were changed by hand since its last logged write. A signature carries that, since no
 * commit may ever hold that write's version, and a clone could then not tell the person's lines from the agent's.
 */
export function editedSinceLogged(
  { content }: Pick<ProjectStore, 'content'>,
  { path, version, history, live }: Pick<FileState, 'path' | 'version' | 'history' | 'live'>,
): { from: string; lines: LineEdit[] } | undefined {
  const from = history.steps.at(-1)?.after;
  if (!from || !version || from === version || live.some(({ digest }) => digest === from)) return undefined;
  const [before, after] = [from, version].map((it) => {
    const { digest } = parseVersion(it);
    const bytes = digest && content.read(path, digest);
    return bytes && linesOf(path, bytes);
  });
  const lines = typeof before === 'object' && typeof after === 'object' ? lineEdits(before, after) : undefined;
  return lines && lines.length <= MOST_EDITS ? { from, lines } : undefined;
}
