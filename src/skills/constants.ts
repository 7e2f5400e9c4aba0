export { SIGNATURE_FILE } from '../memory/flags/names.ts';

/** The limits on a published skill. docs/skills.md lists them for users. */
export const SKILL_LIMITS = {
  signatureBytes: 4 * 1024 * 1024,
  /** Files and folders in one skill. */
  entries: 20_000,
  ignoredPaths: 1000,
  certificates: 16,
  signatures: 8,
  lockFileBytes: 4 * 1024 * 1024,
} as const;
