/** Programs that talk to the network, held to a time and a size. */
import { type ChildProcess, spawn } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { ifPresent, listFolder, removeFile } from '../disk/atomic-file.ts';
import { findProgram, withSafePath } from '../disk/programs.ts';
import { gitEnvironment } from './run.ts';

const OUTPUT_BYTES = 8 * 1024 * 1024;
const WATCH_MS = 50;
const ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** For `GIT_ALLOW_PROTOCOL`: no address from a config runs a remote helper. */
export const WITNESS_PROTOCOLS = 'file:http:https:ssh';

export interface NetworkRun {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string;
  /** Whether what it has written to disk has passed its limit. */
  tooLarge?: () => boolean;
}

export function networkSeconds(env: NodeJS.ProcessEnv): number {
  const given = env.MNEMA_NETWORK_SECONDS?.trim();
  const seconds = given ? Number(given) : LIMITS.networkSeconds;
  if (seconds > 0 && seconds <= 3600) return seconds;
  throw new MnemaError('usage', 'MNEMA_NETWORK_SECONDS is not a number above 0 and up to 3600', 'Correct or unset it');
}

/** The other side did not give what was asked for. It shows nothing about the trail. */
export function outage(problem: string, cause?: unknown): MnemaError {
  return new MnemaError('unchecked', problem, 'Check the address and the network, then try again', cause);
}

export function isOutage(error: unknown): error is MnemaError {
  return error instanceof MnemaError && error.code === 'unchecked';
}

export function noAnswer(seconds: number): MnemaError {
  return outage(`no answer within ${seconds} s`);
}

export function oversized(limit: number): MnemaError {
  return outage(`the reply is larger than ${formatBytes(limit)}`);
}

/** Gives its output. It has a process group of its own, so it cannot prompt, and its helpers end with it. */
export function runLimited(program: string, args: readonly string[], run: NetworkRun): Promise<string> {
  const seconds = networkSeconds(run.env);
  const env = withSafePath(run.env, [run.cwd]);
  const path = findProgram(program, env);
  if (!path) return Promise.reject(outage(`${program} could not be run: the PATH has none outside this project`));
  const child = spawn(path, args, { cwd: run.cwd, env, detached: true, windowsHide: true });
  const forward = (signal: NodeJS.Signals): void => {
    endGroup(child);
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  for (const signal of ENDINGS) process.once(signal, forward);
  const timers: NodeJS.Timeout[] = [];
  return new Promise<string>((resolve, reject) => {
    const abort = (error: MnemaError): void => {
      endGroup(child);
      reject(error);
    };
    const said = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        said[name] += text;
        if (said[name].length > OUTPUT_BYTES) abort(oversized(OUTPUT_BYTES));
      });
    }
    timers.push(setTimeout(() => abort(noAnswer(seconds)), 1000 * seconds));
    timers.push(setInterval(() => run.tooLarge?.() && abort(oversized(LIMITS.fetchBytes)), WATCH_MS));
    child.on('error', (error) => reject(outage(`${program} could not be run: ${error.message}`, error)));
    child.on('close', (status) => {
      if (run.tooLarge?.()) reject(oversized(LIMITS.fetchBytes));
      else if (status === 0) resolve(said.stdout);
      else reject(outage(`${program} failed: ${complaint(said.stderr)}`));
    });
    // A program that ends without reading has its say through its exit code.
    child.stdin.on('error', () => {}).end(run.input);
  }).finally(() => {
    for (const timer of timers) clearTimeout(timer);
    for (const signal of ENDINGS) process.off(signal, forward);
    child.stdout.destroy();
    child.stderr.destroy();
  });
}

function endGroup(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(process.platform === 'win32' ? child.pid : -child.pid, 'SIGTERM');
  } catch {
    // It has ended by itself.
  }
}

function complaint(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !/^(To |hint: )/.test(line));
  return lines.slice(0, 2).join(' ').trim().slice(0, 300);
}

/** Git on the network. No hook runs, and no one allocation, such as a reply or an object, may pass the limit. */
export function networkGit(args: readonly string[], run: NetworkRun): Promise<string> {
  const env = { ...gitEnvironment(run.env), GIT_ALLOC_LIMIT: String(LIMITS.fetchBytes) };
  return runLimited('git', ['-c', 'core.hooksPath=/dev/null', '-c', 'fetch.unpackLimit=1', ...args], { ...run, env });
}

/** Fetches as one pack, which is watched as it grows. Only refs that `args` name are written. */
export async function fetchLimited(gitDir: string, args: readonly string[], run: NetworkRun): Promise<void> {
  const packs = join(gitDir, 'objects', 'pack');
  const before = new Set(listFolder(packs));
  const added = (): string[] => listFolder(packs).flatMap((name) => (before.has(name) ? [] : join(packs, name)));
  const tooLarge = (): boolean =>
    added().reduce((sum, path) => sum + (ifPresent(() => fs.statSync(path).size) ?? 0), 0) > LIMITS.fetchBytes;
  const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
  try {
    await networkGit(['fetch', ...quietly, '--refmap=', ...args], { ...run, tooLarge });
  } catch (error) {
    if (tooLarge()) for (const path of added()) if (path.includes('tmp_pack_')) removeFile(path);
    throw error;
  }
}
