/** The second thread of `seal-thread.ts`. A failure ends it, and reaches the first as an error. */
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { parentPort } from 'node:worker_threads';
import { sealBacklog } from './seal.ts';
import type { SealJob } from './seal-thread.ts';
import { Workspace } from './workspace.ts';

const MOST_GARBAGE_BYTES = 16 * 1024 * 1024;

/** A seal leaves megabytes of buffers and hardly any heap, so V8 would let 64 MB of them pile up before it looked. */
function garbageCollector(): () => void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  // The launcher's bytecode is accepted only under the flags that it was written under.
  setFlagsFromString('--no-expose-gc');
  return () => {
    if (process.memoryUsage().arrayBuffers > MOST_GARBAGE_BYTES) collect();
  };
}

const collectGarbage = garbageCollector();

parentPort?.on('message', async ({ root, ...options }: SealJob) => {
  await sealBacklog(new Workspace(root, options), collectGarbage);
  parentPort?.postMessage('sealed');
  collectGarbage();
});
