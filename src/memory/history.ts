/** What the trail says of one file: its signatures and its logged writes. */
import type { Role } from '../auth/certificate.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { WriteData } from '../chain/write-data.ts';

export interface Signature extends SignData {
  /** The event's `mac`. */
  id: string;
  at: string;
  /** The root of its segment. */
  segment: string;
  /** The actor and role of the key that attested it. */
  signer: string;
  role: Role;
}

/** A logged write, or an unbroken run of them within one segment. */
export interface Step extends Pick<WriteData, 'before' | 'after' | 'flags' | 'joined' | 'stashed' | 'carried'> {
  /** The root of its segment; undefined while it is pending. */
  segment?: string;
  /** Set in a segment of format 1, where a write from the signed version starts a run whatever came before. */
  mayRestart?: boolean;
}

export interface FileHistory {
  /** Those that count for the file's class, in seal order. */
  signatures: readonly Signature[];
  /** Attributed writes, in seal order, with pending ones last. */
  steps: readonly Step[];
  /** True for a file that logged writes may change without a signature. */
  isNormal?: boolean;
  /** Set if a cache gave runs of writes as single steps. It gives every write, which can cost a read. */
  inFull?(): FileHistory;
}

/** Whether the segment `later` is `earlier` or descends from it. */
export type Reaches = (later: string, earlier: string) => boolean;

/** The signatures that no other replaces. */
export function liveSignatures(signatures: readonly Signature[]): Signature[] {
  if (signatures.every(({ replaces }) => replaces.length === 0)) return signatures.slice();
  const last = signatures.at(-1);
  // Most histories are one line, and then no set of all their ids is needed.
  const isLine = signatures.every((it, index) => it === last || signatures[index + 1]?.replaces.includes(it.id));
  if (last && isLine && !signatures.some(({ replaces }) => replaces.includes(last.id))) return [last];
  const replaced = new Set<string>();
  for (const { replaces } of signatures) for (const id of replaces) replaced.add(id);
  return signatures.filter((signature) => !replaced.has(signature.id));
}

/** Whether every clone must have the file: it is signed as present, or was never signed and its logged writes leave it there. */
export function isExpected({ signatures, steps }: FileHistory): boolean {
  const versions =
    signatures.length > 0 ? liveSignatures(signatures).map(({ digest }) => digest) : [steps.at(-1)?.after];
  return versions.some(Boolean);
}
