import { groupBy } from '../../base/collections.ts';
import { NAME_DIGITS } from '../../base/layout.ts';
import type { Cause, Finding, Witness } from '../../findings/finding.ts';

/** One witness's word that a segment should be here and is not. */
export interface Removal {
  root: string;
  name?: string;
  witness: Witness;
  cause?: Cause;
}

export function removedSubject(root: string): string {
  return `removed:${root}`;
}

/**
 * One finding for all that went the same way. A segment is credited to the first witness that
 * missed it, with whatever the others know of its name and of the cause.
 */
export function removalFindings(removals: readonly Removal[], accepted: ReadonlySet<string>): Finding[] {
  const merged = new Map<string, Removal>();
  for (const removal of removals) {
    if (accepted.has(removedSubject(removal.root))) continue;
    const { witness, name = removal.name, cause = removal.cause } = merged.get(removal.root) ?? removal;
    merged.set(removal.root, { root: removal.root, witness, name, cause });
  }
  return [...groupBy(merged.values(), ({ cause }) => JSON.stringify(cause)).values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    return {
      code: 'removed',
      what: 'segment',
      where: first.name ?? first.root.slice(0, NAME_DIGITS),
      witness: first.witness,
      cause: first.cause,
      count: group.length,
      subjects: group.map(({ root }) => removedSubject(root)),
    };
  });
}
