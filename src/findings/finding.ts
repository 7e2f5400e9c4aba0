import { sha256 } from '#crypto';
import type { Unreadable } from '../base/tree.ts';
import type { LineFault } from '../chain/lines.ts';

export type Witness = 'links' | 'history' | 'pins' | 'anchors';

/** Why something is gone, where git knows. */
export type Cause = { commit: string; subject: string } | 'working-folder' | 'branch-moved' | 'never-committed';

type Details =
  | { code: 'altered'; fault: LineFault | 'root' | 'name' | 'position' | 'hmac-key' | 'copies' }
  | { code: 'bad-archive'; fault: 'digest' | 'form' | 'too-large' }
  | { code: 'bad-mac'; line: number }
  | { code: 'bad-attestation' }
  | { code: 'bad-key'; fault: 'invalid' | 'missing' | 'uncertified' }
  | { code: 'bad-project'; fault: 'invalid' | 'missing' }
  | { code: 'unsafe-file'; fault: Unreadable['unreadable'] }
  | { code: 'untrusted-key' | 'revoked-key'; key: string; actor?: string; segments: number }
  | { code: 'removed'; witness: Witness; what: 'segment' | 'rotation' | 'founding'; count: number; cause?: Cause }
  | { code: 'project-mismatch'; expected: string; actual: string; by: 'name' | 'folder' | 'remote' }
  | { code: 'project-replaced'; former: string; actual: string }
  | { code: 'rival-rotations'; rotations: string[] }
  | { code: 'journal-damaged'; line: number }
  | { code: 'unnamed-project' }
  | { code: 'anchor-mismatch'; branch: string | null }
  | { code: 'anchor-lost'; commit: string }
  | { code: 'anchor-postdated'; dated: string; anchored: string }
  | { code: 'bad-anchor' | 'anchor-unchecked'; problem: string }
  | { code: 'anchor-behind' | 'anchor-uncommitted' }
  | { code: 'anchor-missing'; why: 'no-provider' | 'none' | 'pending' | 'named' }
  | { code: 'anchor-unconfirmed'; what: 'acceptance' | 'root' | 'former-branch' | 'fork' | 'copy' }
  | { code: 'cherry-picked'; count: number }
  | { code: 'unattested' }
  | { code: 'unreadable' }
  | { code: 'submodule-unchecked' }
  | { code: 'newer-format'; format: number }
  | { code: 'bad-settings'; problem: string }
  | { code: 'witness-unavailable'; witness: Witness; why: 'shallow' | 'no-git' | 'no-objects' | 'not-asked' };

/** What a verification found. It is data: `table.ts` gives its exit code and its words. */
export type Finding = Details & {
  where: string;
  /** The exact roots or bytes that an acceptance would cover. With none, it cannot be accepted. */
  subjects: string[];
};

export type FindingCode = Finding['code'];

export function findingId({ code, where, subjects }: Finding): string {
  return sha256([code, ...(subjects.length > 0 ? subjects.toSorted() : [where])].join('\n')).slice(0, 12);
}

export function unreadableFinding(path: string, { unreadable }: Unreadable): Finding {
  return unreadable === 'denied'
    ? { code: 'unreadable', where: path, subjects: [] }
    : { code: 'unsafe-file', fault: unreadable, where: path, subjects: [`file:${path}:${unreadable}`] };
}

export function unavailableWitness(
  witness: Witness,
  why: Extract<Finding, { code: 'witness-unavailable' }>['why'],
): Finding {
  return { code: 'witness-unavailable', witness, why, where: witness, subjects: [] };
}

export function isAccepted({ subjects }: Finding, accepted: ReadonlySet<string>): boolean {
  return subjects.length > 0 && subjects.every((subject) => accepted.has(subject));
}

export type FindingOf<Code extends FindingCode> = Finding & { code: Code };

/**
 * What is wrong and what to do about it. Callers escape both for their medium.
 * The remedy has a line for each way out, and a command ends its line, after a colon.
 */
export interface Words {
  message: string;
  remedy: string;
}

/** The command that accepts a finding. It asks for the reason, so that no placeholder is ever recorded. */
export function acceptCommand(finding: Finding): string {
  return `mnema audit accept ${findingId(finding)}`;
}
