import * as v from 'valibot';
import { Count, fit, Hex32 } from '../base/json.ts';
import { FORMAT } from '../base/layout.ts';
import { type Segment, Sort } from '../chain/segment.ts';
import type { Grounds, Signer } from './signer.ts';
import { openStatement, signStatement } from './statement.ts';

const Body = v.strictObject({
  v: v.picklist([1, FORMAT]),
  project: Hex32,
  sort: Sort,
  to: Count,
  count: Count,
  parents: v.array(Hex32),
  root: Hex32,
});
export type AttestationBody = v.InferOutput<typeof Body>;

/** Later formats keep the statement's form, its namespaces and `v`, so that they can be told from damage. */
const Newer = v.object({ v: v.pipe(Count, v.minValue(FORMAT + 1)) });

/** A validly signed attestation. `key` is the fingerprint of whoever signed it. */
export type Attestation = AttestationBody & { key: string };

export interface NewerAttestation {
  newer: number;
  key: string;
}

/** Each sort has its own namespace, so a signature for one can never pass for another. */
export function attestationNamespace(sort: Sort): string {
  return `mnema-${sort}`;
}

export function attestationBody(project: string, to: number, segment: Segment): AttestationBody {
  const { sort, count, parents, root } = segment;
  // The root goes first, so that no two attestations start alike. Git would otherwise take an archived one and a
  // new one for a rename, and the merge of two archivings would conflict.
  return { v: FORMAT, root, project, sort, to, count, parents };
}

export function signAttestation(signer: Signer, body: AttestationBody, grounds: Grounds): Promise<string> {
  return signStatement(signer, attestationNamespace(body.sort), body, grounds);
}

export function openAttestation(text: string): Attestation | NewerAttestation | undefined {
  const statement = openStatement(text, Sort.options.map(attestationNamespace));
  if (!statement) return undefined;
  const key = statement.signer.fingerprint;
  const newer = fit(Newer, statement.body);
  if (newer) return { newer: newer.v, key };
  const body = fit(Body, statement.body);
  return body && statement.namespace === attestationNamespace(body.sort) ? { ...body, key } : undefined;
}

/** Whether an attestation speaks of exactly this segment. */
export function attests(attestation: Attestation, segment: Segment): boolean {
  return (
    attestation.root === segment.root &&
    attestation.count === segment.count &&
    attestation.sort === segment.sort &&
    attestation.key === segment.key &&
    (attestation.parents === segment.parents || attestation.parents.join() === segment.parents.join())
  );
}
