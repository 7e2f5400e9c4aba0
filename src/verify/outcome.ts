import { type FileState, isDrift } from '../memory/state.ts';
import { cloudsFiles, type Finding, isBreak, type Witness } from './findings.ts';
import type { JudgedTrail } from './trail.ts';
import type { TrustSource } from './trust.ts';

export type Verdict = 'intact' | 'drift' | 'unknown' | 'broken';

/** All that one verification established. */
export interface Outcome {
  /** Undefined if there is no valid project key, so that nothing else could be judged. */
  trail?: JudgedTrail;
  trust?: TrustSource;
  /** Those that could be asked. */
  witnesses: Witness[];
  findings: Finding[];
  files: FileState[];
  pending: number;
  orphans?: number;
}

export function verdictOf({ findings, files }: Pick<Outcome, 'findings' | 'files'>): Verdict {
  if (findings.some(isBreak)) return 'broken';
  if (findings.length > 0 || files.some(({ state }) => state === 'unknown')) return 'unknown';
  return files.some(isDrift) ? 'drift' : 'intact';
}

/** No file can be called verified, or anything else, by a trail that is itself in doubt. */
export function inLightOf(findings: readonly Finding[], files: FileState[]): FileState[] {
  if (!findings.some(cloudsFiles)) return files;
  return files.map((file) => ({ ...file, state: 'unknown', reason: 'trail-broken' }));
}
