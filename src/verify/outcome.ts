import type { Finding, Witness } from '../findings/finding.ts';
import { isBreak } from '../findings/table.ts';
import type { ProviderName } from '../memory/providers.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import type { Recovered } from './judge-segments.ts';
import type { TestOutcome } from './test-outcomes.ts';
import type { JudgedTrail } from './trail.ts';
import type { TrustSource } from './trust.ts';

export type Verdict = 'intact' | 'drift' | 'unknown' | 'broken';

export type AnchorState = 'match' | 'ahead' | 'behind' | 'mismatch' | 'pending' | 'none' | 'unknown';

export interface AnchorSummary {
  state: AnchorState;
  /** The events, attested or pending, that no verified anchor covers. */
  unanchored: number;
  /** The counts are of anchors whose heads are in this trail. */
  providers: {
    provider: ProviderName;
    address: string;
    inConfig: boolean;
    verified: number;
    pending: number;
    newest?: string;
  }[];
}

/** By when a segment existed, on the word of someone other than its signer. */
export interface ProvenTime {
  at: string;
  provider: ProviderName;
  address: string;
}

/** All that one verification established. */
export interface Outcome {
  /** Undefined if there is no valid project key, so that nothing else could be judged. */
  trail?: JudgedTrail;
  trust?: TrustSource;
  /** The segments that count from git's history or from the home. */
  recovered?: Recovered['segments'];
  /** Those that could be asked. */
  witnesses: Witness[];
  findings: Finding[];
  files: FileState[];
  tests?: TestOutcome[];
  pending: number;
  orphans?: number;
  /** Set if the anchors were asked. */
  anchors?: AnchorSummary;
  /** By segment root. Set if receipts were read. */
  provenTimes?: ReadonlyMap<string, ProvenTime>;
}

export function verdictOf({ findings, files }: Pick<Outcome, 'findings' | 'files'>): Verdict {
  if (findings.some(isBreak)) return 'broken';
  if (findings.length > 0 || files.some(({ state }) => state === 'unknown')) return 'unknown';
  return files.some(isDrift) ? 'drift' : 'intact';
}
