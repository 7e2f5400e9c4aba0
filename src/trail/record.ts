import { chunks } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { CONFIG, isSettings, POLICY } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { pathArgument } from '../base/visible.ts';
import type { SignData } from '../chain/kinds.ts';
import { parseConfig } from '../memory/config.ts';
import { liveSignatures } from '../memory/history.ts';
import type { Ledger } from '../memory/ledger.ts';
import { type FileClass, type Policy, parsePolicy } from '../memory/policy.ts';
import { type FoundFile, listTracked, readTracked } from '../memory/scan.ts';
import { narrowed, selection, withFolders } from '../memory/selection.ts';
import { type FileEvidence, type FileState, judgeFiles } from '../memory/state.ts';
import { parseVersion } from '../memory/version.ts';
import { describeFile, type Words } from '../report/wording.ts';
import type { ProjectStore } from '../store/project-store.ts';
import { cloudsFiles } from '../verify/findings.ts';
import type { Basis } from './advice.ts';
import { type Identity, requireMember } from './credentials.ts';
import { type Examination, examine, examineAgain } from './examine.ts';
import { folderEvidence, localPaths } from './files.ts';
import { rememberFooting } from './footing.ts';
import { refusal } from './glance.ts';
import { Redactor } from './redactor.ts';
import { sealerFor, whileSealing } from './seal.ts';
import type { Sealed, Sealer, Statement } from './sealer.ts';
import { settingsText } from './settings.ts';
import type { Workspace } from './workspace.ts';

const SIGNATURES_PER_SEGMENT = 2000;
const LONGEST_MESSAGE = 2000;

export interface RecordOptions {
  /** Files or folders, relative to the trail's folder. The default is all that is tracked. */
  paths?: readonly string[];
  /** Why. It goes into the repository. */
  message?: string;
  /** Sign these paths, and each only if it is at this version (null: absent), as when a person has just read it. */
  exactly?: ReadonlyMap<string, string | null>;
}

export interface SignedFile {
  path: string;
  class: FileClass;
  change: 'new' | 'changed' | 'deleted';
  /** It is signed for this working folder only. */
  local: boolean;
}

export interface Recorded {
  signed: SignedFile[];
  /** Critical files that were left alone, because this machine's key is an agent's. */
  needMember: string[];
  /** Paths of `exactly` that were at another version, and were left alone. */
  moved: string[];
  sealed: Sealed[];
  /** Why the isolated signer left `needMember` unsigned. */
  declined?: Words;
}

/**
 * Signs the present state of tracked files, after sealing what is pending. It refuses on a broken trail.
 * `earlier` is an examination that the same command has just made.
 */
export async function record(
  workspace: Workspace,
  options: RecordOptions = {},
  earlier?: Examination,
): Promise<Recorded> {
  try {
    return await recordOnce(workspace, options, earlier);
  } catch (error) {
    if (!(error instanceof MnemaError) || error.code !== 'declined') throw error;
    // Where nobody approves at the isolated signer, what an agent may sign is still signed.
    const recorded = await recordOnce(workspace.fresh(), options, undefined, error);
    return { ...recorded, declined: { message: error.message, remedy: error.remedy } };
  }
}

