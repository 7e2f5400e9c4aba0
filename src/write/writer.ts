import fs from 'node:fs';
import { MnemaError, messageOf } from '../base/errors.ts';
import { isRecord, nestsTooDeeply } from '../base/json.ts';
import { ATTEST, CONFIG } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { encodeDraft, type HmacKey } from '../chain/event.ts';
import { AUTHORITY_KINDS } from '../chain/kinds.ts';
import { CHECKPOINT } from '../chain/segment.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import type { KeptPayload } from '../home/payloads.ts';
import { appendKey, envelopeFor, foundingKey } from '../identity/credentials.ts';
import type { Config } from '../memory/config.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Capture } from './capture.ts';
import type { Sealed } from './sealer.ts';
import { warn } from './warn.ts';

export interface EventInput {
  kind: string;
  /** `data` goes into the repository, less the secrets that redaction knows, so it must hold nothing private. */
  data?: Record<string, unknown>;
  /** What a call carried. The trail gets its keyed digest, and `capture` says where it goes, redacted and capped. */
  payload?: unknown;
  /** The payload stays on this machine whatever `capture` says, and no teammate can test a guess against its digest. */
  private?: boolean;
  actor?: string;
  agent?: string;
  session?: string;
}

/** Proof that an event is on disk. Its `mac` stays the same when it is sealed. */
export interface Receipt {
  seq: number;
  mac: string;
}

/** An event that has been checked and encoded, and only lacks its place in the journal. */
export interface Prepared {
  readonly draft: string;
  readonly kept?: KeptPayload;
}

interface Waiting {
  drafts: readonly Prepared[];
  resolve(receipts: Receipt[]): void;
  reject(error: unknown): void;
}

type SealBacklog = (workspace: Workspace) => Promise<unknown>;

/** Sealing is loaded when it is due, since a hook's writer seldom gets that far. */
const sealBacklog: SealBacklog = async (workspace) => (await import('./seal.ts')).sealBacklog(workspace);

/** After a seal has failed by itself, the next waits this long. */
const RETRY_MS = 5000;

/** A stamp that differs once another config can be in force: signing adds an attestation, and git brings the file after that. */
function settingsStamp({ root }: Workspace): string {
  const stats = [ATTEST, CONFIG].map((path) => ifPresent(() => fs.lstatSync(`${root}/${path}`)));
  return stats.map((it) => `${it?.ino}:${it?.size}:${it?.ctimeMs}`).join();
}

/** Appends to the journal. Appends that arrive together share one lock and one sync. */
export class Writer {
  private config: Config;
  private readonly workspace: Workspace;
  private readonly sealBacklog: SealBacklog;
  /** A writer that was handed its secret for this run may have a home that ends with the run. */
  private readonly spools: boolean;
  /** The workspace that every spool is written with, so that git is asked for the actor once. */
  private spoolWorkspace?: Workspace;
  private hasWarned = false;
  private key: HmacKey;
  private capture?: Capture;
  private stamp?: string;
  private checkedThisTurn?: NodeJS.Immediate;
  private refreshing: Promise<void> = Promise.resolve();
  private waiting: Waiting[] = [];
  private flushing: Promise<void> = Promise.resolve();
  private sealing?: Promise<void>;
  private noSealBefore = 0;
  private timer?: NodeJS.Timeout;
  private clock = { now: 0, text: '' };

  private constructor(workspace: Workspace, key: HmacKey, config: Config, seal: SealBacklog) {
    this.sealBacklog = seal;
    this.workspace = workspace;
    this.spools = envelopeFor(workspace, workspace.store()) !== undefined;
    this.key = key;
    this.config = config;
  }

  /** `seal` is how it seals by itself. `config` is the one in force, if the caller has it. */
  static async open(workspace: Workspace, seal: SealBacklog = sealBacklog, config?: Config): Promise<Writer> {
    const key = appendKey(workspace);
    const stamp = settingsStamp(workspace);
    const writer = new Writer(workspace, key, config ?? (await settingsInForce(workspace)).config, seal);
    writer.stamp = stamp;
    return writer;
  }

  /** Resolves once the event is on disk. */
  async append(event: EventInput): Promise<Receipt> {
    await this.refresh();
    const [receipt] = await this.appendAll([this.prepare(event)]);
    if (!receipt) throw new Error('the journal gave no receipt');
    return receipt;
  }

