/** For each line of a tracked file, the event that put it there. */
import { MnemaError } from '../base/errors.ts';
import { pathArgument } from '../base/visible.ts';
import { type NoLines, withoutLineFeed } from '../memory/line-diff.ts';
import { describeNoLines } from '../report/diff-wording.ts';
import type { EventStatus } from './event-log.ts';
import { fileHistory, lineageOf, type Revision } from './file-history.ts';
import { type Inquiry, notTracked } from './inquiry.ts';
import { type Origin, traceLines } from './line-origins.ts';
import { sideOf } from './version-names.ts';

export interface BlamedLine {
  /** Counted from 1. */
  line: number;
  text: string;
  /**
   * `write`: a logged write added it. `sign`: it first appears in a signed version. `unattributed`:
   * it was seen to appear, by nobody known. `unlogged`: it came with no event. `unknown`: content
   * that would tell is missing. The last two name no event.
   */
  origin: 'write' | 'sign' | 'unattributed' | 'unlogged' | 'unknown';
  event?: string;
  status?: EventStatus;
  at?: string;
  /** Whose key attested the event. */
  signer?: string;
  actor?: string;
  agent?: string;
  session?: string;
  operation?: string;
  call?: string;
}

export interface Blame {
  path: string;
  version: string;
  lines: BlamedLine[];
  /** Earlier versions that could not be compared. */
  gaps: { version: string; why: NoLines }[];
}

/** `at` names a version as sides.ts has it. */
export function blame(inquiry: Inquiry, path: string, at = 'working'): Blame {
  const { log, versions } = inquiry;
  const history = fileHistory(log, path);
  const side = sideOf(inquiry, at, path);
  const version = side.versions.get(path);
  if (!side.versions.has(path) && history.length === 0) throw notTracked(inquiry, path);
  const others = `Name another version with --at: mnema log --path ${pathArgument(path)} lists them`;
  if (!version) throw new MnemaError('usage', `${path} has no ${at} version that can be read`, others);
  const lines = versions.lines(path, version);
  if (typeof lines === 'string')
    throw new MnemaError(
      lines === 'unavailable' ? 'unchecked' : 'bad-input',
      `${path} ${describeNoLines(lines)}`,
      others,
    );

  const lineage = lineageOf(log, history);
  const made = side.revision?.after === version ? lineage.of(side.revision.id) : undefined;
  const { origins, gaps } = traceLines(made ?? lineage.at(version), (it) => versions.lines(path, it), lines);
  return {
    path,
    version,
    lines: origins.map((origin, index) => ({
      line: index + 1,
      text: withoutLineFeed(lines[index] ?? ''),
      ...credit(origin),
    })),
    gaps: [...gaps].map(([missing, why]) => ({ version: missing, why })),
  };
}

function credit({ generation: { cause }, certain }: Origin<Revision>): Omit<BlamedLine, 'line' | 'text'> {
  if (!certain || !cause) return { origin: certain ? 'unlogged' : 'unknown' };
  const { id, status, at, signer, actor, agent, session, data } = cause.event;
  if (cause.unattributed) return { origin: 'unattributed', event: id, status, at, signer };
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  const call = { operation: text(data.operation), call: text(data.call_id) };
  return { origin: cause.replaces ? 'sign' : 'write', event: id, status, at, signer, actor, agent, session, ...call };
}
