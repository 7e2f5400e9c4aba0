/** The skills among a trail's tracked files. */

import { posix } from 'node:path';
import { addTo, compareText } from '../base/collections.ts';
import type { FileChange } from '../chain/write-data.ts';
import { withFolders } from '../memory/selection.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import { fileTone, type Tone } from '../report/summary.ts';
import type { SignedTrail } from '../verify/verify.ts';
import { originReader, type SkillOrigin } from './origins.ts';
import { type PublishedSkill, signedSkills } from './published.ts';

export interface ListedSkill extends Pick<FileState, 'state' | 'reason'> {
  name: string;
  path: string;
  files: number;
  /** Its files that no signature of the team's covers. `state` is that of the worst. */
  unsigned: string[];
  /** Set if a trusted publisher signed exactly these files. */
  publisher?: string;
  /** Set if it has a publisher's signature. */
  signature?: Pick<PublishedSkill, 'state' | 'signer' | 'problem' | 'text'>;
  /** When the trail last saw one of its files change. */
  lastChange?: string;
  origin?: SkillOrigin;
  tone: Tone;
}

const WORST_FIRST: readonly Tone[] = ['bad', 'unsure', 'warn', 'note', 'good'];

/** The writes and signatures of tracked files, oldest first. */
type DatedChanges = Iterable<FileChange & { event: { at: string } }>;

export async function listSkills(
  basis: SignedTrail,
  rows: readonly FileState[],
  changes: DatedChanges,
  onMalformedLock: (lockFile: string) => void,
): Promise<ListedSkill[]> {
  const files = rows.flatMap((file) => [file, ...(file.twins ?? [])]);
  const folders = new Set(
    files.flatMap(({ path }) => /^(?:(.*)\/)?SKILL\.md$/is.exec(path)?.slice(1) ?? []).map((it) => it ?? ''),
  );
  const skillOf = (path: string): string | undefined => ['', ...withFolders([path])].findLast((it) => folders.has(it));
  const members = new Map<string, FileState[]>();
  for (const file of files) {
    const folder = skillOf(file.path);
    if (folder !== undefined) addTo(members, folder, file);
  }
  const published = await signedSkills(basis.tree, basis.settings.config.publishers, [...members.values()].flat());
  const signatures = new Map(published.map((skill) => [skill.folder, skill]));
  const changed = lastChanges(changes, skillOf);
  const originOf = originReader(basis.tree, onMalformedLock);

  const rank = (tone: Tone): number => WORST_FIRST.indexOf(tone);
  return [...members]
    .sort(([a], [b]) => compareText(a, b))
    .map(([path, its]) => {
      const worst = its.reduce((a, b) => (rank(fileTone(b)) < rank(fileTone(a)) ? b : a));
      const signed = signatures.get(path);
      return {
        name: posix.basename(path) || '.',
        path: path || '.',
        state: worst.state,
        reason: worst.reason,
        files: its.filter(({ version }) => version !== null).length,
        unsigned: its.filter((file) => file.state === 'unreviewed' || isDrift(file)).map((file) => file.path),
        publisher: signed?.state === 'published' ? signed.publisher : undefined,
        signature: signed && { state: signed.state, signer: signed.signer, problem: signed.problem, text: signed.text },
        lastChange: changed.get(path),
        origin: originOf(path),
        tone: signed && rank(signed.tone) < rank(fileTone(worst)) ? signed.tone : fileTone(worst),
      };
    });
}

/** Signing a version that a logged write had left is no further change. */
function lastChanges(changes: DatedChanges, skillOf: (path: string) => string | undefined): Map<string, string> {
  const versions = new Map<string, string | null>();
  const changed = new Map<string, string>();
  for (const { path, after, event } of changes) {
    const folder = versions.get(path) === after ? undefined : skillOf(path);
    if (folder !== undefined) changed.set(folder, event.at);
    versions.set(path, after);
  }
  return changed;
}
