/** Which segments can go into an archive. */
import { isSettings } from '../base/layout.ts';
import type { CheckedTrail } from '../check/check.ts';
import { Branches } from '../git/branches.ts';
import { segmentsAt } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';
import { records } from '../git/run.ts';
import type { SoundSegment } from '../verify/segment.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** How long the default branch must have held a segment, unless a person says otherwise. */
export const USUAL_AGE_DAYS = 30;

export interface ArchiveChoice {
  /** Only what the default branch held at this time; with no git, only what was sealed by then. */
  before?: string;
  /** Only segments of at most this many events. */
  mostEvents?: number;
}

/** In seal order. Those that are archived already are among them. */
export function archivable(
  workspace: Workspace,
  { trail }: Pick<CheckedTrail, 'trail'>,
  choice: ArchiveChoice,
): SoundSegment[] {
  const { before, mostEvents = Number.POSITIVE_INFINITY } = choice;
  const kept = staysLoose(trail);
  const settled = workspace.repository && settledSegments(workspace.repository, workspace.env, before);
  const isOld = ({ name, contents }: SoundSegment): boolean =>
    settled ? settled.every((names) => names.has(name)) : before === undefined || contents.span[1] <= before;
  return trail.attested.filter((segment) => !kept.has(segment.root) && segment.count <= mostEvents && isOld(segment));
}

/**
 * The roots of the segments that are never archived.
 * - Those of format 1, and their parents: a release that knows no archives would report them as removed.
 * - The first of a later format, from which that release learns that it must be upgraded.
 * - Those that sign the policy or the config. Two of them are so alike that git could take the
 *   archiving of one and the adding of the next for a rename, and a merge would then conflict.
 */
function staysLoose({ attested }: JudgedTrail): Set<string> {
  const isFirstFormat = ({ format }: SoundSegment): boolean => format === 1;
  const kept = new Set(attested.filter(isFirstFormat).flatMap(({ root, parents }) => [root, ...parents]));
  const later = new Set(attested.flatMap((segment) => (isFirstFormat(segment) ? [] : segment.root)));
  for (const { root, parents, contents } of attested) {
    if (!parents.some((parent) => later.has(parent)) || contents.signs?.some(({ path }) => isSettings(path)))
      kept.add(root);
  }
  return kept;
}

/** The default branch as others see it: the remote's, if there is one. */
export function defaultBranch(
  repository: Repository,
  env: NodeJS.ProcessEnv,
): { name: string; tip: string } | undefined {
  const branches = new Branches(repository, env);
  const name = branches.defaultName();
  if (name === undefined) return undefined;
  const [pushed, local] = [branches.tracked().get(name), branches.local().get(name)];
  if (pushed) return { name: `${branches.remote}/${name}`, tip: pushed };
  return local === undefined ? undefined : { name, tip: local };
}

/** What HEAD holds, what the default branch holds, and what it held at that time. A segment must be in them all. */
function settledSegments(repository: Repository, env: NodeJS.ProcessEnv, before: string | undefined): Set<string>[] {
  const tip = defaultBranch(repository, env)?.tip;
  const seconds = Math.max(Math.floor(Date.parse(before ?? '') / 1000), 0);
  const earlier = ['rev-list', '--max-count=1', '--first-parent', `--min-age=${seconds}`];
  const then = tip && before !== undefined ? records(repository.run([...earlier, tip, '--']), '\n')[0] : tip;
  const commits = new Set([repository.state().head, tip, then]);
  return Array.from(commits, (commit) => (commit ? segmentsAt(repository, commit) : new Set()));
}
