/** The last step of a verification: the state of each tracked file. */

import { once } from '../base/collections.ts';
import type { Tree } from '../base/tree.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import type { Ledger } from '../memory/ledger.ts';
import type { Policy } from '../memory/policy.ts';
import { narrowed } from '../memory/selection.ts';
import type { FileEvidence, FileState } from '../memory/state.ts';
import { scanFiles } from '../memory/state.ts';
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
  const indexed = folder.git?.indexed(local.paths()) ?? new Set<string>();
  return { policy, ledger, pastOf, flagsAreDrift, local: { ledger: local, indexed }, keepsModes: folder.keepsModes };
}

/** With `paths`, only the files at or under those. */
export function verifyFiles(tree: Tree, signed: SignedTrail, paths?: readonly string[]): FileState[] {
  return scanFiles(tree, fileEvidence(signed, narrowed(signed.settings.policy, paths), signed.ledger));
}

/** No file can be called verified, or anything else, by a trail that is itself in doubt. */
export function doubtedBy(findings: readonly Finding[], files: FileState[]): FileState[] {
  if (!findings.some(leavesFilesInDoubt)) return files;
  return files.map((file) => ({ ...file, state: 'unknown', reason: 'trail-broken' }));
}
