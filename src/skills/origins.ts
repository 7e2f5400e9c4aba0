/** Where installers say that they got each skill. Nobody signed their lock files, so this is a hint and no evidence. */
import { posix } from 'node:path';
import * as v from 'valibot';
import { plainText } from '../base/bytes.ts';
import { fit, parseAs } from '../base/json.ts';
import { childPath, readOne, type Tree } from '../base/tree.ts';
import { withFolders } from '../memory/selection.ts';
import { SKILL_LIMITS } from './constants.ts';

export interface SkillOrigin {
  /** A repository, a package or a registry. */
  source: string;
  /** A branch, a tag or a version. */
  ref?: string;
  lockFile: string;
}

const Text = v.pipe(v.string(), v.trim(), v.nonEmpty(), v.maxLength(2000));
const Ref = v.fallback(v.optional(Text), undefined);

const LockFile = v.object({ skills: v.record(v.string(), v.unknown()) });
const SkillsEntry = v.object({ source: Text, ref: Ref });
const ClawHubEntry = v.pipe(
  v.object({ version: Ref }),
  v.transform(({ version }) => ({ source: 'clawhub', ref: version })),
);

/** Each maps a skill's name to its entry. The first two are those of the `skills` installer, for a project and a user. */
const LOCK_FILES = [
  ['skills-lock.json', SkillsEntry],
  ['.agents/.skill-lock.json', SkillsEntry],
  ['.clawhub/lock.json', ClawHubEntry],
] as const;

/**
 * Gives the origin of the skill in a folder, from the nearest lock file above it that names it.
 * `onMalformed` hears once of each that it cannot understand.
 */
export function originReader(
  tree: Tree,
  onMalformed: (lockFile: string) => void,
): (folder: string) => SkillOrigin | undefined {
  const locks = new Map<string, Map<string, unknown>>();
  const entriesIn = (path: string): Map<string, unknown> => {
    const bytes = readOne(tree, path, SKILL_LIMITS.lockFileBytes);
    const skills = bytes && parseAs(LockFile, plainText(bytes))?.skills;
    if (bytes && !skills) onMalformed(path);
    return new Map(Object.entries(skills ?? {}).map(([name, entry]) => [folderName(name), entry]));
  };
  return (folder) => {
    for (const above of ['', ...withFolders([folder])].slice(0, -1).reverse()) {
      for (const [name, schema] of LOCK_FILES) {
        const lockFile = childPath(above, name);
        if (!locks.has(lockFile)) locks.set(lockFile, entriesIn(lockFile));
        const entry = fit(schema, locks.get(lockFile)?.get(folderName(posix.basename(folder))));
        // An address can hold a token.
        if (entry) return { source: entry.source.replace(/(?<=\/\/)[^/]*@/, ''), ref: entry.ref, lockFile };
      }
    }
    return undefined;
  };
}

/** Installers name a skill's folder after the skill, in lower case and with hyphens. */
function folderName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}._]+/gu, '-');
}
