import type { LoadedTrail } from '../check/read-heads.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { liveSignatures } from '../memory/history.ts';
import type { FileState } from '../memory/state.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Versions } from './version-content.ts';

/** The flagged lines that no member has signed, found afresh in the content, by path. A file that has none is left out. */
export function unsignedFlags(
  workspace: Workspace,
  basis: LoadedTrail,
  files: readonly Pick<FileState, 'path' | 'version' | 'history'>[],
): Map<string, FlaggedLine[]> {
  const versions = new Versions(workspace, basis);
  const flagged = new Map<string, FlaggedLine[]>();
  for (const { path, version, history } of files) {
    const signed = liveSignatures(history.signatures.filter(({ role }) => role === 'member')).map(
      ({ digest }) => digest,
    );
    const lines = version && !signed.includes(version) ? versions.flags(path, version, signed) : [];
    if (lines.length > 0) flagged.set(path, lines);
  }
  return flagged;
}
