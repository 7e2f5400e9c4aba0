import { type InitOptions, init } from '../approve/init.ts';
import { type Recorded, type RecordOptions, record } from '../approve/record.ts';
import { checkFolder } from '../check/check.ts';
import type { Witness } from '../findings/finding.ts';
import { heldHmacKeys } from '../identity/credentials.ts';
import { type AuditedCall, audit } from '../observe/audited-call.ts';
import { type Report, toReport } from '../report/report.ts';
import { openWorkspace, realFolder } from '../workspace/find-trail.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { sealJournal } from '../write/seal.ts';
import type { Sealed } from '../write/sealer.ts';
import { requireWritable } from '../write/writable.ts';
import { type EventInput, type Receipt, Writer } from '../write/writer.ts';

export interface TrailOptions extends WorkspaceOptions {
  /** Open it even where nothing could be written, as in a read-only folder. */
  verifyOnly?: boolean;
}

export interface VerifyOptions {
  /** The project id, or several, as `mnema project id` prints it. */
  trust?: string;
  /** Witnesses that must be available. */
  require?: readonly Witness[];
}

/** An open trail. Verifying needs no secret; everything else does. */
export class Trail {
  /** The folder that the trail covers. */
  readonly folder: string;
  private readonly workspace: Workspace;
  private opening?: Promise<Writer>;
  private readonly running = new Set<Promise<unknown>>();

  constructor(workspace: Workspace) {
    this.workspace = workspace;
    this.folder = workspace.root;
  }

  /** Resolves once the event is on disk, in the journal. Appends made together share one sync. */
  append(event: EventInput): Promise<Receipt> {
    return this.run(async () => (await this.writer()).append(event));
  }

  /**
   * Runs `work` between an intent and a result, and gives back what it returns or throws. If the intent
   * cannot be written, `work` does not run. A list of calls stands for a batch.
   */
  audit<Value>(call: AuditedCall | AuditedCall[], work: () => Value): Promise<Awaited<Value>> {
    return this.run(
      async (): Promise<Awaited<Value>> => audit(this.workspace, await this.writer(), [call].flat(), work),
    );
  }

  /** Seals what is pending into the trail. */
  async seal(): Promise<Sealed[]> {
    return this.opening ? (await this.opening).seal() : sealJournal(this.workspace.fresh());
  }

  /** Signs the present state of tracked files. */
  async record(options: RecordOptions = {}): Promise<Recorded> {
    await this.idle();
    return record(this.workspace.fresh(), options);
  }

  /** What is wrong with the trail or the files is in the report; it is never thrown. */
  async verify({ trust, require }: VerifyOptions = {}): Promise<Report> {
    await this.idle();
    return toReport(await checkFolder(this.workspace.trusting(trust), { require }));
  }

  /**
   * Waits for the calls that are running, or until `signal` aborts, and seals what was appended. If that
   * fails, the events stay safe in the journal. A call must not wait for this, which waits for the call.
   */
  async close({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const aborted = new Promise((resolve) => signal?.addEventListener('abort', resolve, { once: true }));
    while (this.running.size > 0 && !signal?.aborted) {
      await Promise.race([Promise.allSettled(this.running), aborted]);
      // A caller may make its next call as soon as one returns.
      await new Promise(setImmediate);
    }
    if (this.opening) await this.seal();
  }

  private async run<Value>(call: () => Promise<Value>): Promise<Value> {
    const running = call();
    this.running.add(running);
    try {
      return await running;
    } finally {
      this.running.delete(running);
    }
  }

  private async idle(): Promise<void> {
    await (await this.opening)?.idle();
  }

  private writer(): Promise<Writer> {
    this.opening ??= openWriter(this.workspace.fresh()).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }
}

async function openWriter(workspace: Workspace): Promise<Writer> {
  const writer = await Writer.open(workspace);
  requireWritable(workspace.root, workspace.sealInto);
  return writer;
}

/** Opens the nearest trail, from a folder upward. A holder of the secret is refused where it could not write. */
export async function openTrail(folder = '.', options: TrailOptions = {}): Promise<Trail> {
  const workspace = openWorkspace(folder, options);
  const project = options.verifyOnly ? undefined : workspace.claimedProject();
  if (project && heldHmacKeys(workspace, workspace.storeOf(project.id)).length > 0)
    requireWritable(workspace.root, workspace.sealInto);
  return new Trail(workspace);
}

/** Starts a trail in a folder. It installs no git hooks. */
export async function initTrail(folder = '.', options: WorkspaceOptions & InitOptions = {}): Promise<Trail> {
  const workspace = new Workspace(realFolder(folder), options);
  await init(workspace, options);
  return new Trail(workspace);
}
