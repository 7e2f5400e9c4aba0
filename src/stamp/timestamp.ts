/** Checking an RFC 3161 token that stands in no trail. */
export { certificatesIn } from '../anchor/pem.ts';
export { TokenChecker } from '../anchor/token.ts';
