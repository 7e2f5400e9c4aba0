/** What the events that count say happened to skills. */
import { fit } from '../base/json.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';
import { isSkillPath, mayNameSkill, type SkillChange } from './skill-churn.ts';

/** The operations of memory tools, for skills that are kept elsewhere than in tracked files. */
const EFFECTS = new Map<unknown, SkillChange['effect']>([
  ['create', 'created'],
  ['delete', 'deleted'],
  ...['str_replace', 'insert', 'rename', 'patch', 'update'].map((operation) => [operation, 'patched'] as const),
]);

/** A batch of the journal is read whatever it holds, since reading is what checks it. */
function* candidates(log: EventLog): Generator<LoggedEvent> {
  const filter = { kinds: ['write', 'sign', 'result'] };
  for (const run of log.open(filter, 'oldest-first'))
    if (run.journal || mayNameSkill(run.bytes.toString('latin1'))) yield* log.eventsOf(run, filter, 'oldest-first');
}

/** Oldest first. A signature is a change only where no write led to its version, and a result only where its call logged no write. */
export function skillChanges(log: EventLog, only: (event: LoggedEvent) => boolean = () => true): SkillChange[] {
  const changes: SkillChange[] = [];
  const versions = new Map<string, string | null>();
  const wrote = new Set<unknown>();
  const effectOf = (event: LoggedEvent, path: string): SkillChange['effect'] | undefined => {
    const { kind, data } = event;
    if (kind === 'result') {
      const succeeded = data.outcome === undefined || data.outcome === 'ok' || data.outcome === 'success';
      return succeeded && !wrote.has(data.call_id) ? EFFECTS.get(data.operation) : undefined;
    }
    const write = kind === 'write' ? fit(WriteData, log.writeData(event)) : undefined;
    const after = kind === 'sign' ? fit(SignData, data)?.digest : write?.after;
    const known = versions.get(path);
    if (write && data.call_id !== undefined) wrote.add(data.call_id);
    if (after === undefined || after === known) return undefined;
    versions.set(path, after);
    return after === null ? 'deleted' : (write ? write.before : known) ? 'patched' : 'created';
  };
  for (const event of candidates(log)) {
    const { path, call_id: call } = event.data;
    if (typeof path !== 'string' || !isSkillPath(path) || !counts(event)) continue;
    const effect = effectOf(event, path);
    // What an observer sees at once shares its time.
    const act = typeof call === 'string' ? call : event.at;
    if (effect && only(event)) changes.push({ path, effect, act, at: event.at });
  }
  return changes;
}
