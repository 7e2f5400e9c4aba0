/**
 * What publishers' signatures say of a trail's skills. It is evidence for a person, and changes no verdict.
 * This file is cheap to load: the rest is loaded only once there is a signature to check.
 */
import { compareText, groupBy } from '../base/collections.ts';
import { childPath, type Entry, isUnreadable, type Tree } from '../base/tree.ts';
import { plural } from '../base/visible.ts';
import type { Publisher } from '../memory/config.ts';
import { litterOn } from '../memory/loaded/litter.ts';
import { withFolders } from '../memory/selection.ts';
import { parseVersion } from '../memory/version.ts';
import type { Tone } from '../report/summary.ts';
import type { SkillCheck } from './check-skill.ts';
import { SIGNATURE_FILE } from './constants.ts';

/** A tracked file, with the version that the caller saw: null if it is gone. */
export interface SeenFile {
  path: string;
  version?: string | null;
}

export interface PublishedSkill extends Pick<SkillCheck, 'publisher' | 'signer' | 'problem'> {
  /** As the trail names it. */
  folder: string;
  state: Exclude<SkillCheck['state'], 'unsigned'>;
  /** No trusted publisher is known to have signed these very files: sign them only where a person names them. */
  fails: boolean;
  /** The given paths that lie in this skill. */
  paths: string[];
  /** Those of `paths` that the publisher vouches for, at the very versions given. Empty unless it is `published`. */
  covered: string[];
  /** "published by NVIDIA, unchanged", or what is wrong. It is not escaped. */
  text: string;
  tone: Tone;
}

/**
 * The signed skills that hold any of these files, each checked whole. `publishers` are those of the signed config: with
 * none, nothing is read and the answer is empty.
 */
export async function publishedSkills(
  tree: Tree,
  publishers: readonly Publisher[],
  files: readonly SeenFile[],
): Promise<PublishedSkill[]> {
  return publishers.length === 0 ? [] : signedSkills(tree, publishers, files);
}

/** As `publishedSkills`, also where no publisher is trusted. */
export async function signedSkills(
  tree: Tree,
  publishers: readonly Publisher[],
  files: readonly SeenFile[],
): Promise<PublishedSkill[]> {
  const open = folderOpener(tree);
  const gone = new Set(files.flatMap(({ path, version }) => (version === null ? path : [])));
  const holds = (folder: string, name: string): boolean => open(folder)?.entries.has(name) === true;
  // A skill that was removed altogether has lost no signature.
  const isSigned = (folder: string): boolean =>
    holds(folder, SIGNATURE_FILE) || (gone.has(childPath(folder, SIGNATURE_FILE)) && holds(folder, 'SKILL.md'));
  const inSkills = files.flatMap((file) =>
    ['', ...withFolders([file.path])]
      .slice(0, -1)
      .filter(isSigned)
      .map((folder) => ({ folder, file })),
  );
  if (inSkills.length === 0) return [];

  const [{ checkSkill }, { TrustedPublishers }] = await Promise.all([
    import('./check-skill.ts'),
    import('./signer-identity.ts'),
  ]);
  const trusted = new TrustedPublishers(publishers, new Date());
  const skills: PublishedSkill[] = [];
  for (const [folder, members] of groupBy(inSkills, (it) => it.folder)) {
    const seen = members.map(({ file }) => file);
    const tracked = new Set(seen.map(({ path }) => path));
    // Bytecode that someone committed is tracked, and is no cache.
    const isCache = (name: string): boolean => {
      const path = childPath(folder, name.normalize('NFC'));
      return !tracked.has(path) && litterOn(path, (litter) => litter.length <= folder.length) !== undefined;
    };
    const check = await checkSkill(tree, open(folder)?.source ?? folder, trusted, { lineEndings: true, isCache });
    skills.push(describeSkill(folder, check, seen));
  }
  return skills.sort((a, b) => compareText(a.folder, b.folder));
}

function describeSkill(folder: string, check: SkillCheck, seen: readonly SeenFile[]): PublishedSkill {
  const { publisher, signer, files } = check;
  const inTrail = (name: string): string => childPath(folder, name.normalize('NFC'));
  const digests = new Map([...(files?.unchanged ?? [])].map(([name, digest]) => [inTrail(name), digest]));
  const ignored = new Set(files?.notCovered.map(inTrail));
  const isVouchedFor = ({ path, version }: SeenFile): boolean =>
    version === null ? !digests.has(path) : !!version && parseVersion(version).digest === digests.get(path);

  let { state, problem } = check;
  if (state === 'unsigned') [state, problem] = ['bad', `${SIGNATURE_FILE} was removed`];
  const unmatched = seen.find((file) => !isVouchedFor(file) && !ignored.has(file.path));
  if (state === 'published' && unmatched)
    [state, problem] = ['unknown', `${unmatched.path} is not the file that was checked`];

  const but = ignored.size > 0 ? `, with ${plural(ignored.size, 'file')} that the signature does not cover` : '';
  const words: Record<PublishedSkill['state'], [Tone, string]> = {
    published: ['good', `published by ${publisher}, unchanged${but}`],
    bad: ['bad', `its publisher's signature fails: ${problem}`],
    untrusted: ['warn', `not from a trusted publisher: ${problem}`],
    unknown: ['unsure', `its publisher's signature cannot be judged: ${problem}`],
  };
  const [tone, text] = words[state];
  const paths = seen.map(({ path }) => path);
  const covered = state === 'published' ? paths.filter((path) => !ignored.has(path)) : [];
  // Whoever changes a skill can also make its signature one that cannot be judged.
  const fails = state !== 'published' && !(check.outOfDate && !unmatched);
  return { folder, state, fails, publisher, signer, problem, paths, covered, text, tone };
}

interface OpenFolder {
  /** Where it is in the tree, with links resolved. */
  source: string;
  /** By their names in NFC. */
  entries: Map<string, Entry>;
}

/** Finds folders as the trail names them: installers link one copy of a skill into each host's folder. */
function folderOpener(tree: Tree): (folder: string) => OpenFolder | undefined {
  const opened = new Map<string, OpenFolder | undefined>();
  const sourceOf = (folder: string): string | undefined => {
    if (folder === '') return '';
    const slash = folder.lastIndexOf('/');
    const parent = open(folder.slice(0, Math.max(slash, 0)));
    const entry = parent?.entries.get(folder.slice(slash + 1));
    if (!parent || !entry) return undefined;
    const path = childPath(parent.source, entry.name);
    const end = entry.type === 'link' ? tree.follow(path).end : { path, type: entry.type };
    return end?.type === 'folder' ? end.path : undefined;
  };
  const list = (source: string): OpenFolder | undefined => {
    const entries = tree.list(source);
    if (isUnreadable(entries)) return undefined;
    return { source, entries: new Map(entries.map((entry) => [entry.name.normalize('NFC'), entry])) };
  };
  const open = (folder: string): OpenFolder | undefined => {
    if (!opened.has(folder)) {
      const source = sourceOf(folder);
      opened.set(folder, source === undefined ? undefined : list(source));
    }
    return opened.get(folder);
  };
  return open;
}
