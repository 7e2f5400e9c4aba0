import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../support/world.ts';

const analyze = (...args) => spawnSync('systemd-analyze', args, { encoding: 'utf8' });

test.skipIf(analyze('--version').status !== 0)(
  'where systemd-analyze is installed: it accepts the documented unit',
  () => {
    const [, unit] = /^```ini\n(.*?)^```$/ms.exec(fs.readFileSync(join(ROOT, 'docs/signer.md'), 'utf8'));
    const file = join(scratch(), 'mnema-signer.service');
    const complaints = (text) => {
      fs.writeFileSync(file, text);
      const { status, stderr } = analyze('verify', file);
      return { status, own: stderr.split('\n').filter((line) => line.includes('mnema-signer')) };
    };
    expect(complaints(unit)).toEqual({ status: 0, own: [] });
    expect(complaints(unit.replace('ProtectHome', 'ProtectHouse')).own).toHaveLength(1);
  },
);
