import { join } from 'node:path';

/** Every event of a trail, oldest first, after sealing what is pending. */
export function eventsOf(shell) {
  shell.sh('mnema audit checkpoint');
  return shell
    .segments()
    .flatMap((name) => shell.read(`.mnema/audit/${name}.jsonl`).trim().split('\n'))
    .map((line) => JSON.parse(line));
}

/** Each step as `<path> <call ids, or nobody>`. */
export function writesOf(shell) {
  return eventsOf(shell)
    .filter(({ kind }) => kind === 'write')
    .map(({ data }) => `${data.path} ${[data.call_id ?? 'nobody', ...(data.other_calls ?? [])].sort().join('+')}`);
}

/** Claude Code's folder for a project's auto memory. */
export function autoMemoryOf(shell) {
  return shell.in(join(shell.person.base, '.claude/projects', shell.dir.replace(/[^a-z0-9]/gi, '-'), 'memory'));
}
