import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packageFile } from '../workspace/package-files.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface SealJob {
  root: string;
  home: string;
  actor: string;
}

/**
 * Seals full batches on a second thread, since sealing checks every line again and takes about as
 * long as appending. If the thread fails, its batches stay pending for the next seal.
 */
export class SealThread {
  private worker?: Worker;

  /** The caller waits for each call before it makes the next. */
  async sealBacklog({ root, home, actor }: Workspace): Promise<void> {
    this.worker ??= new Worker(packageFile('dist/cli/mnema.cjs'), {
      argv: ['--as-worker', 'seal'],
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    this.worker.ref();
    this.worker.postMessage({ root, home, actor: actor() } satisfies SealJob);
    try {
      await once(this.worker, 'message');
      this.worker.unref();
    } catch (error) {
      this.worker = undefined;
      throw error;
    }
  }
}
