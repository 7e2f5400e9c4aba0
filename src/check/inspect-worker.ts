/** The second thread of `inspect-pool.ts`. */
import { type MessagePort, workerData } from 'node:worker_threads';
import { hmacKey } from '../chain/event.ts';
import { type InspectAnswer, type InspectJob, runJob } from './inspect-job.ts';

const { port, answered }: { port: MessagePort; answered: Int32Array } = workerData;

port.once('message', (keys: Uint8Array[]) => {
  const hmacKeys = keys.map(hmacKey);
  port.on('message', ({ name, segment, attestation, digest }: InspectJob) => {
    // Searching and decoding are several times faster on a private Buffer than on shared memory.
    const inspection = runJob({ segment: Buffer.from(segment), attestation }, hmacKeys, digest);
    port.postMessage({ name, inspection } satisfies InspectAnswer);
    Atomics.add(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
});
