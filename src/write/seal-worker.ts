/** The second thread of `seal-thread.ts`. A failure ends it, and reaches the first as an error. */
import { parentPort } from 'node:worker_threads';
import { collectBuffers } from '../disk/garbage.ts';
import { Workspace } from '../workspace/workspace.ts';
import { sealBacklog } from './seal.ts';
import type { SealJob } from './seal-thread.ts';

parentPort?.on('message', async ({ root, ...options }: SealJob) => {
  await sealBacklog(new Workspace(root, options), collectBuffers);
  parentPort?.postMessage('sealed');
  collectBuffers();
});
