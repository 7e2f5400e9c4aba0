import type * as v from 'valibot';
import { ifWritable, readState, writeFile } from './atomic-file.ts';
import { Lock } from './lock.ts';

/** A value in one file, which several processes may change. */
export class StateFile<Schema extends v.GenericSchema> {
  private readonly path: string;
  private readonly schema: Schema;
  private readonly empty: v.InferOutput<Schema>;

  constructor(path: string, schema: Schema, empty: v.InferOutput<Schema>) {
    this.path = path;
    this.schema = schema;
    this.empty = empty;
  }

  read(): v.InferOutput<Schema> {
    return readState(this.path, this.schema) ?? this.empty;
  }

  /** Takes no lock and writes nothing where nothing would change. */
  async change(change: (value: v.InferOutput<Schema>) => v.InferOutput<Schema>): Promise<void> {
    const before = this.read();
    if (JSON.stringify(change(before)) === JSON.stringify(before)) return;
    await new Lock(`${this.path}.lock`).hold(() => writeFile(this.path, JSON.stringify(change(this.read()))));
  }
}

/** `ifWritable`, for work that waits for a lock. */
export async function ifHomeWritable(work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    ifWritable(() => {
      throw error;
    });
  }
}
