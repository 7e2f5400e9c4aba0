import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';

// No test can reach the real home, whatever it forgets to pass.
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mnema-test-')));
process.env.MNEMA_TEST_SCRATCH = scratch;
process.env.MNEMA_HOME = join(scratch, 'default-home');
for (const name of ['MNEMA_SECRET', 'MNEMA_TRUST', 'MNEMA_ACTOR']) delete process.env[name];

// A stamp that goes on in the background may still write here. Node's own retries do not list a folder again.
afterAll(async () => {
  if (process.env.MNEMA_TEST_KEEP) return;
  await vi.waitFor(() => fs.rmSync(scratch, { recursive: true, force: true }), { timeout: 60_000, interval: 200 });
});
