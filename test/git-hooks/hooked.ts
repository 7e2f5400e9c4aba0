import { gitProject, scratch, teammate } from '../support/world.ts';

export const INTENT = '{"type":"intent","operation":"create","call_id":"c1"}\n';

/** alice and these other members, each with the hooks and a clone of one bare remote. */
export function hookedTeam(...names) {
  const alice = gitProject();
  const remote = withRemote(alice);
  return { remote, alice, ...Object.fromEntries(names.map((name) => [name, teammate(name, alice, remote)])) };
}

export function withRemote(shell, flags = '') {
  const remote = scratch('remote');
  shell.sh(
    `git init -q --bare ${flags} ${remote} && git remote add origin file://${remote} && git push -qu origin main`,
  );
  return remote;
}

/** The paths that a commit added, changed or deleted. */
export function changedIn(shell, commit = 'HEAD') {
  return shell.sh(`git show --format= --name-only ${commit}`).split('\n').filter(Boolean);
}

/** Commits a file that the policy does not track, and nothing else that is not staged already. */
export function unrelated(flags = '') {
  return `echo more >> other.txt && git add other.txt && git commit -qm other ${flags}`;
}
