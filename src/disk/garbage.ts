import { once } from '../base/collections.ts';

const MOST_BUFFER_BYTES = 16 * 1024 * 1024;

const collector: () => () => void = once(() => {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--expose-gc');
  const collect = process.getBuiltinModule('node:vm').runInNewContext('gc');
  // Node's compile cache is accepted only under the flags that it was written under.
  setFlagsFromString('--no-expose-gc');
  return collect;
});

/** For between two phases that each need much memory. */
export function collectGarbage(): void {
  collector()();
}

/** Some loops leave megabytes of buffers and hardly any heap, so V8 would let 64 MB of them pile up before it looked. */
export function collectBuffers(): void {
  if (process.memoryUsage().arrayBuffers > MOST_BUFFER_BYTES) collectGarbage();
}
