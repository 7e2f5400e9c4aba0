/** The branch that a person names, here or on a remote, and sending a commit to it. */
import { MnemaError } from '../base/errors.ts';
import { shellWord } from '../base/visible.ts';
import type { Repository } from './repository.ts';
import { gitIn, records } from './run.ts';

const HEADS = 'refs/heads/';

export interface NamedBranch {
  /** Without `refs/heads/` or a remote's name. */
  name: string;
  tip: string;
  /** The name or address to which it is pushed. Undefined in a clone with no remote. */
  remote?: string;
  /** Whether it is a local branch, as opposed to the remote's. */
  isLocal: boolean;
}

export interface BranchQuery {
  /** `topic`, `origin/topic` or a full ref. */
  name: string;
  /** Look there, and nowhere else: a remote's name, or the address of a fork. */
  remote?: string;
  /** Fetch a remote branch even if it was fetched before. */
  fresh: boolean;
}

/** A local branch comes first, as with `git switch`. A branch that this clone has never seen is fetched. */
export function findBranch(repository: Repository, query: BranchQuery): NamedBranch {
  const given = query.name.replace(/^refs\/(heads|remotes)\//, '');
  if (given.startsWith('-') || !repository.ask(['check-ref-format', HEADS + given]))
    throw new MnemaError('usage', `${query.name} is not the name of a branch`, 'See the branches: git branch --all');
  const mayBeLocal = query.remote === undefined && !query.name.startsWith('refs/remotes/');
  const local = mayBeLocal ? tipOf(repository, HEADS + given) : undefined;
  if (local) return localBranch(repository, given, local);

  const { remote, name } =
    query.remote === undefined ? onRemote(repository, given) : { remote: query.remote, name: given };
  const known = query.fresh ? undefined : tipOf(repository, `refs/remotes/${remote}/${name}`);
  return { name, remote, tip: known ?? fetchBranch(repository, remote, name), isLocal: false };
}

/** Undefined on a detached HEAD, and before the first commit. */
export function currentBranch(repository: Repository): NamedBranch | undefined {
  const { branch, head } = repository.state();
  return branch && head ? localBranch(repository, branch.slice(HEADS.length), head) : undefined;
}

function localBranch(repository: Repository, name: string, tip: string): NamedBranch {
  const settings = [`branch.${name}.pushremote`, 'remote.pushdefault', `branch.${name}.remote`];
  const remote = settings.map((setting) => repository.config(setting)).find((it) => it && it !== '.');
  return { name, tip, remote: remote ?? repository.mainRemote(), isLocal: true };
}

/** Exactly this ref, never a tag that is spelt like it. */
export function tipOf(repository: Repository, ref: string): string | undefined {
  return records(repository.ask(['show-ref', '--verify', '--hash', ref]), '\n')[0];
}

function onRemote(repository: Repository, given: string): { remote: string; name: string } {
  const remotes = repository.remotes();
  const named = remotes.find((remote) => given.startsWith(`${remote}/`));
  if (named) return { remote: named, name: given.slice(named.length + 1) };
  const [remote = repository.mainRemote(), other] = remotes.filter((it) =>
    tipOf(repository, `refs/remotes/${it}/${given}`),
  );
  if (remote === undefined)
    throw new MnemaError('usage', `there is no branch ${given}`, 'See the branches: git branch --all');
  if (other === undefined) return { remote, name: given };
  const choices = [remote, other].map((it) => `mnema approve ${shellWord(`${it}/${given}`)}`);
  throw new MnemaError(
    'usage',
    `both ${remote} and ${other} have a branch ${given}`,
    `Name one: ${choices.join(', or ')}`,
  );
}

/** The work tree in which a local branch is checked out, if any. */
export function workTreeOf(repository: Repository, name: string): string | undefined {
  return records(repository.run(['for-each-ref', '--format=%(worktreepath)', HEADS + name]), '\n')[0];
}

function fetchBranch(repository: Repository, remote: string, name: string): string {
  const args = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--', remote, HEADS + name];
  talk(repository, args, `the branch ${name} could not be fetched`, 'Check its name, and that `git fetch` works here');
  return repository.commit('FETCH_HEAD');
}

/** It never forces. The pre-push hook runs, as for any push. */
export function pushBranch(repository: Repository, remote: string, name: string, commit: string): void {
  const remedy = `If the branch has moved, fetch it and approve again. Otherwise mend that, then run: ${pushCommand(remote, name, commit)}`;
  talk(repository, ['push', '--quiet', '--', remote, `${commit}:${HEADS}${name}`], 'the push failed', remedy);
}

/** `source` is a commit, or the local branch of the same name. */
export function pushCommand(remote: string, name: string, source: string): string {
  // An address can hold a password.
  const shown = remote.replace(/^([a-z+]+:\/\/)[^/]*:[^/]*@/i, '$1');
  return `git push ${shellWord(shown)} ${shellWord(source === name ? name : `${source}:${HEADS}${name}`)}`;
}

/** Runs git as the person would: it may ask for a password, and its hooks get their usual environment. */
function talk({ top }: Repository, args: readonly string[], problem: string, remedy: string): void {
  const { status, stderr } = gitIn(top, process.env)(args);
  if (status === 0) return;
  const said = stderr.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('hint:'));
  throw new MnemaError('git', `${problem}: ${said.map((line) => line.trim()).join(' ')}`, remedy);
}
