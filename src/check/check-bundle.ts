import { createHash } from 'node:crypto';
import { withFileSource } from '../disk/file-source.ts';
import { type BundleOptions, type BundleReport, verifyBundle } from '../report/bundle-report.ts';
import { packageVersion } from '../workspace/package-files.ts';

/** Verifies a bundle that lies in a file. */
export function checkBundle(file: string, options: BundleOptions): Promise<BundleReport> {
  const verifier = { version: packageVersion(), now: new Date(), sha256: createHash('sha256') };
  return withFileSource(file, (source) => verifyBundle(source, verifier, options));
}
