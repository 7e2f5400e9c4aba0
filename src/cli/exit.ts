import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import type { Verdict } from '../verify/outcome.ts';
import { err } from './terminal.ts';

export const EXIT = { intact: 0, broken: 1, drift: 2, unknown: 3, failed: 4 } as const;

export function exitFor(verdict: Verdict, strict: boolean): number {
  return verdict === 'drift' && !strict ? EXIT.intact : EXIT[verdict];
}

const SYSTEM_REMEDIES: Record<string, string> = {
  ENOSPC: 'The disk is full: free some space, then run this again. Nothing that was acknowledged is lost',
  EDQUOT: 'The disk quota is used up: free some space, then run this again',
  EROFS: 'The file system is read-only: set MNEMA_HOME to a folder that can be written, or run this elsewhere',
  EACCES: 'Check the owner and the permissions of that path, or set MNEMA_HOME to a folder of your own',
  EPERM: 'Check the owner and the permissions of that path',
};

/** Says why a command could not run, with no stack trace unless `MNEMA_DEBUG` asks, and gives the exit code. */
export function reportFailure(error: unknown): number {
  const code = systemCode(error);
  const usual = code
    ? 'Check that path, then run this again'
    : 'This is a fault in mnema: run it with MNEMA_DEBUG=1, and report the output';
  const remedy = error instanceof MnemaError ? error.remedy : (SYSTEM_REMEDIES[code ?? ''] ?? usual);
  err.problem('bad', { message: messageOf(error), remedy });
  if (process.env.MNEMA_DEBUG) console.error(error);
  if (!(error instanceof MnemaError)) return EXIT.failed;
  return error.code === 'broken-trail' ? EXIT.broken : error.code === 'unchecked' ? EXIT.unknown : EXIT.failed;
}
