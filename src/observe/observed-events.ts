/** The events that an observer has to log, and the logging of them. */
import { SHELVE } from '../chain/kinds.ts';
import { type Caller, READ, type SourceKind } from '../chain/write-details.ts';
import { addLocalWrites } from '../home/local-writes.ts';
import type { WriteStep } from '../verify/contents.ts';
import type { Settings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { EventInput, Writer } from '../write/writer.ts';
import { actorIn } from './git-answers.ts';
import { noteSession, type SessionFacts, sourcesOf } from './sessions.ts';
import { type HeldStep, ifAny, type Observations, type OpenCall } from './state.ts';

/** Something that a session took in from outside. */
export interface ObservedRead extends SessionFacts {
  session: string;
  agent?: string;
  kind: SourceKind;
  /** An address, a search, or the name of a tool or a skill. It stays in the machine's home. */
  name: string;
}

/** A held step, less the calls that were open. */
type SeenStep = Omit<HeldStep, 'calls'>;

/** Of the calls that could have made a write, its event describes at most so many. It has the ids of all. */
const MOST_OTHERS = 50;

export class ObservedEvents {
  private readonly workspace: Workspace;
  private readonly observations: Observations;
  private readonly settings: Settings;
  private readonly waiting: { event: EventInput; step?: SeenStep }[] = [];

  constructor(workspace: Workspace, observations: Observations, settings: Settings) {
    this.workspace = workspace;
    this.observations = observations;
    this.settings = settings;
  }

  addCall(kind: 'intent' | 'result', call: OpenCall, data: object): void {
    const transcript = noteSession(this.observations, call);
    this.waiting.push({ event: { ...this.eventOf(kind, call, data), ...(transcript && privately({ transcript })) } });
  }

  addRead(read: ObservedRead): void {
    const { session, parent, agent, kind, name } = read;
    const transcript = noteSession(this.observations, read, kind);
    const actor = actorIn(this.workspace, this.observations, session);
    const data = { from: kind, parent };
    this.waiting.push({ event: { kind: READ, actor, agent, session, data, ...privately({ name, transcript }) } });
  }

  /** With no `call` the write is unattributed. `others` were open too, and could have made it. */
  addWrite(step: SeenStep, call: OpenCall | undefined, others: readonly OpenCall[]): void {
    // A discard or a carried step was git's doing. It counts once the call that goes on from it has run.
    if (!call || step.discard || step.carried) {
      const kind = step.carried ? SHELVE : 'write';
      this.waiting.push({ event: { kind, data: { ...step, unattributed: !call || undefined } }, step });
      return;
    }
    const data = {
      ...step,
      other_calls: ifAny(others.map(({ id }) => id)),
      others: ifAny(others.slice(0, MOST_OTHERS).map((other) => this.callerOf(other))),
      sources: ifAny(sourcesOf(this.observations, [call, ...others])),
      undoes: call.undoes?.find(([path]) => path === step.path)?.[1],
    };
    this.waiting.push({ event: this.eventOf('write', call, data), step });
  }

  /** Appends them all. It gives the writer, if one was needed, for the caller to settle. */
  async append(): Promise<Writer | undefined> {
    const { workspace, waiting } = this;
    if (waiting.length === 0) return undefined;
    const withheld = await this.describeLines();
    const writer = await (await import('../write/writer.ts')).Writer.open(workspace, undefined, this.settings.config);
    const receipts = await writer.appendAll(waiting.map(({ event }) => writer.prepare(event)));
    if (withheld.size === 0) return writer;

    const { stateFolder, local } = workspace.store();
    addLocalWrites(
      stateFolder,
      [...withheld].map(([index, data]) => ({ mac: receipts[index]?.mac ?? '', data })),
    );
    const added = waiting.flatMap(({ event, step }): WriteStep[] =>
      step?.local && !event.data?.unattributed ? [[step.path, step.before, step.after]] : [],
    );
    if (added.length > 0) await local.changeSteps((steps) => steps.concat(added));
    return writer;
  }

  /** Adds positions and flags to each write. Of a local file it takes out all that tells of content, and gives that by the event's index. */
  private async describeLines(): Promise<Map<number, object>> {
    const withheld = new Map<number, object>();
    if (!this.waiting.some(({ step }) => step)) return withheld;
    const facts = new (await import('./line-facts.ts')).LineFacts(this.workspace, this.observations, this.settings);
    for (const [index, { event, step }] of this.waiting.entries()) {
      if (!step) continue;
      const { path, before, after, local } = step;
      const ofContent = { before, after, ...(await facts.of(step)) };
      if (local) withheld.set(index, { path, ...ofContent });
      // That a file was made or deleted tells nothing of its content.
      const absence = { before: before === null ? null : undefined, after: after === null ? null : undefined };
      event.data = { ...event.data, ...(local ? absence : ofContent) };
    }
    return withheld;
  }

  private eventOf(kind: string, call: OpenCall, data: object): EventInput {
    const { actor, agent, session, ...named } = this.callerOf(call);
    return { kind, actor, agent, session, data: { ...named, parent: call.parent, ...data } };
  }

  private callerOf({ id, operation, actor, agent, session, tenant }: OpenCall): Caller {
    actor ??= actorIn(this.workspace, this.observations, session);
    return { call_id: id, operation, actor, agent, session, tenant };
  }
}

/** A payload that stays on this machine, whatever `capture` says. */
function privately(payload: object): { payload: object; private: true } {
  return { payload, private: true };
}
