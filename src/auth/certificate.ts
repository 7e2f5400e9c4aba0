import * as v from 'valibot';
import { fit, Hex32 } from '../base/json.ts';
import { KEYS, NAME_DIGITS, RECORD_VERSION } from '../base/layout.ts';
import type { Project } from './project.ts';
import { type PublicKey, parsePublicKey } from './public-key.ts';
import type { Signer } from './signer.ts';
import { openStatement, signStatement } from './statement.ts';

export const CERTIFICATE_NAMESPACE = 'mnema-certificate';

export const Role = v.picklist(['member', 'agent']);
export type Role = v.InferOutput<typeof Role>;

export const Actor = v.pipe(v.string(), v.minLength(1), v.maxLength(256));

const Body = v.strictObject({
  v: v.literal(RECORD_VERSION),
  project: Hex32,
  key: v.string(),
  actor: Actor,
  role: Role,
});

/** A project key's word that a machine key belongs to an actor, in a role. */
export interface Certificate {
  id: string;
  project: string;
  key: PublicKey;
  actor: string;
  role: Role;
  /** The fingerprint of the project key that signed it. */
  issuer: string;
  text: string;
}

export type Grant = Pick<Certificate, 'project' | 'key' | 'actor' | 'role'>;

export function certificateBody({ project, key, actor, role }: Grant): object {
  return v.parse(Body, { v: RECORD_VERSION, project, key: key.text, actor, role });
}

/** What a certificate's body grants, whoever signs it. */
export function readGrant(value: unknown): Grant | undefined {
  const body = fit(Body, value);
  const key = body && parsePublicKey(body.key);
  return key && { project: body.project, key, actor: body.actor, role: body.role };
}

export async function issueCertificate(issuer: Signer, grant: Grant): Promise<Certificate> {
  const text = await signStatement(issuer, CERTIFICATE_NAMESPACE, certificateBody(grant));
  const certificate = openCertificate(text);
  if (!certificate) throw new Error('a certificate did not verify right after it was signed');
  return certificate;
}

/** A validly signed certificate. Whether its issuer counts is the keyring's question. */
export function openCertificate(text: string): Certificate | undefined {
  const statement = openStatement(text, [CERTIFICATE_NAMESPACE]);
  const grant = readGrant(statement?.body);
  return statement && grant && { id: statement.id, ...grant, issuer: statement.signer.fingerprint, text };
}

/** An actor as it stands in file names: safe on every file system, in either case. */
export function actorSlug(actor: string): string {
  return (
    actor
      .replace(/[^A-Za-z0-9@._+-]+/g, '-')
      .toLowerCase()
      .replace(/^[.-]+/, '')
      .slice(0, 64) || 'key'
  );
}

export type KeyFile = [path: string, text: string];

/**
 * The `.cert` and the `.pub` that stand for a certificate. One from a rotated project key also has
 * its issuer in its name, since the same machine key may hold one from an earlier project key.
 */
export function certificateFiles(certificate: Certificate, project: Project): [cert: KeyFile, pub: KeyFile] {
  const slug = actorSlug(certificate.actor);
  const stem = `${KEYS}/${slug}.${certificate.key.fingerprint.slice(0, NAME_DIGITS)}`;
  const issuer = certificate.issuer === project.key.fingerprint ? '' : `.${certificate.issuer.slice(0, 8)}`;
  return [
    [`${stem}${issuer}.cert`, certificate.text],
    [`${stem}.pub`, `${certificate.key.text} ${slug}\n`],
  ];
}
