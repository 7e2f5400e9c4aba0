/** OpenCode writes a `$schema` line into each settings file that lacks one, as soon as it reads the file. */
import { exactText, utf8 } from '../../base/bytes.ts';
import type { CheckedTrail } from '../../check/check.ts';
import type { FileState } from '../../memory/state.ts';
import { contentDigest } from '../../memory/version.ts';
import { Versions } from '../../query/version-content.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const WITH_SCHEMA = '{\n  "$schema": "https://opencode.ai/config.json",';

/** Whether a file is its signed text with exactly that line added, which changes no setting. */
export function hasOnlyGainedSchema(workspace: Workspace, basis: CheckedTrail, file: FileState): boolean {
  const { path, version, live, lastLogged } = file;
  if (!version || live.length === 0 || lastLogged !== undefined) return false;
  const bytes = new Versions(workspace, basis).content(path, version);
  const text = bytes && exactText(bytes);
  if (!text?.startsWith(WITH_SCHEMA)) return false;
  const before = contentDigest(path, utf8(`{${text.slice(WITH_SCHEMA.length)}`));
  return live.every(({ digest }) => digest === before);
}
