import { plural } from '../base/visible.ts';
import type { AnchorState, AnchorSummary } from '../verify/outcome.ts';
import type { Tone } from './summary.ts';

export const ANCHOR_TONES: Record<AnchorState, Tone> = {
  match: 'good',
  ahead: 'good',
  behind: 'unsure',
  pending: 'unsure',
  none: 'unsure',
  unknown: 'unsure',
  mismatch: 'bad',
};

/** What follows the state's own word. */
export function describeAnchors({ state, unanchored }: AnchorSummary): string {
  return {
    match: 'every event is anchored, and all that was anchored is here',
    ahead: `all that was anchored is here; ${plural(unanchored, 'event')} not anchored yet`,
    behind: 'the remote branch has anchored events that are not here yet',
    mismatch: 'the trail and its anchors disagree',
    pending: 'no proof is complete yet',
    none: 'there is no anchor to compare with',
    unknown: 'not every anchor could be checked or accounted for',
  }[state];
}
