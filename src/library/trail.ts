import { type InitOptions, init } from '../approve/init.ts';
import { type Recorded, type RecordOptions, record } from '../approve/record.ts';
import { checkFolder } from '../check/check.ts';
import type { Witness } from '../findings/finding.ts';
import { type AuditedCall, audit } from '../observe/audited-call.ts';
import { type Report, toReport } from '../report/report.ts';
import { openWorkspace, realFolder } from '../workspace/find-trail.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { sealJournal } from '../write/seal.ts';
import type { Sealed } from '../write/sealer.ts';
import { type EventInput, type Receipt, Writer } from '../write/writer.ts';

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

  constructor(workspace: Workspace) {
    this.workspace = workspace;
    this.folder = workspace.root;
  }

  /** Resolves once the event is on disk, in the journal. Appends made together share one sync. */
  async append(event: EventInput): Promise<Receipt> {
    return (await this.writer()).append(event);
  }

  /**
   * Runs `work` between an intent and a result, and gives back what it returns or throws. If the intent
   * cannot be written, `work` does not run. A list of calls stands for a batch.
   */
  async audit<Value>(call: AuditedCall | AuditedCall[], work: () => Value): Promise<Awaited<Value>> {
    return audit(this.workspace, await this.writer(), [call].flat(), work);
  }

  /** Seals what is pending into the trail. */
  async seal(): Promise<Sealed[]> {
    return this.opening ? (await this.opening).seal() : sealJournal(this.workspace.fresh());
  }

  /** Signs the present state of tracked files. */
  async record(options: RecordOptions = {}): Promise<Recorded> {
    await this.settle();
    return record(this.workspace.fresh(), options);
  }

  /** What is wrong with the trail or the files is in the report; it is never thrown. */
  async verify({ trust, require }: VerifyOptions = {}): Promise<Report> {
    await this.settle();
    return toReport(await checkFolder(this.workspace.trusting(trust), { require }));
  }

  /** Seals what was appended. If that fails, the events stay safe in the journal. */
  async close(): Promise<void> {
    if (this.opening) await this.seal();
  }

  private async settle(): Promise<void> {
    await (await this.opening)?.settle();
  }

  private writer(): Promise<Writer> {
    this.opening ??= Writer.open(this.workspace.fresh()).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }
}

/** Opens the nearest trail, from a folder upward. */
export async function openTrail(folder = '.', options: WorkspaceOptions = {}): Promise<Trail> {
  return new Trail(openWorkspace(folder, options));
}

/** Starts a trail in a folder. It installs no git hooks. */
export async function initTrail(folder = '.', options: WorkspaceOptions & InitOptions = {}): Promise<Trail> {
  const workspace = new Workspace(realFolder(folder), options);
  await init(workspace, options);
  return new Trail(workspace);
}
