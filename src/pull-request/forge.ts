/** What a CI job of GitHub or GitLab is told about the branch that it checks. */
import * as v from 'valibot';
import { parseAs } from '../base/json.ts';
import { pathArgument, shellWord } from '../base/visible.ts';
import { readText } from '../disk/atomic-file.ts';
import type { Repository } from '../git/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';

const Side = v.object({ repo: v.object({ clone_url: v.string() }) });
const PullRequestEvent = v.object({ pull_request: v.object({ head: Side, base: Side }) });

/** The command with which a member approves the checked branch, from the top of their own clone. */
export function approveCommand({ env, repository }: Workspace, revision: string | undefined): string {
  if (!repository) return 'mnema approve';
  const mnema = repository.prefix ? `mnema -C ${pathArgument(repository.prefix.slice(0, -1))}` : 'mnema';
  const { branch, fork } = branchOfJob(env);
  // Whoever opens a pull request names its branch, and could make it look like an option.
  if (branch && fork)
    return `${mnema} approve ${shellWord(branch.replace(/^-/, 'refs/heads/-'))} --remote ${shellWord(fork)} --push`;
  if (branch) return `${mnema} approve ${shellWord(`origin/${branch}`)} --push`;
  const named = branchNamed(repository, revision ?? 'HEAD');
  return `${mnema} approve${named ? ` ${shellWord(named)}${repository.mainRemote() ? ' --push' : ''}` : ''}`;
}

function branchNamed(repository: Repository, revision: string): string | undefined {
  const full = repository.ask(['rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', revision]);
  return /^refs\/(?:heads|remotes)\/(.+)/.exec(full?.toString() ?? '')?.[1];
}

/** `fork` is the address of the repository that has the branch, if that is another. A merge queue's branch is nobody's to approve. */
function branchOfJob(env: NodeJS.ProcessEnv): { branch?: string; fork?: string } {
  if (env.GITHUB_HEAD_REF) {
    const event = env.GITHUB_EVENT_PATH ? parseAs(PullRequestEvent, readText(env.GITHUB_EVENT_PATH) ?? '') : undefined;
    const [head, base] = [event?.pull_request.head.repo.clone_url, event?.pull_request.base.repo.clone_url];
    return { branch: env.GITHUB_HEAD_REF, fork: head === base ? undefined : head };
  }
  if (env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME) {
    const source = env.CI_MERGE_REQUEST_SOURCE_PROJECT_URL;
    const fork = source && source !== env.CI_MERGE_REQUEST_PROJECT_URL ? `${source}.git` : undefined;
    return { branch: env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME, fork };
  }
  const pushed =
    env.GITHUB_EVENT_NAME === 'merge_group' ? undefined : /^refs\/heads\/(.+)/.exec(env.GITHUB_REF ?? '')?.[1];
  return { branch: pushed ?? env.CI_COMMIT_BRANCH };
}
