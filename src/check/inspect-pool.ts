import { isUnreadable } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { Inspection, SegmentFiles } from '../verify/inspect.ts';
import { type InspectAnswer, type InspectJob, runJob } from './inspect-job.ts';
import { type InspectThread, takeThread, threads } from './inspect-thread.ts';

/** Checking a signature takes about as long as checking this many bytes. */
const SIGNATURE_COST = 16 * 1024;
/** A second thread pays for its start once this much work has turned up, and more is to come. */
const WORTH_A_THREAD = 1024 * 1024;
const QUEUE_LENGTH = 3;
/**
 * A new thread first repeats this many small segments. V8 then knows every shape of line before it
 * compiles the loop over them, and need not compile it again, which saves a sixth of the time.
 */
const REHEARSED = 4;

/**
 * Inspects segments, sharing them with a second thread when there are many. Whatever is unanswered
 * at the end this thread does itself. So a thread that is slow, or cannot start, changes the time
 * and nothing else.
 */
export class InspectPool {
  private readonly keys: readonly HmacKey[];
  private readonly done: (name: string, inspection: Inspection) => void;
  private readonly queued = new Map<string, InspectJob>();
  private readonly spare: SharedArrayBuffer[] = [];
  /** No segment has their empty name, so the answers to them are dropped. */
  private readonly rehearsal: InspectJob[] = [];
  private thread?: InspectThread;
  private cost = 0;
  private lastInspectionMs = 0;

  constructor(keys: readonly HmacKey[], done: (name: string, inspection: Inspection) => void) {
    this.keys = keys;
    this.done = done;
  }

  /** `remaining` is how many segments may follow this one. */
  add(name: string, files: SegmentFiles, digest: string | undefined, remaining: number): void {
    const { segment, attestation } = files;
    this.cost += SIGNATURE_COST + (isUnreadable(segment) ? 0 : segment.length);
    if (this.cost >= WORTH_A_THREAD && remaining > QUEUE_LENGTH) this.thread ??= this.startThread();
    if (this.rehearsal.length < REHEARSED && !isUnreadable(segment) && segment.length < SIGNATURE_COST)
      this.rehearsal.push({ name: '', attestation, segment: new Uint8Array(segment) });
    this.collect();
    if (!this.thread || this.queued.size >= QUEUE_LENGTH || isUnreadable(segment)) {
      this.inspectHere(name, files, digest);
      return;
    }
    const job = { name, attestation, digest, segment: this.share(segment) };
    this.queued.set(name, job);
    this.thread.port.postMessage(job);
  }

  finish(): void {
    if (!this.thread) return;
    const { worker, answered } = this.thread;
    for (const job of [...this.queued.values()].reverse()) {
      const answers = Atomics.load(answered, 0);
      this.collect();
      // The other thread is part of the way through the last one, so a short wait is quicker than starting again.
      if (this.queued.size === 1 && answers > 0) {
        Atomics.wait(answered, 0, answers, this.lastInspectionMs);
        this.collect();
      }
      if (this.queued.delete(job.name))
        this.inspectHere(job.name, { ...job, segment: Buffer.from(job.segment) }, job.digest);
    }
    void worker.terminate();
  }

  private inspectHere(name: string, files: SegmentFiles, digest: string | undefined): void {
    const began = Date.now();
    const inspection = runJob(files, this.keys, digest);
    this.lastInspectionMs = Date.now() - began;
    this.done(name, inspection);
  }

  private collect(): void {
    for (let next = this.receive(); next; next = this.receive()) {
      const job = this.queued.get(next.name);
      if (!job) continue;
      this.queued.delete(next.name);
      if (job.segment.buffer instanceof SharedArrayBuffer) this.spare.push(job.segment.buffer);
      this.done(next.name, next.inspection);
    }
  }

  private receive(): InspectAnswer | undefined {
    return this.thread && threads().receiveMessageOnPort(this.thread.port)?.message;
  }

  private share(bytes: Uint8Array): Uint8Array {
    const spare = this.spare.pop();
    const memory =
      spare && spare.byteLength >= bytes.length ? spare : new SharedArrayBuffer(Math.ceil(1.25 * bytes.length));
    const view = new Uint8Array(memory, 0, bytes.length);
    view.set(bytes);
    return view;
  }

  private startThread(): InspectThread {
    const thread = takeThread();
    thread.port.postMessage(this.keys.map(({ bytes }) => new Uint8Array(bytes)));
    for (const job of this.rehearsal) thread.port.postMessage(job);
    return thread;
  }
}
