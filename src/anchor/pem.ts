import { X509Certificate } from 'node:crypto';
import { MnemaError, messageOf } from '../base/errors.ts';

const BLOCK = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;

/** The certificates in PEM text (RFC 7468). Whatever else it holds, such as a private key, is left behind. */
export function certificatesIn(pem: string, source: string): X509Certificate[] {
  try {
    const certificates = [...pem.matchAll(BLOCK)].map(
      ([, body = '']) => new X509Certificate(Buffer.from(body, 'base64')),
    );
    if (certificates.length === 0) throw new Error('there is no BEGIN CERTIFICATE block');
    return certificates;
  } catch (error) {
    const remedy = 'Give certificates in PEM form. To convert one: openssl x509 -inform DER -in <file>';
    throw new MnemaError('bad-input', `${source} holds no valid certificate: ${messageOf(error)}`, remedy, error);
  }
}
