import fs from 'node:fs';
import { join } from 'node:path';
import { MnemaError, messageOf } from '../base/errors.ts';
import { ATTEST, AUDIT } from '../base/layout.ts';
import { ifPresent } from '../disk/atomic-file.ts';

/** Refuses before anything is acknowledged that could never reach the trail. `into` stands in for `root`, if it is set. */
export function requireWritable(root: string, into?: string): void {
  try {
    if (into) fs.mkdirSync(join(into, ATTEST), { recursive: true });
    for (const folder of [AUDIT, ATTEST]) ifPresent(() => fs.accessSync(join(into ?? root, folder), fs.constants.W_OK));
  } catch (error) {
    throw new MnemaError(
      'not-allowed',
      `nothing can be added to the trail in ${into ?? root}: ${messageOf(error)}`,
      `Make it writable, or name ${into ? 'another' : 'a'} folder for new trail files, in MNEMA_SEAL_INTO or the option sealInto, and later copy its .mnema into the repository`,
      error,
    );
  }
}
