/** Runs a person's own command as if they had started it themselves. */
import type { SpawnOptions } from 'node:child_process';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { systemCode } from '../base/errors.ts';
import { BINARIES_AND_SCRIPTS, findProgram, withSafePath } from '../disk/programs.ts';

export interface CommandEnd {
  /** As a shell gives it: 128 and the signal's number, 126 if it could not be run, 127 if it was not found. */
  status: number;
  signal?: NodeJS.Signals;
  /** Why it did not start. */
  failure?: string;
}

const PASSED_ON: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'];
/** A terminal sends these to the command itself, which must not get them twice. */
const FROM_THE_KEYBOARD: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];

/**
 * The command gets this process's streams unless `stdio` says otherwise, and the signals that are sent to this process.
 * A bare name is looked for only in the PATH's absolute entries. These may lie in the project, as after `npm run`.
 */
export async function runCommand(
  [program = '', ...args]: readonly string[],
  options: Pick<SpawnOptions, 'cwd' | 'env' | 'stdio'> = {},
): Promise<CommandEnd> {
  const env = withSafePath(options.env ?? process.env, []);
  const path = basename(program) === program ? findProgram(program, env, BINARIES_AND_SCRIPTS) : program;
  const absent = { status: 127, failure: `there is no program ${program}` };
  if (!path) return absent;
  const onTerminal = [0, 1, 2].some(isatty);
  const passOn = (signal: NodeJS.Signals): void => {
    if (!onTerminal || !FROM_THE_KEYBOARD.includes(signal)) child.kill(signal);
  };
  const signals = PASSED_ON.filter((signal) => signal in constants.signals);
  for (const signal of signals) process.on(signal, passOn);
  const child = spawn(path, args, { stdio: 'inherit', ...options, env });
  const end = await new Promise<CommandEnd>((resolve) => {
    child.once('exit', (status, signal) =>
      resolve(signal ? { status: 128 + constants.signals[signal], signal } : { status: status ?? 0 }),
    );
    child.once('error', (error) =>
      resolve(
        systemCode(error) === 'ENOENT'
          ? absent
          : { status: 126, failure: `${program} could not be started: ${systemCode(error)}` },
      ),
    );
  });
  for (const signal of signals) process.off(signal, passOn);
  return end;
}
