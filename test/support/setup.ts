import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

// No test can reach the real home, whatever it forgets to pass.
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mnema-test-')));
process.env.MNEMA_TEST_SCRATCH = scratch;
process.env.MNEMA_HOME = join(scratch, 'default-home');
for (const name of ['MNEMA_SECRET', 'MNEMA_TRUST', 'MNEMA_ACTOR']) delete process.env[name];

afterAll(() => {
  if (!process.env.MNEMA_TEST_KEEP) fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});
