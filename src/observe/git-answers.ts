/**
 * What an observer has to ask git, which takes as long as all the rest of a hook. Within an agent's
 * session the answers are remembered, until something is sealed or signed or git's ignore rules change.
 */
import { join } from 'node:path';
import { AUDIT } from '../base/layout.ts';
import { stampOf } from '../disk/change-stamp.ts';
import { excludeFileOf } from '../git/checkout.ts';
import type { TrackedPath } from '../memory/scan.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Observations } from './state.ts';

type Answers = NonNullable<Observations['answers']>;

function answersFor(workspace: Workspace, observations: Observations, session: string | undefined): Answers {
  const { root, options, env, repository } = workspace;
  const ignoreRules = ['.gitignore', ...(repository ? [excludeFileOf(repository)] : [])];
  const stamps = [AUDIT, ...ignoreRules, join(workspace.store().stateFolder, 'local')].map((path) =>
    stampOf(root, path),
  );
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
  const answers = answersFor(workspace, observations, session);
  const nameOf = ({ path, source, nested, rewritten }: TrackedPath): string =>
    `${path}\0${source}\0${nested}\0${!!rewritten}`;
  const asked = new Set([...answers.local, ...answers.shared]);
  const unasked = files.filter((file) => !asked.has(nameOf(file)));
  const local =
    unasked.length > 0 ? (await import('../workspace/local-paths.ts')).localPaths(workspace, unasked) : new Set();
  for (const file of unasked) answers[local.has(file.path) ? 'local' : 'shared'].push(nameOf(file));
  const locals = new Set(answers.local);
  return new Set(files.filter((file) => locals.has(nameOf(file))).map(({ path }) => path));
}
