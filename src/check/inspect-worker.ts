/** The second thread of `inspect-pool.ts`. */
import { type MessagePort, workerData } from 'node:worker_threads';
import { hmacKey } from '../chain/event.ts';
import { type InspectAnswer, type InspectJob, runJob } from './inspect-job.ts';

const { port, answered }: { port: MessagePort; answered: Int32Array } = workerData;

// A chunk of the command loads at its first use. An empty job has that happen while the other thread still asks git.
runJob({ segment: new Uint8Array(), attestation: new Uint8Array() }, [hmacKey(new Uint8Array(32))], undefined);

port.once('message', (keys: Uint8Array[]) => {
  const hmacKeys = keys.map(hmacKey);
  let own = Buffer.alloc(0);
  port.on('message', ({ name, segment, attestation, digest }: InspectJob) => {
    // Searching and decoding are several times faster on a private Buffer than on shared memory.
    if (segment.length > own.length) own = Buffer.allocUnsafeSlow(segment.buffer.byteLength);
    own.set(segment);
    const inspection = runJob({ segment: own.subarray(0, segment.length), attestation }, hmacKeys, digest);
    port.postMessage({ name, inspection } satisfies InspectAnswer);
    Atomics.add(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
});
