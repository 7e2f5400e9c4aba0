import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/world.ts';

test("wrap() keeps the wrapped object's type", () => {
  const args = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--project', join(ROOT, 'test/adapters/sdk')];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({ stdout: '', status: 0 });
});
