/**
 * What an observer has to ask git, which takes as long as all the rest of a hook. Within an agent's
 * session the answers are remembered, until something is sealed or signed, or git's index or ignore rules change.
 */
import { join, posix } from 'node:path';
import { sha256 } from '#crypto';
import { AUDIT } from '../base/layout.ts';
import { stampOf, statOf } from '../disk/change-stamp.ts';
import { foldersUpFrom } from '../disk/folders-up.ts';
import { ignoreSources } from '../git/checkout.ts';
import type { TrackedPath } from '../memory/scan.ts';
import { withFolders } from '../memory/selection.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Observations } from './state.ts';

type Answers = NonNullable<Observations['answers']>;

function answersFor(workspace: Workspace, observations: Observations, session: string | undefined): Answers {
  const { root, options, env } = workspace;
  const stamps = [AUDIT, join(workspace.store().stateFolder, 'local')].map((path) => stampOf(root, path));
  const key = JSON.stringify([session, options.actor, env.MNEMA_ACTOR, stamps]);
  const none: Answers = { key, local: [], shared: [] };
  if (session === undefined || stamps[0] === undefined) return none;
  if (observations.answers?.key !== key) observations.answers = none;
  return observations.answers;
}

export function actorIn(workspace: Workspace, observations: Observations, session: string | undefined): string {
  const answers = answersFor(workspace, observations, session);
  answers.actor ??= workspace.actor();
  return answers.actor;
}

/** As `localPaths`. */
export async function localPathsIn(
  workspace: Workspace,
  observations: Observations,
  session: string | undefined,
  files: readonly TrackedPath[],
): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  const answers = answersFor(workspace, observations, session);
  const questions = questionsAbout(workspace, files);
  const [knownLocal, knownShared] = [new Set(answers.local), new Set(answers.shared)];
  const local = new Set<string>();
  const unasked = files.filter((file) => {
    const question = questions.get(file) ?? '';
    if (knownLocal.has(question)) local.add(file.path);
    return !knownLocal.has(question) && !knownShared.has(question);
  });
  if (unasked.length === 0) return local;

  for (const path of await askAbout(workspace, unasked)) local.add(path);
  const outdated = new Set(unasked.map(({ path }) => path));
  for (const answer of ['local', 'shared'] as const)
    answers[answer] = answers[answer].filter((question) => !outdated.has(question.slice(0, question.indexOf('\0'))));
  for (const file of unasked) {
    const question = questions.get(file);
    if (question) answers[local.has(file.path) ? 'local' : 'shared'].push(question);
  }
  return local;
}

/** The trail is loaded only where it stands in for git's index, and a file seems to be local. */
async function askAbout(workspace: Workspace, files: readonly TrackedPath[]): Promise<Set<string>> {
  const { localPaths } = await import('../workspace/local-paths.ts');
  const local = localPaths(workspace, files);
  if (workspace.repository || local.size === 0) return local;
  const signed = await (await import('./signed-files.ts')).readSignedFiles(workspace);
  return localPaths(workspace, files, signed?.isInClones);
}

/**
 * For each file, its path and a digest of all that git's answer about it follows from. A file is left
 * out if a change to that could go unnoticed, and git is then asked every time.
 */
function questionsAbout({ repository, root, env }: Workspace, files: readonly TrackedPath[]): Map<TrackedPath, string> {
  const { top = root, prefix = '' } = repository ?? {};
  const everywhere = repository
    ? ignoreSources(repository, env)
    : foldersUpFrom(root).map((folder) => join(folder, '.gitignore'));
  const stamps = new Map<string, string | undefined>();
  const stamp = (source: string): string | undefined => {
    if (!stamps.has(source)) stamps.set(source, statOf(source) ? stampOf(top, source) : 'absent');
    return stamps.get(source);
  };
  const questions = new Map<TrackedPath, string>();
  if (!everywhere) return questions;
  for (const file of files) {
    const { path, entry = path, source = entry, outside, nested, rewritten } = file;
    const onTheWay = withFolders([entry, source].map((place) => posix.dirname(prefix + place)));
    const folders = outside ? [] : ['', ...onTheWay];
    const sources = [...everywhere, ...folders.map((folder) => join(top, folder, '.gitignore'))].map(stamp);
    if (sources.includes(undefined)) continue;
    questions.set(file, `${path}\0${sha256(JSON.stringify([source, nested, !!rewritten, sources]))}`);
  }
  return questions;
}
