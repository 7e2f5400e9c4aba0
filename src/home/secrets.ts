/** The private keys in the machine's home. Key files hold 32-byte secrets in hex, one to a line, and only grow. */
import fs from 'node:fs';
import { hex } from '@scure/base';
import * as v from 'valibot';
import { random } from '#crypto';
import { SignerLink } from '../auth/envelope.ts';
import { MnemaError } from '../base/errors.ts';
import { Hex32 } from '../base/json.ts';
import { listFolder, readState, readText, writeFile } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';
import { projectHome } from './home.ts';

export const MACHINE_KEY = 'machine';

const StoredIdentity = v.object({
  certificate: v.string(),
  /** Where the certified key is. */
  key: v.union([
    v.object({ file: v.pipe(v.string(), v.regex(/^\w+$/)) }),
    v.object({ sshAgent: v.literal(true) }),
    v.object({ signer: SignerLink }),
  ]),
  /** The fingerprint of the HMAC key that new events take. */
  hmac: Hex32,
});
export type StoredIdentity = v.InferOutput<typeof StoredIdentity>;

function readKeys(path: string): Uint8Array[] {
  const lines = (readText(path) ?? '').split(/\s+/).filter(Boolean);
  if (lines.every((line) => v.is(Hex32, line))) return lines.map((line) => hex.decode(line));
  throw new MnemaError(
    'bad-input',
    `${path} is damaged`,
    'Restore it from a backup, or move it away and import the secret again',
  );
}

/** Adds the keys that `choose` asks for, and returns all that the file then holds. */
function addKeys(
  home: string,
  path: string,
  choose: (held: Uint8Array[]) => readonly Uint8Array[],
): Promise<Uint8Array[]> {
  return new Lock(pathIn(home, 'keys.lock')).hold(() => {
    const held = readKeys(path);
    const lines = new Set([...held, ...choose(held)].map((key) => `${hex.encode(key)}\n`));
    if (lines.size > held.length) writeFile(path, [...lines].join(''));
    return readKeys(path);
  });
}

export function signingKeyPath(home: string, name: string): string {
  return pathIn(home, 'keys', `${name}.key`);
}

export function signingKeyNames(home: string): string[] {
  return listFolder(pathIn(home, 'keys')).flatMap((file) => /^(\w+)\.key$/.exec(file)?.[1] ?? []);
}

export function readSigningKey(home: string, name: string): Uint8Array | undefined {
  return readKeys(signingKeyPath(home, name))[0];
}

/** The key of that name, which is `seed` if there was none yet. */
export async function ensureSigningKey(home: string, name: string, seed: Uint8Array = random(32)): Promise<Uint8Array> {
  const [key = seed] = await addKeys(home, signingKeyPath(home, name), (held) => (held.length > 0 ? [] : [seed]));
  return key;
}

export class ProjectSecrets {
  readonly projectKeyPath: string;
  private readonly home: string;
  private readonly folder: string;

  constructor(home: string, project: string) {
    this.home = home;
    this.folder = projectHome(home, project);
    this.projectKeyPath = pathIn(this.folder, 'project.key');
  }

  hmacKeys(): Uint8Array[] {
    return readKeys(pathIn(this.folder, 'hmac.key'));
  }

  projectKeys(): Uint8Array[] {
    return readKeys(this.projectKeyPath);
  }

  async add(hmacKeys: readonly Uint8Array[], projectKey?: Uint8Array): Promise<void> {
    await addKeys(this.home, pathIn(this.folder, 'hmac.key'), () => hmacKeys);
    if (projectKey) await addKeys(this.home, this.projectKeyPath, () => [projectKey]);
  }

  identity(): StoredIdentity | undefined {
    return readState(pathIn(this.folder, 'identity.json'), StoredIdentity);
  }

  saveIdentity(identity: StoredIdentity): void {
    writeFile(pathIn(this.folder, 'identity.json'), JSON.stringify(identity));
  }

  /** The keys, and the folders above them, that someone other than their owner can get at. */
  exposed(): { path: string; folder: boolean }[] {
    if (process.platform === 'win32') return [];
    const keys = pathIn(this.home, 'keys');
    const files = [keys, this.folder].flatMap((folder) =>
      listFolder(folder)
        .filter((name) => name.endsWith('.key'))
        .map((name) => pathIn(folder, name)),
    );
    return (files.length > 0 ? [keys, this.folder, ...files] : []).flatMap((path) => {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      return stats && (stats.mode & 0o077) !== 0 ? [{ path, folder: stats.isDirectory() }] : [];
    });
  }
}
