import * as v from 'valibot';
import { plainText } from '../base/bytes.ts';
import { readState, writeFile } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';
import type { WriteStep } from '../verify/contents.ts';
import { SegmentCopies } from './sealed-segments.ts';

const Steps = v.array(v.tuple([v.string(), v.nullable(v.string()), v.nullable(v.string())]));

/** The signatures and logged writes of files that belong to one working folder, and so to no branch. */
export class LocalFiles {
  readonly segments: SegmentCopies;
  private readonly stepsPath: string;

  constructor(stateFolder: string) {
    this.segments = new SegmentCopies(pathIn(stateFolder, 'local'));
    this.stepsPath = pathIn(stateFolder, 'local-steps.json');
  }

  /** Each path's attributed writes since it was last signed. */
  steps(): WriteStep[] {
    return readState(this.stepsPath, Steps) ?? [];
  }

  /** For a folder that was moved by copying: takes what was kept under its old path. */
  async takeOver(old: LocalFiles): Promise<void> {
    for (const name of old.segments.names()) {
      const copy = old.segments.read(name);
      if (copy) this.segments.add(name, copy.segment, plainText(copy.attestation));
    }
    await this.changeSteps((steps) => (steps.length > 0 ? steps : old.steps()));
  }

  changeSteps(change: (steps: WriteStep[]) => WriteStep[]): Promise<void> {
    return new Lock(`${this.stepsPath}.lock`).hold(() =>
      writeFile(this.stepsPath, JSON.stringify(change(this.steps()))),
    );
  }
}
