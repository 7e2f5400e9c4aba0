import { compareText, groupBy } from '../base/collections.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { type FileHistory, liveSignatures, type Signature } from './history.ts';
import type { FilePast, Judgement, Reason } from './judge-version.ts';
import { judgeVersion } from './judge-version.ts';
import type { Ledger } from './ledger.ts';
import type { FileClass, Policy } from './policy.ts';
import { type FoundFile, listTracked, readTracked } from './scan.ts';
import { formatVersion, parseVersion } from './version.ts';

export interface FileState extends Omit<Judgement, 'state' | 'reason'> {
  path: string;
  class: FileClass;
  state: Judgement['state'] | 'unknown';
  reason?: Reason | NonNullable<FoundFile['problem']> | 'trail-broken' | 'flagged';
  /** The version that is there: null if the file is not, undefined if it could not be read. */
  version?: string | null;
  found?: FoundFile;
  history: FileHistory;
  live: Signature[];
  /** The content of the versions that it was merged from, by digest. */
  mergedFrom?: ReadonlyMap<string, Uint8Array>;
  /** It was judged by what this working folder alone has signed and logged. */
  local: boolean;
}

export interface FileEvidence {
  policy: Policy;
  ledger: Ledger;
  /** The working folder's own ledger, and which of its paths git's index holds: it never vouches for those. */
  local?: { ledger: Ledger; indexed: ReadonlySet<string> };
  /** What git and the home can add about a file whose content is at `source`. */
  pastOf?: (path: string, source: string) => FilePast & Pick<FileState, 'mergedFrom'>;
  /** The config's `flagsAreDrift`. */
  flagsAreDrift?: () => boolean;
  /** Whether the file system keeps the executable bit. Asked only where that bit alone differs. */
  keepsModes?: () => boolean;
}

/** Unsigned lines with one of these flags make a normal file drift. */
const DRIFT_FLAGS: readonly string[] = ['hidden', 'runs-download', 'secret'];

export function scanFiles(tree: Tree, evidence: FileEvidence): FileState[] {
  return judgeFiles(evidence, readTracked(tree, listTracked(tree, evidence.policy)));
}

/** The state of every tracked file that is there or ought to be. `only` narrows the latter. */
export function judgeFiles(
  evidence: FileEvidence,
  found: readonly FoundFile[],
  only: (path: string) => boolean = () => true,
): FileState[] {
  const { policy, ledger, local } = evidence;
  const byPath = groupBy(found, (file) => file.path);
  const unlisted = found.filter((file) => file.problem).map((file) => (file.path === '' ? '' : `${file.path}/`));
  const expected = [POLICY, CONFIG, ...ledger.paths(), ...(local?.ledger.paths() ?? [])].filter(
    (path) => only(path) && policy.classOf(path) && !unlisted.some((folder) => path.startsWith(folder)),
  );
  const states: FileState[] = [];
  for (const path of [...new Set([...byPath.keys(), ...expected])].sort(compareText)) {
    const state = judgeFile(evidence, path, byPath.get(path) ?? []);
    // A file that is signed as deleted, and is not there, is no longer tracked.
    if (state.version !== null || state.state !== 'verified' || state.setAside) states.push(state);
  }
  return states;
}

function judgeFile(evidence: FileEvidence, path: string, [found, collision]: readonly FoundFile[]): FileState {
  const fileClass = evidence.policy.classOf(path) ?? 'critical';
  const ledger = ledgerFor(evidence, path, fileClass);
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
  if (found?.problem) return judged({ state: 'unknown', reason: found.problem });

  let version = found?.version ?? null;
  const signed = live[0]?.digest;
  if (version && signed && version !== signed && withoutMode(version) === withoutMode(signed)) {
    if (evidence.keepsModes?.() === false) version = signed;
  }
  if (collision) return judged({ state: 'suspect', reason: 'collision' }, version);
  const past = local ? undefined : evidence.pastOf?.(path, found?.source ?? path);
  const judgement = judgeVersion(history, version, ledger.reaches, past);
  const isFlagged = judgement.flags?.some((flag) => DRIFT_FLAGS.includes(flag)) && evidence.flagsAreDrift?.();
  const file: FileState = Object.assign(judged(judgement, version), judgement);
  if (isFlagged) file.reason = 'flagged';
  if (past?.mergedFrom?.size) file.mergedFrom = past.mergedFrom;
  return file;
}

/** What the team has signed always comes first. */
function ledgerFor({ ledger, local }: FileEvidence, path: string, fileClass: FileClass): Ledger {
  if (!local?.ledger.has(path) || local.indexed.has(path)) return ledger;
  const shared = liveSignatures(ledger.history(path, fileClass).signatures);
  return shared.some(({ digest }) => digest !== null) ? ledger : local.ledger;
}

function withoutMode(version: string): string {
  return formatVersion({ ...parseVersion(version), executable: false });
}

export function isDrift(file: Pick<FileState, 'state' | 'class' | 'reason'>): boolean {
  if (file.state === 'unreviewed') return file.class === 'critical' || file.reason === 'flagged';
  return file.state === 'suspect';
}

/** Drift, or a file that could not be read. What a broken trail does to every file is told by its findings. */
export function needsAttention(file: Pick<FileState, 'state' | 'class' | 'reason'>): boolean {
  return isDrift(file) || (file.state === 'unknown' && file.reason !== 'trail-broken');
}
