/** Producers often say whose call it is in the intent only. Its result must still be found, and forgotten, as theirs. */
import type { CallEvent } from './ingest-envelope.ts';

/** At least this many of the latest intents are remembered, and at most twice as many. */
const REMEMBERED = 1000;

type Owner = Pick<CallEvent, 'actor' | 'session'> & Pick<CallEvent['data'], 'path' | 'tenant'>;

export class RecentIntents {
  private newer = new Map<string, Owner>();
  private older = new Map<string, Owner>();

  /** Remembers an intent, or gives a result what it leaves out and its intent had. */
  pair(event: CallEvent): void {
    const { kind, actor, session, data } = event;
    const { call_id: id, path, tenant } = data;
    if (kind === 'intent') {
      if (this.newer.size === REMEMBERED) [this.older, this.newer] = [this.newer, new Map()];
      this.newer.set(id, { actor, session, path, tenant });
      return;
    }
    const owner = this.newer.get(id) ?? this.older.get(id);
    event.actor ??= owner?.actor;
    event.session ??= owner?.session;
    data.path ??= owner?.path;
    data.tenant ??= owner?.tenant;
  }
}
