/** The last step of a verification: the state of each tracked file. */

import { once } from '../base/collections.ts';
import type { Tree } from '../base/tree.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { foldAliases } from '../memory/aliases.ts';
import { judgeTree } from '../memory/judge-tree.ts';
import type { Ledger } from '../memory/ledger.ts';
import type { Policy } from '../memory/policy.ts';
import type { FileEvidence, FileState } from '../memory/state.ts';
import { FileInHistory } from './file-in-history.ts';
import type { JudgedSegments } from './judge-segments.ts';
import { localLedger } from './local-signatures.ts';
import { signedSettings } from './signed.ts';
import type { SignedTrail } from './verify.ts';

/** What the trail, and the working folder if there is one, say of tracked files. */
export function fileEvidence(segments: JudgedSegments, policy: Policy, ledger: Ledger): FileEvidence {
  const { folder } = segments;
  const pastOf: FileEvidence['pastOf'] = (path, source) => new FileInHistory(segments, path, source);
  const flagsAreDrift = once(() => signedSettings(ledger).config.flagsAreDrift);
  if (!folder) return { policy, ledger, pastOf, flagsAreDrift };
  const local = localLedger(segments);
  const inIndex = once(() => folder.git?.indexed(local.paths()));
  const indexed = { has: (path: string): boolean => inIndex()?.has(path) === true };
  // Where git does not keep the mode on disk, the tree gives that of the index.
  const keepsModes = (isLocal: boolean): boolean => (!!folder.git && !isLocal) || folder.keepsModes();
  return { policy, ledger, pastOf, flagsAreDrift, local: { ledger: local, indexed }, keepsModes };
}

/** With `paths`, only the files at or under those. A file that needs attention under two names has one row. */
export function verifyFiles(tree: Tree, signed: SignedTrail, paths?: readonly string[]): FileState[] {
  return foldAliases(verifyEachName(tree, signed, paths), ({ state }) => state !== 'verified');
}

/** As `verifyFiles`, with a row for each name. */
export function verifyEachName(tree: Tree, signed: SignedTrail, paths?: readonly string[]): FileState[] {
  return judgeTree(tree, fileEvidence({ ...signed, tree }, signed.settings.policy, signed.ledger), { paths }).files;
}

/** No file can be called verified, or anything else, by a trail that is itself in doubt. */
export function doubtedBy(findings: readonly Finding[], files: FileState[]): FileState[] {
  if (!findings.some(leavesFilesInDoubt)) return files;
  return files.map((file) => ({ ...file, state: 'unknown', reason: 'trail-broken' }));
}
