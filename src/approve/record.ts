import { chunks } from '../base/collections.ts';
import { emptyPath, MnemaError } from '../base/errors.ts';
import { isSettings, POLICY } from '../base/layout.ts';
import { pathArgument } from '../base/visible.ts';
import type { SignData } from '../chain/sign-data.ts';
import { cacheHeads } from '../check/cached-heads.ts';
import { type CheckedTrail, checkFolder } from '../check/check.ts';
import type { Words } from '../findings/finding.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import { unclearedFlags } from '../memory/judge-version.ts';
import type { FileClass } from '../memory/policy.ts';
import { withFolders } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import { logDiscards } from '../observe/discards.ts';
import { keepStashedWrites } from '../observe/stashed-writes.ts';
import { unsignedFlags } from '../query/unsigned-flags.ts';
import { describeFile } from '../report/file-wording.ts';
import { missingOrUntracked } from '../report/not-tracked.ts';
import { refusal, requireSound } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import type { AuthorityEvent, Sealed, Sealer } from '../write/sealer.ts';
import type { FilesToSign, Signatures } from './signatures.ts';
import { readFilesToSign, signatures } from './signatures.ts';
import { type UnseenChange, unseenChanges } from './unseen.ts';

const SIGNATURES_PER_SEGMENT = 2000;
const LONGEST_MESSAGE = 2000;

export interface RecordOptions {
  /** Files or folders, relative to the trail's folder. The default is all that is tracked, less what came in someone else's commit. */
  paths?: readonly string[];
  /** With no `paths`, also sign what came in someone else's commit. */
  all?: boolean;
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
  /** Critical and flagged files that were left alone, because this machine's key is an agent's. */
  needMember: string[];
  /** Those of `needMember` that are normal files with flagged lines. */
  heldForFlags?: string[];
  /** Paths of `exactly` that were at another version, and were left alone. */
  moved: string[];
  /** Changes that were not named, and that the person may not have seen. */
  leftOut?: UnseenChange[];
  /** Files that a tool loads, and that cannot be signed until the policy tracks them. */
  uncovered?: string[];
  /** The lines in what was signed that deserve a second reading. */
  flagged?: { path: string; flags: FlaggedLine[] }[];
  sealed: Sealed[];
  /** Why the isolated signer left `needMember` unsigned. */
  declined?: Words;
}

/**
 * Signs the present state of tracked files, after sealing what is pending. It refuses on a broken trail.
 */
export async function record(workspace: Workspace, options: RecordOptions = {}): Promise<Recorded> {
  await logDiscards(workspace);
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
  if (options.paths?.some((path) => path.trim() === '')) throw emptyPath();
  const paths = options.paths?.map((path) => workspace.pathOf(path) ?? path);
  const { toldOfStash, ...result } = await whileSealing(workspace, async () => {
    const basis = requireSound(await checkFolder(workspace, { trailOnly: true }));
    const sealer = await sealerFor(workspace, basis);
    const { signatures: chosen, ...recorded } = await chooseSignatures(
      workspace,
      basis,
      sealer.identity,
      { ...options, paths },
      declined,
    );
    const sealed = await seal(basis.store, sealer, chosen);
    cacheHeads(workspace, sealer.heads);
    return { ...recorded, sealed, toldOfStash: sealer.toldOfStash };
  });
  if (toldOfStash) await keepStashedWrites(workspace);
  return result;
}

