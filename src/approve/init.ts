import fs from 'node:fs';
import { join } from 'node:path';
import { random, sha256 } from '#crypto';
import type { KeyFile } from '../auth/certificate.ts';
import { Keyring } from '../auth/keyring.ts';
import { newProject } from '../auth/project.ts';
import type { PublicKey } from '../auth/public-key.ts';
import { seedSigner } from '../auth/signer.ts';
import { exactText } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { AUDIT, CONFIG, GIT_SETTINGS, KEYS, POLICY, PROJECT_KEY, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import { hmacKey } from '../chain/event.ts';
import type { SignData } from '../chain/sign-data.ts';
import { checkFolder } from '../check/check.ts';
import { pinProject } from '../check/remember.ts';
import { settingsText } from '../check/settings.ts';
import { makeFolder } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import { certifyMachine } from '../identity/credentials.ts';
import { DEFAULT_CONFIG, formatConfig } from '../memory/config.ts';
import { parsePolicy, toolPolicy } from '../memory/policy.ts';
import { listTracked } from '../memory/scan.ts';
import {
  AGENT_FILES,
  MARKDOWN_FILES,
  type PolicyUpdate,
  starterPolicy,
  updatedPolicy,
} from '../memory/starter-policy.ts';
import { formatVersion } from '../memory/version.ts';
import { Revocations } from '../verify/revocation.ts';
import { foundingPolicy } from '../verify/signed.ts';
import { hadTrail } from '../workspace/find-trail.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Sealer } from '../write/sealer.ts';
import { checkSettings } from './signatures.ts';

export interface InitOptions {
  /** Start a new project in place of the trail that is or was here. */
  force?: boolean;
  /** The policy's text, unless the folder has one already. The default fits the folder. */
  policy?: string;
  /** A key in ssh-agent, to be the machine key. */
  sshKey?: PublicKey;
}

export interface Initialised {
  project: string;
  /** Where the keys and segments of the trail that was replaced are kept. */
  keptAside?: string;
}

/** Creates the keys and the first segment, which signs the policy and the config and none of the user's files. */
export function init(workspace: Workspace, options: InitOptions = {}): Promise<Initialised> {
  return new Lock(join(workspace.home, 'init.lock')).hold(async () => {
    await withFolderLock(workspace, () => options.force || requireNoTrail(workspace));
    const settings = [
      settingsFile(workspace, POLICY, () => options.policy ?? fittingPolicy(workspace)),
      settingsFile(workspace, CONFIG, () => formatConfig(DEFAULT_CONFIG)),
    ];

    const projectKey = random(32);
    const hmac = hmacKey(random(32));
    const project = newProject(seedSigner(projectKey).key, hmac.fingerprint);
    const keyring = new Keyring(project, [], []);
    const { certificate, signer, key } = await certifyMachine(
      workspace,
      { keyring, revocations: new Revocations([], keyring) },
      projectKey,
      options.sshKey,
    );
    const store = workspace.storeOf(project.id);
    await store.secrets.add([hmac.bytes], projectKey);
    store.secrets.saveIdentity({ certificate: certificate.text, key, hmac: hmac.fingerprint });
    store.knowledge.addProject(project);
    store.knowledge.addCertificate(certificate);

    const keptAside = setAside(workspace, join(store.folder, 'replaced'));
    const files: KeyFile[] = [
      ...Object.entries(GIT_SETTINGS),
      ...settings.map(({ path, text = '' }): KeyFile => [path, text]),
      [PROJECT_KEY, project.text],
    ];
    await new Sealer(workspace, store, { certificate, signer, hmac }, keyring, []).authority(
      settings.map((data) => ({ kind: 'sign', data })),
      { files, onCommitted: () => pinProject(workspace, project.id) },
    );
    return { project: project.id, keptAside };
  });
}

/** Writes the commented starter policy. It takes effect at `init`, or once it is recorded. */
export function writeStarterPolicy(workspace: Workspace, force: boolean): void {
  if (!force && existsInFolder(workspace.root, POLICY)) {
    throw new MnemaError(
      'usage',
      `${POLICY} exists already`,
      'Add what it misses: mnema policy-init --update. Or write the starter over it: mnema policy-init --force',
    );
  }
  writeInFolder(workspace.root, POLICY, fittingPolicy(workspace));
}

/** Brings the policy file up to the table of tools. It takes effect once it is recorded. */
export async function updatePolicy(workspace: Workspace): Promise<PolicyUpdate> {
  const bytes = readOne(workspace.tree, POLICY, LIMITS.settingsBytes);
  const text = bytes && exactText(bytes);
  if (text === undefined) {
    const remedy = `Save it as UTF-8, or put the signed one back: mnema restore ${POLICY}`;
    throw new MnemaError('bad-input', `${POLICY} is missing, or is not a small file of UTF-8 text`, remedy);
  }
  const { basis } = workspace.claimedProject()
    ? await checkFolder(workspace, { trailOnly: true })
    : { basis: undefined };
  const update = updatedPolicy(text, basis && foundingPolicy(basis.ledger));
  if (update.text !== text) writeInFolder(workspace.root, POLICY, update.text);
  return update;
}

/**
 * `patterns` is the part that says what is tracked. The default is agent files at the top of a repository.
 * Elsewhere it is all Markdown, with the tools' patterns if a tool would load anything else from there.
 */
export function fittingPolicy({ repository, tree }: Workspace, patterns?: string): string {
  const given = patterns ?? (repository?.prefix === '' ? AGENT_FILES : undefined);
  const text = starterPolicy(given ?? MARKDOWN_FILES);
  const policy = parsePolicy(text);
  const isEnough = given === undefined && listTracked(tree, toolPolicy()).every(({ path }) => policy.classOf(path));
  return isEnough ? text : updatedPolicy(text).text;
}

function requireNoTrail(workspace: Workspace): void {
  const again = 'Only if every copy of its secret is lost, start again: mnema init --force';
  if ([KEYS, AUDIT].some((path) => existsInFolder(workspace.root, path))) {
    throw new MnemaError(
      'trail-exists',
      `${workspace.root} has a trail already`,
      `To write to it from this machine: mnema project secret import. ${again}`,
    );
  }
  if (workspace.place.pin || hadTrail(workspace)) {
    throw new MnemaError(
      'trail-exists',
      `${workspace.root} has had a trail, which is gone or is on another branch`,
      `Get it back: mnema doctor --fix. ${again}`,
    );
  }
}

function settingsFile({ tree }: Workspace, path: string, starter: () => string): SignData {
  const [[, file] = [path, undefined]] = tree.read([path], LIMITS.settingsBytes);
  const absent = !file || (isUnreadable(file) && file.unreadable === 'missing');
  const text = absent ? starter() : isUnreadable(file) ? undefined : settingsText(path, file.bytes);
  if (text === undefined)
    throw new MnemaError('bad-input', `${path} is not a small file of UTF-8 text`, 'Save it as UTF-8, or delete it');
  checkSettings(path, text);
  const executable = !absent && !isUnreadable(file) && file.executable;
  return { path, digest: formatVersion({ digest: sha256(text), executable }), replaces: [], text };
}

function setAside({ root }: Workspace, aside: string): string | undefined {
  const old = [KEYS, AUDIT].filter((path) => existsInFolder(root, path));
  if (old.length === 0) return undefined;
  if (!fs.lstatSync(join(root, TRAIL)).isDirectory()) {
    throw new MnemaError('bad-input', `${TRAIL} is a link, where a folder should be`, 'Delete it, then run this again');
  }
  makeFolder(aside);
  for (const path of old) fs.cpSync(join(root, path), join(aside, path), { recursive: true, verbatimSymlinks: true });
  for (const path of old) fs.rmSync(join(root, path), { recursive: true });
  return aside;
}
