import { compareText, groupBy } from '../base/collections.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { type FileHistory, judgeVersion, liveSignatures, type Reason, type Signature } from './history.ts';
import type { Ledger } from './ledger.ts';
import type { FileClass, Policy } from './policy.ts';
import { type FoundFile, listTracked, readTracked } from './scan.ts';
import { formatVersion, parseVersion } from './version.ts';

export interface FileState {
  path: string;
  class: FileClass;
  state: 'verified' | 'unreviewed' | 'suspect' | 'unknown';
  reason?: Reason | NonNullable<FoundFile['problem']> | 'trail-broken';
  /** The version that is there: null if the file is not, undefined if it could not be read. */
  version?: string | null;
  found?: FoundFile;
  history: FileHistory;
  live: Signature[];
  /** It was judged by what this working folder alone has signed and logged. */
  local: boolean;
}

export interface FileEvidence {
  policy: Policy;
  ledger: Ledger;
  /** The working folder's own ledger, and which of its paths git's index holds: it never vouches for those. */
  local?: { ledger: Ledger; indexed: ReadonlySet<string> };
  /** Whether the file system keeps the executable bit. Asked only where that bit alone differs. */
  keepsModes?: () => boolean;
}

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
    if (state.version !== null || state.state !== 'verified') states.push(state);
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
  return judged(judgeVersion(history, version, ledger.reaches), version);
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

export function isDrift(file: Pick<FileState, 'state' | 'class'>): boolean {
  return file.state === 'suspect' || (file.state === 'unreviewed' && file.class === 'critical');
}

/** Drift, or a file that could not be read. What a broken trail does to every file is told by its findings. */
export function needsAttention(file: Pick<FileState, 'state' | 'class' | 'reason'>): boolean {
  return isDrift(file) || (file.state === 'unknown' && file.reason !== 'trail-broken');
}
