/** What git tells the pre-push hook, as githooks(5) describes it. */
import { MnemaError } from '../base/errors.ts';
import type { Repository } from '../git/repository.ts';
import { records } from '../git/run.ts';

export interface RefUpdate {
  /** The ref's full name on the remote. */
  ref: string;
  /** The object that is pushed; undefined if the ref is deleted. */
  pushed?: string;
  /** What the remote has now; undefined for a new ref. */
  replaced?: string;
}

/** The local side stands as it was typed, and so can hold spaces. */
const LINE = /^.* ([0-9a-f]{40}|[0-9a-f]{64}) (\S+) ([0-9a-f]{40}|[0-9a-f]{64})$/s;

export function parseRefUpdates(input: string): RefUpdate[] {
  const real = (id: string): string | undefined => (/^0+$/.test(id) ? undefined : id);
  return input
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [, pushed, ref, replaced] = LINE.exec(line) ?? [];
      if (pushed && ref && replaced) return { ref, pushed: real(pushed), replaced: real(replaced) };
      throw new MnemaError(
        'bad-input',
        `the pre-push hook got a line that git does not write: ${line.slice(0, 200)}`,
        "Have whatever calls it pass git's input on unchanged",
      );
    });
}

/** The commits at which a tip's history meets what the remote is known to have. */
export function boundary(repository: Repository, tip: string, remote: string): string[] {
  const lines = records(repository.run(['rev-list', '--boundary', tip, '--not', `--remotes=${remote}`, '--']), '\n');
  return lines.length === 0 ? [tip] : lines.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []));
}
