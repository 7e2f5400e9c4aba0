import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/hosts/live/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 400_000,
    hookTimeout: 900_000,
    maxWorkers: 1,
  },
});
