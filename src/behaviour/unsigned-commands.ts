/** The versions that a person must agree to before a host is started on them, since the host would run what they say. */
import { underEveryName } from '../memory/every-name.ts';
import { parseVersion } from '../memory/version.ts';
import { isSkillPath } from '../query/skill-churn.ts';
import type { TrailReader } from '../query/trail-reader.ts';
import type { TrackedVersion } from './timeline.ts';

/** Settings, plugins and hooks' scripts. A host starts these by itself, while a skill's script waits for the model. */
const SETTINGS_OR_CODE = /\.(json[c5]?|toml|ya?ml|[cm]?[jt]s|sh|py|ps1)$|(^|\/)hooks\//i;

export function unsignedCommands(
  { basis, files, versions }: TrailReader,
  all: readonly TrackedVersion[],
): TrackedVersion[] {
  const states = new Map(underEveryName(files).map((file) => [file.path, file]));
  const distinct = new Map(all.map((file) => [`${file.path}\0${file.version}`, file]));
  return [...distinct.values()].filter(({ path, version }) => {
    const state = states.get(path);
    const signatures = [...basis.ledger.history(path, 'critical').signatures, ...(state?.history.signatures ?? [])];
    const signed = signatures.flatMap(({ role, digest }) => (role === 'member' ? [digest] : []));
    if (signed.includes(version)) return false;
    const isCritical = (state?.class ?? basis.settings.policy.classOf(path)) === 'critical';
    const isStarted = SETTINGS_OR_CODE.test(path) || parseVersion(version).executable;
    if (isCritical && isStarted && !isSkillPath(path)) return true;
    // Skills, commands and subagents can name hooks in their front matter.
    return (
      isCritical && versions.flags(path, version, signed.slice(-1)).some(({ flags }) => flags.includes('new-command'))
    );
  });
}
