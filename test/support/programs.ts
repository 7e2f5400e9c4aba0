import { spawnSync } from 'node:child_process';

/** Skips a test, saying why, unless these programs are on the PATH. `skip` is the test's own. */
export function needs(skip, ...programs) {
  const absent = programs.filter((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status !== 0);
  skip(absent.length > 0, `not installed: ${absent.join(', ')}`);
}
