import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const lacks = (program: string): boolean => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0;

/** Folders whose tests all stand on a program. Other tests skip by themselves. */
const skipped = Object.entries({ anchor: ['openssl', 'ssh-keygen'], signer: ['ssh-agent', 'script'] }).flatMap(
  ([folder, programs]) => {
    const absent = programs.filter(lacks);
    if (absent.length > 0 && process.env.MNEMA_TEST_NO_SKIP) throw new Error(`not installed: ${absent.join(', ')}`);
    if (absent.length > 0) console.warn(`Skipping test/${folder}: ${absent.join(', ')} not installed`);
    return absent.length > 0 ? [`test/${folder}/**`] : [];
  },
);

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'test/hosts/live/**', 'test/windows/**', ...skipped],
    globalSetup: ['test/support/compile-command.ts'],
    setupFiles: ['test/support/setup.ts'],
    reporters: ['default', ...(process.env.MNEMA_TEST_NO_SKIP ? ['./test/support/no-skips.ts'] : [])],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Tests often wait, for a disk, a browser or a timer.
    maxWorkers: availableParallelism() + 1,
  },
});