async function recordOnce(
  workspace: Workspace,
  options: RecordOptions,
  earlier?: Examination,
  declined?: MnemaError,
): Promise<Recorded> {
  const { message, exactly } = options;
  if (message !== undefined && message.length > LONGEST_MESSAGE) {
    throw new MnemaError('limit', `the message is longer than ${LONGEST_MESSAGE} characters`, 'Shorten it');
  }
  const paths = exactly ? [...exactly.keys()] : options.paths?.map((path) => path.normalize('NFC'));
  return whileSealing(workspace, async () => {
    const { basis, findings } = await (earlier
      ? examineAgain(workspace, earlier)
      : examine(workspace, { trailOnly: true }));
    if (!basis || findings.some(cloudsFiles)) throw refusal(findings);
    const sealer = await sealerFor(workspace, basis);
    const member = sealer.identity.certificate.role === 'member' && !declined;
    const look = lookAt(workspace, basis, paths, exactly !== undefined, member);
    if (!exactly) requireTracked(paths ?? [], look.states, look.evidence.policy);

    const changed = look.states.filter((file) => file.state !== 'verified' || look.isLocal(file) !== file.local);
    const moved = changed.filter(({ path, version }) => exactly && exactly.get(path) !== version);
    const needMember = changed.filter((file) => file.class === 'critical' && !member);
    if (needMember.some(({ path }) => paths?.includes(path))) {
      if (declined) throw declined;
      requireMember(sealer.identity, 'sign a critical file');
    }
    const left = new Set([...moved, ...needMember]);
    const chosen = changed.filter((file) => !left.has(file));
    for (const file of chosen) requireSignable(file);
    requireUnindexed(workspace, chosen.filter(look.isLocal));

    const sealed = await seal(basis.store, sealer, signatures(look, chosen, sealer.identity, message));
    rememberFooting(workspace, sealer.heads);
    const signed = chosen.map((file) => signedFile(file, look.isLocal(file)));
    return { signed, needMember: needMember.map(({ path }) => path), moved: moved.map(({ path }) => path), sealed };
  });
}

/** The selected files as they are now, each read once. */
interface Look {
  states: FileState[];
  evidence: FileEvidence;
  settings: Map<string, SettingsFile>;
  /** Whether a signature of the file would be for this working folder only. */
  isLocal(file: FileState): boolean;
}

function lookAt(
  workspace: Workspace,
  basis: Basis,
  paths: readonly string[] | undefined,
  exact: boolean,
  member: boolean,
): Look {
  const selected = selection(paths, exact);
  // A policy that is signed now decides what else is signed with it.
  const settings = member ? readSettings(workspace, selected) : new Map<string, SettingsFile>();
  const policyText = settings.get(POLICY)?.text;
  const policy = policyText === undefined ? basis.settings.policy : parsePolicy(policyText);
  const evidence = folderEvidence(workspace, basis, policy, basis.ledger);
  const tracked = listTracked(workspace.tree, narrowed(policy, paths)).filter(
    ({ path }) => selected(path) && !settings.has(path),
  );
  const found = readTracked(workspace.tree, tracked, (file, bytes) => keepIfNew(basis, file, bytes));
  const states = judgeFiles(evidence, [...found, ...[...settings.values()].map(({ file }) => file)], selected);
  const local = localPaths(workspace, found);
  return { states, evidence, settings, isLocal: (file) => (file.found ? local.has(file.path) : file.local) };
}

function keepIfNew(
  { store, ledger, settings }: Basis,
  { path, version = '', outside }: FoundFile,
  bytes: Uint8Array,
): void {
  const { digest } = parseVersion(version);
  if (!digest || outside || settings.config.capture === 'off') return;
  if (!ledger.history(path, 'normal').signatures.some((it) => it.digest === version)) store.content.add(digest, bytes);
}

/** For the team, and for this working folder only. */
type Signatures = Record<'shared' | 'local', SignData[]>;

function signatures(look: Look, files: readonly FileState[], { link }: Identity, message?: string): Signatures {
  const { ledger, local } = look.evidence;
  const sign = (from: Ledger | undefined, file: FileState, digest = file.version ?? null): SignData => ({
    path: file.path,
    digest,
    replaces: superseded(from, file),
    text: look.settings.get(file.path)?.text,
    message,
    unattended: link && file.class === 'normal' ? true : undefined,
  });
  const [ours, theirs] = [files.filter(look.isLocal), files.filter((file) => !look.isLocal(file))];
  // A file that has left the repository is signed as gone for the team, and as present for this folder.
  const leaving = ours.filter((file) => !file.local && file.live.some(({ digest }) => digest !== null));
  return {
    shared: [...theirs.map((file) => sign(ledger, file)), ...leaving.map((file) => sign(ledger, file, null))],
    local: ours.map((file) => sign(local?.ledger, file)),
  };
}

