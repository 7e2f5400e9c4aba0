/** The last outcome of each named test, and whether it is about the files that are here now. It changes no verdict. */

import { sha256 } from '#crypto';
import type { Role } from '../auth/certificate.ts';
import { compareText, groupBy, once } from '../base/collections.ts';
import { eventId } from '../chain/event.ts';
import type { TestData } from '../chain/test-data.ts';
import { underEveryName } from '../memory/every-name.ts';
import type { TrackedPath } from '../memory/scan.ts';
import { type FileState, inClones } from '../memory/state.ts';
import type { WithEvent } from './contents.ts';
import type { SoundSegment } from './segment.ts';
import type { JudgedTrail } from './trail.ts';

/** The version of each file that is there. */
export type FileVersions = Map<string, string>;

/** Which of these files a clone would not have, such as those that git ignores. */
export type LocalPaths = (files: readonly TrackedPath[], isInClones: (path: string) => boolean) => Set<string>;

export interface TestOutcome extends Pick<TestData, 'name' | 'outcome' | 'reason' | 'exit'> {
  event: string;
  at: string;
  /** The digest of the files that it ran on. */
  digest: string;
  /** Whose key attested it. Both are left out while it is pending. */
  attestedBy?: string;
  role?: Role;
  /** Whether it ran on exactly today's files. Left out if the files were not looked at. */
  current?: boolean;
  /** The files that differ from those that it ran on. Left out if the trail cannot tell which. */
  changed?: string[];
}

/** Stands for the version of a file that could not be read. No logged version equals it. */
export const UNREADABLE = 'unreadable';

interface LoggedTest {
  test: WithEvent<TestData>;
  /** Undefined while the event is pending. */
  segment?: SoundSegment;
}

/** `files` is undefined if not all tracked files were looked at. */
export function testOutcomes(
  trail: JudgedTrail,
  pending: readonly WithEvent<TestData>[],
  files: readonly FileState[] | undefined,
  localPaths?: LocalPaths,
): TestOutcome[] {
  const logged: LoggedTest[] = [
    ...trail.attested
      .filter(({ contents }) => contents.tests)
      .flatMap((segment) => (segment.contents.tests ?? []).map((test) => ({ test, segment }))),
    ...pending.map((test) => ({ test })),
  ];
  const today = once(() => {
    const versions = files && sharedVersions(files, localPaths);
    return versions && { versions, digest: versionsDigest(versions) };
  });
  return [...groupBy(logged, ({ test }) => test.name)]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, runs]) => lastRun(trail, runs, today()?.digest) ?? [])
    .map(({ test, segment }) => {
      const { name, outcome, reason, exit, at, id, files: digest } = test;
      const now = today();
      const current = now && now.digest === digest;
      const then = now && (current ? now.versions : testedVersions(trail, test));
      const changed = now && then && differences(then, now.versions).map(([path]) => path);
      const { actor: attestedBy, role } = segment?.certificate ?? {};
      const event = eventId({ mac: id });
      return { name, outcome, reason, exit, event, at, digest, attestedBy, role, current, changed };
    });
}

/** After a merge, each branch has a last run. One on today's files comes first, and then one that did not pass. */
function lastRun({ graph }: JudgedTrail, runs: readonly LoggedTest[], today?: string): LoggedTest | undefined {
  const newest = runs.at(-1);
  if (!newest?.segment) return newest;
  const earlier = graph.ancestry(runs.flatMap(({ segment }) => graph.get(segment?.root ?? '')?.parents ?? []));
  const lastOfSegment = new Map(runs.map((run) => [run.segment?.root ?? '', run]));
  const rivals = [...lastOfSegment].flatMap(([root, run]) => (earlier.has(root) ? [] : run));
  const weight = ({ test }: LoggedTest): number => 2 * Number(test.files === today) + Number(test.outcome !== 'passed');
  return rivals.sort((a, b) => weight(a) - weight(b)).at(-1);
}

/** The versions of the tracked files that every clone would have. Git is asked only about versions that the trail does not hold. */
export function sharedVersions(files: readonly FileState[], localPaths?: LocalPaths): FileVersions {
  const present = underEveryName(files).filter(({ local, version }) => !local && version !== null);
  const isInTrail = ({ history: { signatures, steps }, version }: FileState): boolean =>
    signatures.some(({ digest }) => digest === version) || steps.some(({ after }) => after === version);
  const unknown = present.flatMap((file) => (file.found && !isInTrail(file) ? file.found : []));
  const local = unknown.length > 0 ? localPaths?.(unknown, inClones(present)) : undefined;
  return new Map(present.flatMap(({ path, version }) => (local?.has(path) ? [] : [[path, version ?? UNREADABLE]])));
}

/** The digest of each path and version, ended by a NUL each, in the order of the paths' UTF-16 code units. */
export function versionsDigest(versions: FileVersions): string {
  const paths = [...versions.keys()].sort(compareText);
  return sha256(paths.map((path) => `${path}\0${versions.get(path)}\0`).join(''));
}

/** What the last signature or attributed write of each path left, among these heads and their ancestors. */
export function loggedVersions({ attested, graph }: JudgedTrail, heads: readonly string[]): FileVersions {
  const ancestors = graph.ancestry(heads);
  const versions: FileVersions = new Map();
  for (const { root, contents } of attested) {
    if (!ancestors.has(root)) continue;
    for (const { path, digest } of contents.signs ?? []) setVersion(versions, path, digest);
    for (const [path, , after] of contents.steps ?? []) setVersion(versions, path, after);
  }
  return versions;
}

/** The versions that a test ran on. They are rebuilt from the trail, and believed only if they have the event's digest. */
export function testedVersions(trail: JudgedTrail, { heads, except = [], files }: TestData): FileVersions | undefined {
  const versions = loggedVersions(trail, heads);
  for (const [path, version] of except) setVersion(versions, path, version);
  return versionsDigest(versions) === files ? versions : undefined;
}

/** Each path that differs, with its version in `to`, in the order of the paths. */
export function differences(from: FileVersions, to: FileVersions): [path: string, version: string | null][] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((path) => from.get(path) !== to.get(path))
    .sort(compareText)
    .map((path) => [path, to.get(path) ?? null]);
}

export function setVersion(versions: FileVersions, path: string, version: string | null): void {
  if (version === null) versions.delete(path);
  else versions.set(path, version);
}
