/** Starts the second thread of `inspect-pool.ts`. */
import type { MessagePort, Worker } from 'node:worker_threads';
import { ARCHIVES, AUDIT } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import { statOf } from '../disk/change-stamp.ts';
import { DiskTree } from '../disk/disk-tree.ts';
import { packageFile } from '../workspace/package-files.ts';

export interface InspectThread {
  worker: Worker;
  /** Its first message gives the HMAC keys, and each later one a job. */
  port: MessagePort;
  /** How many answers it has sent. */
  answered: Int32Array;
}

/** A trail of this many bytes will be shared with a second thread. */
const CERTAIN_BYTES = 8 * 1024 * 1024;
const MOST_MEASURED = 64;

let spare: InspectThread | undefined;

/** Most runs start no thread, and do not load this. */
export function threads(): typeof import('node:worker_threads') {
  return process.getBuiltinModule('node:worker_threads');
}

/**
 * For a reading that will inspect every segment. A thread takes as long to start as the keys and git's history take to
 * read, so on a long trail it starts meanwhile. It waits for the next pool, and keeps no process alive.
 */
export function startThreadEarly(root: string): void {
  const paths = [ARCHIVES, AUDIT].flatMap((folder) => {
    const entries = new DiskTree(root).list(folder);
    return isUnreadable(entries) ? [] : entries.map(({ name }) => `${root}/${folder}/${name}`);
  });
  const bytes = paths.slice(0, MOST_MEASURED).reduce((sum, path) => sum + (statOf(path)?.size ?? 0), 0);
  if (bytes >= CERTAIN_BYTES) spare ??= startThread();
}

export function takeThread(): InspectThread {
  const thread = spare ?? startThread();
  spare = undefined;
  return thread;
}

function startThread(): InspectThread {
  const { MessageChannel, Worker } = threads();
  const { port1: port, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(packageFile('dist/cli/mnema.cjs'), {
    argv: ['--as-worker', 'inspect'],
    workerData: { port: port2, answered },
    transferList: [port2],
    execArgv: [],
  });
  worker.on('error', () => port.close()).unref();
  return { worker, port, answered };
}
