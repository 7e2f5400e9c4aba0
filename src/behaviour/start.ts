/** The good point that a bisection starts from. */
import { MnemaError } from '../base/errors.ts';
import { fit } from '../base/json.ts';
import { isSettings } from '../base/layout.ts';
import { TestData } from '../chain/test-data.ts';
import { segmentsAt } from '../git/history.ts';
import { counts, type LoggedEvent } from '../query/event-log.ts';
import { findEvent, type Revision, revisionOf } from '../query/file-history.ts';
import type { TrailReader } from '../query/trail-reader.ts';
import { versionsNamed } from '../query/version-names.ts';
import { type FileVersions, testedVersions } from '../verify/test-outcomes.ts';

export interface Start {
  /** For a person. */
  label: string;
  /** The writes and signatures that lie behind it. */
  past: ReadonlySet<Revision>;
  /** The files that a clone would have, where those are known exactly. Otherwise they are as `past` left them. */
  shared?: FileVersions;
}

/** `history` is every write and signature, oldest first. */
export function findStart(
  reader: TrailReader,
  history: readonly Revision[],
  { good, name }: { good?: string; name?: string },
): Start {
  if (good !== undefined) return namedStart(reader, history, good.trim());
  for (const event of reader.log.events({ kinds: ['test'] })) {
    const test = counts(event) ? fit(TestData, event.data) : undefined;
    if (test?.outcome === 'passed' && (name ?? test.name) === test.name) return testStart(reader, history, event, test);
  }
  if (name === undefined) return firstSignatures(history);
  throw new MnemaError('usage', `no test named "${name}" has passed`, 'See the tests: mnema log --kind test');
}

function testStart({ basis }: TrailReader, history: readonly Revision[], event: LoggedEvent, test: TestData): Start {
  const ancestors = basis.trail.graph.ancestry(test.heads);
  const shared = testedVersions(basis.trail, test);
  // What was pending then, or is this folder's own, has only the clock to place it.
  const isPast = ({ root, event: { at, segment } }: Revision): boolean =>
    ancestors.has(root ?? '') || (at <= event.at && (!shared || root === undefined || segment === event.segment));
  return { label: `the files of test "${test.name}" (${event.id})`, past: new Set(history.filter(isPast)), shared };
}

/** Those of `init` and the first `record`, as far as no write came before them. */
function firstSignatures(history: readonly Revision[]): Start {
  const first = history.find(({ path }) => !isSettings(path))?.event;
  const end = history.findIndex(
    ({ path, event }) => !isSettings(path) && (event.kind !== 'sign' || event.segment !== first?.segment),
  );
  return { label: 'the first signatures', past: new Set(end === -1 ? history : history.slice(0, end)) };
}

function namedStart(reader: TrailReader, history: readonly Revision[], name: string): Start {
  const { log, workspace } = reader;
  const event = findEvent(log, name.replace(/\^$/, ''));
  const test = event?.kind === 'test' && counts(event) ? fit(TestData, event.data) : undefined;
  if (event && test) return testStart(reader, history, event, test);
  if (event) {
    const { id } = revisionOf(log, event);
    const index = history.findIndex((revision) => revision.id === id);
    return { label: name, past: new Set(history.slice(0, name.endsWith('^') ? index : index + 1)) };
  }

  const versions = [...versionsNamed(reader, name).versions];
  const shared = new Map(versions.flatMap(([path, version]) => (version ? [[path, version] as const] : [])));
  const { repository } = workspace;
  const commit = name === 'signed' ? undefined : repository?.findCommit(name);
  const segments = repository && commit ? segmentsAt(repository, commit) : new Set<string>();
  const committed = ({ event: { segment = '' } }: Revision): boolean => segments.has(segment);
  const last = history.findLastIndex(committed);
  const past = history.filter((it, index) => committed(it) || (it.event.status === 'local' && index < last));
  return { label: name, past: new Set(past), shared };
}
