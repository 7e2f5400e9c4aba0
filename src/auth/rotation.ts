import * as v from 'valibot';
import { fit, Hex32 } from '../base/json.ts';
import { KEYS, NAME_DIGITS, RECORD_VERSION } from '../base/layout.ts';
import { type PublicKey, parsePublicKey } from './public-key.ts';
import type { Signer } from './signer.ts';
import { openStatement, signStatement } from './statement.ts';

const NAMESPACE = 'mnema-rotation';

const Body = v.strictObject({
  v: v.literal(RECORD_VERSION),
  project: Hex32,
  key: v.string(),
  hmac: Hex32,
  survivors: v.array(Hex32),
  retired: v.record(Hex32, v.array(Hex32)),
});

/** The old project key's word that a new project key and a new HMAC key take over. */
export interface Rotation {
  id: string;
  project: string;
  /** The fingerprint of the project key that it ends. */
  previous: string;
  key: PublicKey;
  hmac: string;
  /** The ids of the certificates that go on counting. */
  survivors: ReadonlySet<string>;
  /** For each certificate that does not, the roots of the segments for which it still counts. */
  retired: ReadonlyMap<string, ReadonlySet<string>>;
  text: string;
}

export interface RotationTerms extends Pick<Rotation, 'project' | 'key' | 'hmac'> {
  survivors: string[];
  retired: Record<string, string[]>;
}

export async function signRotation(previous: Signer, terms: RotationTerms): Promise<Rotation> {
  const { project, key, hmac, survivors, retired } = terms;
  const body = { v: RECORD_VERSION, project, key: key.text, hmac, survivors, retired };
  const rotation = openRotation(await signStatement(previous, NAMESPACE, body));
  if (!rotation) throw new Error('a rotation did not verify right after it was signed');
  return rotation;
}

export function openRotation(text: string): Rotation | undefined {
  const statement = openStatement(text, [NAMESPACE]);
  const body = fit(Body, statement?.body);
  const key = body && parsePublicKey(body.key);
  if (!statement || !body || !key) return undefined;
  return {
    id: statement.id,
    project: body.project,
    previous: statement.signer.fingerprint,
    key,
    hmac: body.hmac,
    survivors: new Set(body.survivors),
    retired: new Map(Object.entries(body.retired).map(([id, roots]) => [id, new Set(roots)])),
    text,
  };
}

export function rotationPath(id: string): string {
  return `${KEYS}/${id.slice(0, NAME_DIGITS)}.rotation`;
}
