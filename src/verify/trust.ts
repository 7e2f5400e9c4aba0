import type { Keyring } from '../auth/keyring.ts';
import { MnemaError } from '../base/errors.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import type { Finding } from './findings.ts';

/** How the verifier came to believe in the project id. */
export type TrustSource = 'name' | 'folder' | 'remote' | 'first-use';

export interface TrustPin {
  project: string;
  /** A person gave the id: by `init`, by importing its secret or by `project trust`. */
  named: boolean;
}

export interface TrustEvidence {
  /** Ids given for this run. Each is a project's, or that of one of its rotations. */
  named: readonly string[];
  folder?: TrustPin;
  remote?: TrustPin;
}

export interface Trust {
  by: TrustSource;
  named: boolean;
  finding?: Finding;
}

export function checkTrust(keyring: Keyring, { named, folder, remote }: TrustEvidence): Trust {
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
  if (folder)
    return folder.project === actual ? { by: 'folder', named: folder.named } : mismatch('folder', folder.project);
  if (remote)
    return remote.project === actual ? { by: 'remote', named: remote.named } : mismatch('remote', remote.project);
  return { by: 'first-use', named: false };
}

/** One or more ids as a person gives them. An id is never shortened: a short one could be matched by a forger. */
export function parseIds(text: string): string[] {
  const ids = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  if (ids.length > 0 && ids.every((id) => /^[0-9a-f]{64}$/.test(id))) return ids;
  throw new MnemaError(
    'usage',
    'a project id is 64 hexadecimal digits, and this is not one',
    'Ask a member for the output of: mnema project id',
  );
}
