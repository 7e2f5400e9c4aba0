import { messageOf } from '../base/errors.ts';

/** For a problem that must not fail the caller's own work. */
export function warn(problem: string, cause: unknown): void {
  process.emitWarning(`${problem}: ${messageOf(cause)}`, 'MnemaWarning');
}
