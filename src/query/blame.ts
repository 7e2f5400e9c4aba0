/** For each line of a tracked file, the event that put it there. */
import { MnemaError } from '../base/errors.ts';
import { pathArgument } from '../base/visible.ts';
import { type Caller, callerOf, commonTo } from '../chain/write-details.ts';
import { type NoLines, withoutLineFeed } from '../memory/line-diff.ts';
import { describeNoLines } from '../report/diff-wording.ts';
import type { EventStatus } from './event-log.ts';
import type { Revision } from './file-history.ts';
import { fileLineage } from './lines/file-lineage.ts';
import { traceLines } from './lines/line-origins.ts';
import { type ReadSource, Sources } from './sources.ts';
import { notTracked, type TrailReader } from './trail-reader.ts';
import { versionsNamed } from './version-names.ts';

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
  /** Set where calls overlapped: any of these may have written it. The five members above then hold only what all share. */
  candidates?: Caller[];
  /** What the session, or its parent, had read by then. */
  sources?: ReadSource[];
}

export interface Blame {
  path: string;
  version: string;
  lines: BlamedLine[];
  /** Earlier versions that could not be compared. */
  gaps: { version: string; why: NoLines }[];
}

/** `at` names a version as version-names.ts has it. */
export function blame(reader: TrailReader, path: string, at = 'working'): Blame {
  const { log, versions } = reader;
  const lineage = fileLineage(log, versions, path);
  const named = versionsNamed(reader, at, path);
  const version = named.versions.get(path);
  if (!named.versions.has(path) && lineage.generations.length === 0) throw notTracked(reader, path);
  const others = `Name another version with --at: mnema log --path ${pathArgument(path)} lists them`;
  if (!version) throw new MnemaError('usage', `${path} has no ${at} version that can be read`, others);
  const lines = versions.lines(path, version);
  if (typeof lines === 'string')
    throw new MnemaError(
      lines === 'unavailable' ? 'unchecked' : 'bad-input',
      `${path} ${describeNoLines(lines)}`,
      others,
    );

  const made = named.revision?.after === version ? lineage.of(named.revision.id) : undefined;
  const { origins, gaps } = traceLines(
    made ?? lineage.at(path, version),
    (...which) => versions.lines(...which),
    lines,
  );
  const sources = new Sources(log);
  const credits = new Map(
    [...new Set(origins.map(({ generation }) => generation.cause))].map((it) => [it, credit(it, sources)]),
  );
  return {
    path,
    version,
    lines: origins.map(({ generation, certain }, index) => ({
      line: index + 1,
      text: withoutLineFeed(lines[index] ?? ''),
      ...((certain && credits.get(generation.cause)) || { origin: 'unknown' }),
    })),
    gaps: [...gaps].map(([missing, why]) => ({ version: missing, why })),
  };
}

function credit(cause: Revision | undefined, sources: Sources): Omit<BlamedLine, 'line' | 'text'> {
  if (!cause) return { origin: 'unlogged' };
  const { id, status, at, signer, candidates } = cause.event;
  if (cause.unattributed) return { origin: 'unattributed', event: id, status, at, signer };
  const { actor, agent, session, operation, call_id: call } = commonTo(candidates ?? [callerOf(cause.event)]);
  const read = sources.before(cause.event);
  const by = { actor, agent, session, operation, call, candidates, sources: read.length > 0 ? read : undefined };
  return { origin: cause.replaces ? 'sign' : 'write', event: id, status, at, signer, ...by };
}
