/** The state of one tracked file. */
import { once } from '../base/collections.ts';
import { isSeriousFlag } from './flags/names.ts';
import { type FileHistory, isExpected, liveSignatures, type Signature } from './history.ts';
import type { FilePast, Judgement, Reason } from './judge-version.ts';
import { judgeVersion } from './judge-version.ts';
import type { Ledger } from './ledger.ts';
import type { FileClass, Policy } from './policy.ts';
import type { FoundFile } from './scan.ts';
import { formatVersion, parseVersion } from './version.ts';

export interface FileState extends Omit<Judgement, 'state' | 'reason'> {
  path: string;
  class: FileClass;
  state: Judgement['state'] | 'unknown';
  reason?: Reason | NonNullable<FoundFile['problem']> | 'trail-broken' | 'flagged' | 'uncovered' | 'attributes';
  /** The version that is there: null if the file is not, undefined if it could not be read. */
  version?: string | null;
  found?: FoundFile;
  history: FileHistory;
  live: Signature[];
  /** The content of the versions that it was merged from. Going through them can cost reads. */
  mergedFrom?: Iterable<[digest: string, content: Uint8Array]>;
  /** It was judged by what this working folder alone has signed and logged. */
  local: boolean;
  /** The attributes by which git alters it at checkout, such as `filter=lfs`. */
  attributes?: string[];
  /** The files that hosts load by name, and from which references lead to this one. */
  loadedThrough?: string[];
  /** The submodule that it is, or is in. */
  submodule?: string;
  /** Set if a link to a folder is on its path: where its entry is, or would be. */
  realPath?: string;
  /** The rows of its other names, where they were folded into this one, and those names. */
  twins?: FileState[];
  aliases?: string[];
}

export interface FileEvidence {
  policy: Policy;
  ledger: Ledger;
  /** The working folder's own ledger, and which of its paths git's index holds: it never vouches for those. */
  local?: { ledger: Ledger; indexed: Pick<ReadonlySet<string>, 'has'> };
  /** What git and the home can add about a file whose content is at `source`. */
  pastOf?: (path: string, source: string) => FilePast & Pick<FileState, 'mergedFrom'>;
  /** The config's `flagsAreDrift`. */
  flagsAreDrift?: () => boolean;
  /** Whether the executable bit of a file that git does not hold means anything here. Asked only where that bit alone differs. */
  keepsModes?: (local: boolean) => boolean;
}

/** `found` is what stands at the path: nothing, one file, or two whose names differ only in Unicode form. */
export function judgeFile(evidence: FileEvidence, path: string, [found, collision]: readonly FoundFile[]): FileState {
  const fileClass = evidence.policy.classOf(path) ?? 'critical';
  const ledger = ledgerFor(evidence, path, fileClass, found);
  const history = ledger.history(path, fileClass);
  const live = liveSignatures(history.signatures);
  const local = ledger !== evidence.ledger;
  const judged = ({ state, reason }: Pick<FileState, 'state' | 'reason'>, version?: string | null): FileState => ({
    path,
    class: fileClass,
    state,
    reason,
    version,
    found,
    history,
    live,
    local,
  });
  if (found?.problem === 'not-a-file')
    return judged({ state: 'suspect', reason: live.length > 0 ? 'modified' : 'new' });
  if (found?.problem === 'missing') return judged({ state: 'suspect', reason: 'missing' });
  if (found?.problem) return judged({ state: 'unknown', reason: found.problem });

  let version = found?.version ?? null;
  const signed = live[0]?.digest;
  if (found && version !== signed) version = signatureOf(found, history.signatures)?.digest ?? version;
  if (version && signed && version !== signed && withoutMode(version) === withoutMode(signed)) {
    if (evidence.keepsModes?.(local) === false) version = signed;
  }
  if (collision) return judged({ state: 'suspect', reason: 'collision' }, version);
  const past = local ? undefined : evidence.pastOf?.(path, found?.source ?? path);
  const judgement = judgeVersion(history, version, ledger.reaches, past);
  const isFlagged = judgement.flags?.some(isSeriousFlag) && evidence.flagsAreDrift?.();
  const file: FileState = Object.assign(judged(judgement, version), judgement);
  if (isFlagged) file.reason = 'flagged';
  if (past?.mergedFrom) file.mergedFrom = past.mergedFrom;
  return file;
}

/** The latest signature that covers the file's bytes, in any of the forms that it names. */
export function signatureOf(found: FoundFile, signatures: readonly Signature[]): Signature | undefined {
  const versions = [found.version, found.wholeVersion, found.versionWithLf];
  const covers = (form: string | null | undefined): boolean => !!form && versions.includes(form);
  return signatures.findLast(({ digest, stored, checkout }) => covers(digest) || covers(stored) || covers(checkout));
}

/** What the team has signed always comes first. */
export function ledgerFor(
  { ledger, local }: FileEvidence,
  path: string,
  fileClass: FileClass,
  found?: FoundFile,
): Ledger {
  if (!local?.ledger.has(path) || (!found?.rewritten && local.indexed.has(path))) return ledger;
  const shared = liveSignatures(ledger.history(path, fileClass).signatures);
  return shared.some(({ digest }) => digest !== null) ? ledger : local.ledger;
}

function withoutMode(version: string): string {
  return formatVersion({ ...parseVersion(version), executable: false });
}

/** An agent's signature says nothing of flagged lines: only a member's clears them. */
export function isSignedByAgent({ live }: Pick<FileState, 'live'>): boolean {
  return live.some(({ role }) => role === 'agent');
}

/** The file is as in HEAD, and a stash holds another version that is signed. */
export function hasStashedSignature({ setAside, popped, lastLogged, live, version }: FileState): boolean {
  return setAside === 'stashed' && !popped && lastLogged === undefined && live.some(({ digest }) => digest !== version);
}

export function isDrift(file: Pick<FileState, 'state' | 'class' | 'reason'>): boolean {
  if (file.state === 'unreviewed') return file.class === 'critical' || file.reason === 'flagged';
  return file.state === 'suspect';
}

/** Drift, or a file that could not be read. What a broken trail does to every file is told by its findings. */
export function needsAttention(file: Pick<FileState, 'state' | 'class' | 'reason'>): boolean {
  return isDrift(file) || (file.state === 'unknown' && file.reason !== 'trail-broken');
}

/** Whether a path is one of these files, and the trail says that every clone has it. */
export function inClones(files: readonly FileState[]): (path: string) => boolean {
  const isShared = ({ local, history }: FileState): boolean => !local && isExpected(history);
  const paths = once(() => new Set(files.filter(isShared).map(({ path }) => path)));
  return (path) => paths().has(path);
}
