import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/windows/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 400_000,
    hookTimeout: 400_000,
    maxWorkers: 1,
  },
});
