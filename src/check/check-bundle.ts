import { withFileSource } from '../disk/file-source.ts';
import type { BundleOptions, BundleReport } from '../report/bundle-report.ts';
import { verifyBundle } from '../report/bundle-report.ts';

/** Verifies a bundle that lies in a file. */
export function checkBundle(file: string, options: BundleOptions): BundleReport {
  return withFileSource(file, (source) => verifyBundle(source, options));
}