  /** Throws for an event that cannot be written, before anything is. A writer that has waited must `refresh` first. */
  prepare(event: EventInput): Prepared {
    const { kind, data = {}, payload, actor = this.workspace.actor(), agent, session } = event;
    const refuse = (problem: string): never => {
      throw new MnemaError('bad-input', `the event ${problem}`, 'Correct it and append it again');
    };
    if (typeof kind !== 'string' || kind === '' || typeof actor !== 'string')
      refuse('needs a kind and an actor that are text');
    if (kind === CHECKPOINT || AUTHORITY_KINDS.includes(kind))
      refuse(`is of kind "${kind}", which only mnema itself can write`);
    if (typeof (agent ?? '') !== 'string' || typeof (session ?? '') !== 'string')
      refuse('has an agent or a session that is not text');
    if (!isRecord(data) || typeof data.toJSON === 'function') refuse('has data that is not a plain object');
    const given = { at: this.now(), kind, actor, agent: agent ?? undefined, session: session ?? undefined, data };
    this.capture ??= new Capture(this.config, this.key, foundingKey(this.workspace, this.workspace.store()));
    let draft = '';
    let kept: KeptPayload | undefined;
    try {
      const split = this.capture.split(given, payload, event.private);
      draft = encodeDraft(split.event);
      kept = split.kept;
    } catch (error) {
      refuse(`has data that is not JSON: ${messageOf(error)}`);
    }
    if (3 * draft.length > LIMITS.eventBytes && Buffer.byteLength(draft) > LIMITS.eventBytes) {
      throw new MnemaError(
        'limit',
        `the event is larger than ${formatBytes(LIMITS.eventBytes)}`,
        'Log a digest in place of large content',
      );
    }
    // The limit is on the whole line, of which the draft lacks the braces.
    if (draft.length > LIMITS.jsonDepth && nestsTooDeeply(`{${draft.padEnd(2 * LIMITS.jsonDepth)}}`)) {
      throw new MnemaError('limit', `the event nests deeper than ${LIMITS.jsonDepth} levels`, 'Flatten its data');
    }
    return { draft, kept };
  }

  /** Appends events next to each other, in order. */
  appendAll(drafts: readonly Prepared[]): Promise<Receipt[]> {
    return new Promise((resolve, reject) => {
      if (this.waiting.push({ drafts, resolve, reject }) > 1) return;
      this.flushing = this.flushing.then(() => new Promise(setImmediate)).then(() => this.flush());
    });
  }

  /** Seals all that is pending in this folder. */
  async seal(): Promise<Sealed[]> {
    await this.settle();
    return (await import('./seal.ts')).sealJournal(this.workspace.fresh());
  }

  /** Takes up the key and the signed config that are in force now. Callers go on in the order in which they came. */
  refresh(): Promise<void> {
    // The settings are checked once for each turn of the event loop.
    if (this.checkedThisTurn) return this.refreshing;
    this.checkedThisTurn = setImmediate(() => {
      this.checkedThisTurn = undefined;
    });
    const stamp = settingsStamp(this.workspace);
    if (stamp !== this.stamp) this.refreshing = this.refreshing.then(() => this.reload());
    this.stamp = stamp;
    return this.refreshing;
  }

  /** Waits for the appends and the seal that are under way. The rest is still sealed when it is due. */
  async idle(): Promise<void> {
    await this.refreshing;
    await this.flushing;
    await this.sealing;
  }

  /** As `idle`, and leaves the rest pending. */
  async settle(): Promise<void> {
    await this.idle();
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** A trail that is damaged, or gone with its branch, stops no append: the last settings hold until it can be read. */
  private async reload(): Promise<void> {
    try {
      const workspace = this.workspace.fresh();
      this.config = (await settingsInForce(workspace)).config;
      this.capture = undefined;
      this.key = appendKey(workspace);
    } catch {
      this.stamp = undefined;
    }
  }

  private async flush(): Promise<void> {
    const group = this.waiting;
    this.waiting = [];
    try {
      const { journal, payloads } = this.workspace.store();
      const events = group.flatMap(({ drafts }) => drafts);
      payloads.add(events.flatMap(({ kept }) => kept ?? []));
      const appended = await journal.append(
        events.map(({ draft }) => draft),
        this.key,
        this.config.sealEveryEvents,
      );
      const spoolIsFull = this.spools && (await this.spool());
      let offset = 0;
      for (const { drafts, resolve } of group) {
        resolve(appended.tips.slice(offset, offset + drafts.length));
        offset += drafts.length;
      }
      const dueIn = appended.openedAt + this.config.sealEveryMinutes * 60_000 - Date.now();
      if (appended.backlog || dueIn <= 0 || spoolIsFull) this.sealByItself(dueIn <= 0 || spoolIsFull);
      else this.timer ??= setTimeout(() => this.sealByItself(true), dueIn).unref();
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }

  /** A failure here stops no append, since a broken trail or a signer that is down does not. */
  private async spool(): Promise<boolean> {
    try {
      this.spoolWorkspace ??= this.workspace.fresh();
      const isFull = await (await import('./seal.ts')).spoolJournal(this.spoolWorkspace);
      this.hasWarned = false;
      return isFull;
    } catch (error) {
      if (!this.hasWarned) warn(`events are kept only in ${this.workspace.home}, and are lost with it`, error);
      this.hasWarned = true;
      return false;
    }
  }

  /** A failure here loses nothing and stops no append: the events stay pending, and `seal` says why. */
  private sealByItself(openBatchToo: boolean): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.sealing || Date.now() < this.noSealBefore) return;
    const seal = async (): Promise<void> => {
      const workspace = this.workspace.fresh();
      if (openBatchToo) await workspace.store().journal.close();
      await this.sealBacklog(workspace);
    };
    this.sealing = new Promise(setImmediate)
      .then(seal)
      .catch(() => {
        this.noSealBefore = Date.now() + RETRY_MS;
      })
      .finally(() => {
        this.sealing = undefined;
      });
  }

  /** Formatting the time costs as much as a MAC, and many events share a millisecond. */
  private now(): string {
    const now = Date.now();
    if (now !== this.clock.now) this.clock = { now, text: new Date(now).toISOString() };
    return this.clock.text;
  }
}
