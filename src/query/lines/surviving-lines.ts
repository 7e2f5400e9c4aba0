import { addTo } from '../../base/collections.ts';
import { linesOf, withoutLineFeed } from '../../memory/line-diff.ts';
import { contentDigest, parseVersion } from '../../memory/version.ts';
import type { Revision } from '../file-history.ts';
import type { Versions } from '../version-content.ts';
import { traceLines } from './line-origins.ts';
import type { Lineage } from './lineage.ts';

export interface SurvivingLine {
  /** Where it is now. */
  path: string;
  /** Counted from 1. */
  line: number;
  text: string;
}

export interface Surviving {
  /** By the `mac` of the event that brought each. */
  byEvent: Map<string, SurvivingLine[]>;
  /** Some lines could not be followed all the way back, so earlier events may have more. */
  hasGaps: boolean;
}

/** The lines that the files of a lineage have now. */
export function survivingLines(lineage: Lineage<Revision>, versions: Versions): Surviving {
  const byEvent = new Map<string, SurvivingLine[]>();
  let hasGaps = false;
  for (const path of new Set(lineage.generations.map((it) => it.path))) {
    const bytes = versions.working(path);
    const digest = bytes && contentDigest(path, bytes);
    if (!digest) continue;
    const known = lineage.generations.findLast(
      (it) => it.path === path && parseVersion(it.version ?? '').digest === digest,
    );
    const version = known?.version ?? digest;
    const lines = linesOf(path, bytes);
    hasGaps ||= typeof lines === 'string';
    if (typeof lines === 'string') continue;
    const { origins } = traceLines(lineage.at(path, version), (...which) => versions.lines(...which), lines);
    for (const [index, { generation, certain }] of origins.entries()) {
      hasGaps ||= !certain;
      // The event that made a file put each line into it, wherever that line was before.
      if (generation.cause && (certain || generation.cause.before === null))
        addTo(byEvent, generation.cause.id, { path, line: index + 1, text: withoutLineFeed(lines[index] ?? '') });
    }
  }
  return { byEvent, hasGaps };
}