/** Reads the files of `basis`, a folder's or a commit's, and gives the signatures that are due. Nothing is signed yet. */
export async function chooseSignatures(
  workspace: Workspace,
  basis: CheckedTrail,
  identity: Identity,
  options: RecordOptions,
  declined?: MnemaError,
): Promise<Omit<Recorded, 'sealed'> & { signatures: Signatures }> {
  const { message, exactly } = options;
  if (message !== undefined && message.length > LONGEST_MESSAGE) {
    throw new MnemaError('limit', `the message is longer than ${LONGEST_MESSAGE} characters`, 'Shorten it');
  }
  const paths = exactly ? [...exactly.keys()] : options.paths;
  const member = identity.certificate.role === 'member' && !declined;
  let read = readFilesToSign(workspace, basis, paths, exactly !== undefined, member);
  if (!exactly) requireTracked(paths ?? [], read);

  const due = (): FileState[] => read.states.filter(read.isDue);
  const { uncovered } = read;
  const leftOut = exactly ? [] : await unseenChanges(workspace, basis, due(), options);
  if (leftOut.length > 0) {
    // A policy or a reference that is left out must not bring other files in.
    const out = new Set(leftOut.flatMap((it) => it.paths));
    read = readFilesToSign(
      workspace,
      basis,
      due().flatMap(({ path }) => (out.has(path) ? [] : path)),
      true,
      member,
    );
  }

  const changed = due();
  const moved = changed.filter(({ path, version }) => exactly && exactly.get(path) !== version);
  const heldForFlags = member ? [] : changed.filter((file) => read.isFlagged(file) && !staysFlagged(file, basis));
  const needMember = member ? [] : [...changed.filter((file) => file.class === 'critical'), ...heldForFlags];
  const named = needMember.find(({ path }) => paths?.includes(path));
  if (named) {
    if (declined) throw declined;
    requireMember(identity, named.class === 'critical' ? 'sign a critical file' : 'sign flagged lines');
  }
  const left = new Set([...moved, ...needMember]);
  const chosen = changed.filter((file) => !left.has(file));
  for (const file of chosen) requireSignable(file);
  requireUnindexed(workspace, chosen.filter(read.isLocal));
  return {
    signed: chosen.map((file) => signedFile(file, read.isLocal(file))),
    needMember: needMember.map(({ path }) => path),
    heldForFlags: heldForFlags.length > 0 ? heldForFlags.map(({ path }) => path) : undefined,
    moved: moved.map(({ path }) => path),
    leftOut,
    uncovered,
    flagged: exactly ? [] : [...unsignedFlags(workspace, basis, chosen)].map(([path, flags]) => ({ path, flags })),
    signatures: signatures(read, chosen, identity, message),
  };
}

/** Whether verifiers will go on taking the file for drift under an agent's signature, because of the write that left it so. */
function staysFlagged({ reason, history, version = null }: FileState, { ledger }: CheckedTrail): boolean {
  return reason === 'flagged' && unclearedFlags(history, version, ledger.reaches).some(isSeriousFlag);
}

/** The events of one segment each. */
export function signEvents(signs: readonly SignData[]): AuthorityEvent[][] {
  return [...chunks(signs, SIGNATURES_PER_SEGMENT)].map((part) => part.map((data) => ({ kind: 'sign', data })));
}

/** What is pending goes first, so that the signatures settle the writes that it holds. */
async function seal(store: ProjectStore, sealer: Sealer, { shared, local }: Signatures): Promise<Sealed[]> {
  await store.journal.close();
  const { sealed, findings } = await sealer.journal();
  if (findings.length > 0) throw refusal(findings);
  for (const events of signEvents(shared)) sealed.push(await sealer.authority(events));
  for (const events of signEvents(local)) await sealer.local(events);
  const settled = new Set(local.map(({ path }) => path));
  if (settled.size > 0) await store.local.changeSteps((steps) => steps.filter(([path]) => !settled.has(path)));
  return sealed;
}

function requireTracked(paths: readonly string[], { states, uncovered, evidence: { policy } }: FilesToSign): void {
  if (paths.length === 0) return;
  const covered = withFolders([...states.flatMap(({ path, aliases = [] }) => [path, ...aliases]), ...uncovered]);
  const stray = paths.find((path) => path !== '' && !covered.has(path));
  if (stray !== undefined) throw missingOrUntracked(policy, stray);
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
