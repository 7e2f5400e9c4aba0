/**
 * A version names what an agent would get from a path: `<sha256>`, then `+x` if the file is
 * executable, then `-><target>` if the path is a symbolic link. A link to nothing has no digest.
 * A submodule's version is `@<commit>`.
 */
import { sha256 } from '#crypto';
import { LINE_FEED } from '../base/bytes.ts';

const CARRIAGE_RETURN = 0x0d;

export interface VersionParts {
  digest?: string;
  executable: boolean;
  link?: string;
}

export function formatVersion({ digest = '', executable, link }: VersionParts): string {
  return `${digest}${executable ? '+x' : ''}${link === undefined ? '' : `->${link}`}`;
}

export function parseVersion(version: string): VersionParts {
  const [, digest, executable, link] = /^([0-9a-f]{64})?(\+x)?(?:->(.*))?$/s.exec(version) ?? [];
  return { digest, executable: executable !== undefined, link };
}

export function contentDigest(path: string, bytes: Uint8Array): string {
  return sha256(canonicalContent(path, bytes));
}

/** The one thing about a path that its content's digest depends on. */
export function isScriptName(path: string): boolean {
  return /\.sh$/i.test(path);
}

export function isScript(path: string, bytes: Uint8Array): boolean {
  return (bytes[0] === 0x23 && bytes[1] === 0x21) || isScriptName(path);
}

/** In text, CRLF counts as LF. In a script it changes what runs, and in binary data it is data. */
export function canonicalContent(path: string, bytes: Uint8Array): Uint8Array {
  return isScript(path, bytes) || !isTextWithCr(bytes) ? bytes : withLf(bytes);
}

/** A script as it was before git wrote it with CRLF. Undefined unless every line ends so. */
export function scriptWithLf(path: string, bytes: Uint8Array): Uint8Array | undefined {
  if (!isScript(path, bytes) || !isTextWithCr(bytes)) return undefined;
  return bytes.every((byte, index) => byte !== LINE_FEED || bytes[index - 1] === CARRIAGE_RETURN)
    ? withLf(bytes)
    : undefined;
}

export function isTextWithCr(bytes: Uint8Array): boolean {
  return bytes.includes(CARRIAGE_RETURN) && !bytes.includes(0);
}

function withLf(bytes: Uint8Array): Uint8Array {
  const text = new Uint8Array(bytes.length);
  let length = 0;
  bytes.forEach((byte, index) => {
    if (byte !== CARRIAGE_RETURN || bytes[index + 1] !== LINE_FEED) text[length++] = byte;
  });
  return text.subarray(0, length);
}

/** The digest of the content alone; null for a file that is absent, and for a link to nothing. */
export function contentOf(version: string | null): string | null {
  return parseVersion(version ?? '').digest ?? null;
}

export function submoduleVersion(commit: string): string {
  return `@${commit}`;
}

export function isSubmoduleVersion(version: string | null | undefined): boolean {
  return version?.startsWith('@') === true;
}