/** What is pending goes first, so that the signatures settle the writes that it holds. */
async function seal(store: ProjectStore, sealer: Sealer, { shared, local }: Signatures): Promise<Sealed[]> {
  const statements = (part: readonly SignData[]): Statement[] => part.map((data) => ({ kind: 'sign', data }));
  await store.journal.close();
  const { sealed, findings } = await sealer.journal();
  if (findings.length > 0) throw refusal(findings);
  for (const part of chunks(shared, SIGNATURES_PER_SEGMENT)) sealed.push(await sealer.authority(statements(part)));
  for (const part of chunks(local, SIGNATURES_PER_SEGMENT)) await sealer.local(statements(part));
  const settled = new Set(local.map(({ path }) => path));
  if (settled.size > 0) await store.local.changeSteps((steps) => steps.filter(([path]) => !settled.has(path)));
  return sealed;
}

interface SettingsFile {
  file: FoundFile;
  text: string;
}

/** The policy and the config, if they are to be signed. One that could not be put in force is refused. */
function readSettings({ tree }: Workspace, selected: (path: string) => boolean): Map<string, SettingsFile> {
  const paths = [POLICY, CONFIG].filter(selected);
  const read = new Map<string, SettingsFile>();
  const tracked = paths.map((path) => ({ path, source: path, outside: false, nested: false }));
  readTracked(tree, tracked, (file, bytes) => {
    const text = bytes.length <= LIMITS.settingsBytes ? settingsText(file.path, bytes) : undefined;
    if (text !== undefined) read.set(file.path, { file, text });
  });
  for (const path of paths) {
    const text = read.get(path)?.text;
    if (text === undefined) {
      const problem = `${path} must be a regular file of UTF-8 text, of at most ${formatBytes(LIMITS.settingsBytes)}`;
      throw new MnemaError('bad-input', problem, `Save it as UTF-8, or put the signed one back: mnema restore ${path}`);
    }
    checkSettings(path, text);
  }
  return read;
}

export function checkSettings(path: string, text: string): void {
  if (path === POLICY) parsePolicy(text);
  else new Redactor(parseConfig(text, 'refuse').redact);
}

function requireTracked(paths: readonly string[], states: readonly FileState[], policy: Policy): void {
  if (paths.length === 0) return;
  const covered = withFolders(states.map(({ path }) => path));
  const stray = paths.find((path) => path !== '' && !covered.has(path));
  if (stray === undefined) return;
  throw policy.classOf(stray)
    ? new MnemaError('usage', `there is no tracked file at ${stray}`, 'See what is tracked: mnema status')
    : new MnemaError('usage', `${stray} is not tracked`, `Add a pattern for it to ${POLICY}, then run: mnema record`);
}

function requireSignable(file: FileState): void {
  if (file.version !== undefined && file.reason !== 'collision' && !(isSettings(file.path) && file.version === null))
    return;
  const words = describeFile({ ...file, state: 'unknown', reason: file.found?.problem ?? file.reason });
  throw new MnemaError('bad-input', `nothing was signed: ${words?.message}`, words?.remedy ?? '');
}

function requireUnindexed({ repository }: Workspace, local: readonly FileState[]): void {
  const [path] = repository?.indexed(local.filter(({ found }) => found).map((file) => file.path)) ?? [];
  if (path === undefined) return;
  throw new MnemaError(
    'bad-input',
    `nothing was signed: ${path} is in git, but what it leads to is not, so no clone could verify it`,
    `Take the link out of git (git rm --cached ${pathArgument(path)}), or exclude it in ${POLICY}`,
  );
}

/** A member's signature also replaces those of agents, which would count if the file became a normal one. */
function superseded(ledger: Ledger | undefined, file: FileState): string[] {
  const live = (fileClass: FileClass): string[] =>
    liveSignatures(ledger?.history(file.path, fileClass).signatures ?? []).map(({ id }) => id);
  return [...new Set([...live('critical'), ...live('normal')])];
}

function signedFile({ path, class: fileClass, version, live }: FileState, local: boolean): SignedFile {
  const change = version === null ? 'deleted' : live.some(({ digest }) => digest !== null) ? 'changed' : 'new';
  return { path, class: fileClass, change, local };
}
