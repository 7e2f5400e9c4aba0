import { MnemaError, systemCode } from '../base/errors.ts';
import { findProgram, withSafePath } from '../disk/programs.ts';

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
}

export interface GitResult {
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Variables that would point git at another repository or index, or change what a path or a commit means. */
const OVERRIDDEN = /^GIT_(DIR|COMMON_DIR|INDEX_FILE|PREFIX|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;

/**
 * The repository is found from the folder, also inside a hook. Replace objects and grafts are off,
 * since either can hide history.
 */
export function gitEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(
    ([name]) => !OVERRIDDEN.test(name) || (name === 'GIT_DIR' && env.GIT_WORK_TREE),
  );
  return {
    ...Object.fromEntries(kept),
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_GRAFT_FILE: '',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
  };
}

export type RunGit = (args: readonly string[], options?: GitOptions) => GitResult;

/** Finds the git that may be run in a folder. The `env` of a call is added to the one given here. */
export function gitIn(cwd: string, given: NodeJS.ProcessEnv): RunGit {
  const env = withSafePath(given, [cwd]);
  const git = findProgram('git', env);
  if (!git) throw noGit('the PATH has none outside this project');
  // Loaded here, since most of an agent's hooks never run git.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  return (args, { input, env: added } = {}) => {
    const whole = added ? withSafePath({ ...env, ...added }, [cwd]) : env;
    const result = spawnSync(git, args, { cwd, env: whole, input, maxBuffer: 2 ** 30, windowsHide: true });
    if (result.error && systemCode(result.error) !== 'EPIPE') throw noGit(result.error.message, result.error);
    return { status: result.status, stdout: result.stdout, stderr: result.stderr.toString() };
  };
}

function noGit(reason: string, cause?: unknown): MnemaError {
  const remedy = 'Install git 2.31 or later, and put it on the PATH';
  return new MnemaError('git', `git could not be run: ${reason}`, remedy, cause);
}

export function gitFailure(args: readonly string[], { stderr }: GitResult): MnemaError {
  const command = args.find((arg) => !arg.startsWith('-'));
  return new MnemaError(
    'git',
    `git ${command} failed: ${stderr.trim().split('\n')[0]}`,
    'Check that `git status` works in this folder',
  );
}

/** Splits git's output at line feeds or at NULs, and drops what is empty. */
export function records(output: Buffer | undefined, separator: '\n' | '\0'): string[] {
  return output ? output.toString().split(separator).filter(Boolean) : [];
}
