import { chunks } from '../base/collections.ts';
import { emptyPath, MnemaError } from '../base/errors.ts';
import { isSettings, POLICY } from '../base/layout.ts';
import { pathArgument } from '../base/visible.ts';
import type { SignData } from '../chain/sign-data.ts';
import { cacheHeads } from '../check/cached-heads.ts';
import { checkFolder } from '../check/check.ts';
import type { Words } from '../findings/finding.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { requireMember } from '../identity/credentials.ts';
import type { FileClass, Policy } from '../memory/policy.ts';
import { withFolders } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import { describeFile } from '../report/file-wording.ts';
import { refusal, requireSound } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import type { AuthorityEvent, Sealed, Sealer } from '../write/sealer.ts';
import type { Signatures } from './signatures.ts';
import { readFilesToSign, signatures } from './signatures.ts';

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
 */
export async function record(workspace: Workspace, options: RecordOptions = {}): Promise<Recorded> {
  try {
    return await recordOnce(workspace, options);
  } catch (error) {
    if (!(error instanceof MnemaError) || error.code !== 'declined') throw error;
    // Where nobody approves at the isolated signer, what an agent may sign is still signed.
    const recorded = await recordOnce(workspace, options, error);
    return { ...recorded, declined: { message: error.message, remedy: error.remedy } };
  }
}

async function recordOnce(workspace: Workspace, options: RecordOptions, declined?: MnemaError): Promise<Recorded> {
  const { message, exactly } = options;
  if (message !== undefined && message.length > LONGEST_MESSAGE) {
    throw new MnemaError('limit', `the message is longer than ${LONGEST_MESSAGE} characters`, 'Shorten it');
  }
  if (options.paths?.some((path) => path.trim() === '')) throw emptyPath();
  const paths = exactly ? [...exactly.keys()] : options.paths?.map((path) => workspace.pathOf(path) ?? path);
  return whileSealing(workspace, async () => {
    const basis = requireSound(await checkFolder(workspace, { trailOnly: true }));
    const sealer = await sealerFor(workspace, basis);
    const member = sealer.identity.certificate.role === 'member' && !declined;
    const look = readFilesToSign(workspace, basis, paths, exactly !== undefined, member);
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
    cacheHeads(workspace, sealer.heads);
    const signed = chosen.map((file) => signedFile(file, look.isLocal(file)));
    return { signed, needMember: needMember.map(({ path }) => path), moved: moved.map(({ path }) => path), sealed };
  });
}

/** What is pending goes first, so that the signatures settle the writes that it holds. */
async function seal(store: ProjectStore, sealer: Sealer, { shared, local }: Signatures): Promise<Sealed[]> {
  const statements = (part: readonly SignData[]): AuthorityEvent[] => part.map((data) => ({ kind: 'sign', data }));
  await store.journal.close();
  const { sealed, findings } = await sealer.journal();
  if (findings.length > 0) throw refusal(findings);
  for (const part of chunks(shared, SIGNATURES_PER_SEGMENT)) sealed.push(await sealer.authority(statements(part)));
  for (const part of chunks(local, SIGNATURES_PER_SEGMENT)) await sealer.local(statements(part));
  const settled = new Set(local.map(({ path }) => path));
  if (settled.size > 0) await store.local.changeSteps((steps) => steps.filter(([path]) => !settled.has(path)));
  return sealed;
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

function signedFile({ path, class: fileClass, version, live }: FileState, local: boolean): SignedFile {
  const change = version === null ? 'deleted' : live.some(({ digest }) => digest !== null) ? 'changed' : 'new';
  return { path, class: fileClass, change, local };
}
