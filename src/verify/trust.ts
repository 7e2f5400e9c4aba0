import type { Keyring } from '../auth/keyring.ts';
import { MnemaError } from '../base/errors.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import type { Finding } from '../findings/finding.ts';
import type { Machine } from './evidence.ts';

/** How the verifier came to believe in the project id. */
export type TrustSource = 'name' | 'folder' | 'remote' | 'first-use';

export interface TrustPin {
  project: string;
  /** A person gave the id: by `init`, by importing its secret or by `project trust`. */
  named: boolean;
}

export interface Trust {
  /** Undefined where nothing speaks for the id: none was given, and there is no machine to pin one. */
  by?: TrustSource;
  named: boolean;
  finding?: Finding;
}

/** An id that was given wins over the folder's pin, and that over the remote's. */
export function checkTrust(
  keyring: Keyring,
  named: readonly string[],
  machine?: Pick<Machine, 'folderPin' | 'remotePin'>,
): Trust {
  const actual = keyring.project.id;
  const mismatch = (by: 'name' | 'folder' | 'remote', expected: string): Trust => ({
    by,
    named: false,
    finding: { code: 'project-mismatch', by, expected, actual, where: PROJECT_KEY, subjects: [] },
  });
  if (named.length > 0) {
    const matches = named.some((id) => id === actual || keyring.endorsed.has(id));
    return matches ? { by: 'name', named: true } : mismatch('name', named.join(', '));
  }
  if (!machine) return { named: false, finding: { code: 'unnamed-project', where: actual, subjects: [] } };
  const by = machine.folderPin ? 'folder' : 'remote';
  const pin = machine.folderPin ?? machine.remotePin();
  if (pin && pin.project !== actual) return mismatch(by, pin.project);
  // Pinning an id makes it no more certain, so it reads as a first use until a person names it.
  return pin?.named ? { by, named: true } : { by: 'first-use', named: false };
}

/**
 * One or more ids as a person gives them: wrapped, in groups or in quotes. An id is never shortened,
 * since a forger could match a short one.
 */
export function parseIds(text: string): string[] {
  const digits = text.toLowerCase().replace(/[\s\p{Cf}\p{Pi}\p{Pf},;:.'"`<>()„-]/gu, '');
  if (/^(?:[0-9a-f]{64})+$/.test(digits)) return digits.match(/.{64}/g) ?? [];
  const fault = /^[0-9a-f]*$/.test(digits) ? `this has ${digits.length}` : 'this has other characters';
  throw new MnemaError(
    'usage',
    `a project id is 64 hexadecimal digits, and ${fault}`,
    'Ask a member for the output of: mnema project id',
  );
}
