/** The order in which a person should look at files. */
import { compareText } from '../base/collections.ts';
import { isSettings } from '../base/layout.ts';
import type { FileReport } from './report.ts';
import { fileTone, type Tone } from './summary.ts';

const WORST_FIRST: readonly Tone[] = ['bad', 'unsure', 'warn', 'good'];

/** The worst state first; then critical files, flagged ones, and those near the top, which every session loads. */
export function byUrgency(a: FileReport, b: FileReport): number {
  const by = (rank: (file: FileReport) => number | boolean): number => Number(rank(a)) - Number(rank(b));
  return (
    by((file) => WORST_FIRST.indexOf(fileTone(file))) ||
    by((file) => file.class !== 'critical') ||
    by(({ flags }) => !flags?.length) ||
    by(({ path, state }) => state === 'verified' && isSettings(path)) ||
    by(({ path }) => path.split('/').length) ||
    compareText(a.path, b.path)
  );
}
