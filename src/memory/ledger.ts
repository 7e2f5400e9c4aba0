import { addTo } from '../base/collections.ts';
import type { FileHistory, Reaches, Signature, Step } from './history.ts';
import type { FileClass } from './policy.ts';

/** The signatures and attributed writes of every path. Entries are added in seal order. */
export class Ledger {
  readonly reaches: Reaches;
  private readonly signatures = new Map<string, Signature[]>();
  private readonly steps = new Map<string, Step[]>();

  private readonly inFull?: (path: string) => Step[];

  /** `inFull` gives every write to a path, where the steps that are added may stand for whole runs. */
  constructor(reaches: Reaches, inFull?: (path: string) => Step[]) {
    this.reaches = reaches;
    this.inFull = inFull;
  }

  addSignature(signature: Signature): void {
    addTo(this.signatures, signature.path, signature);
  }

  addStep(path: string, step: Step): void {
    addTo(this.steps, path, step);
  }

  has(path: string): boolean {
    return this.signatures.has(path) || this.steps.has(path);
  }

  paths(): string[] {
    return [...new Set([...this.signatures.keys(), ...this.steps.keys()])];
  }

  /** An agent's signature counts for normal files only. */
  history(path: string, fileClass: FileClass): FileHistory {
    const all = this.signatures.get(path) ?? [];
    const isNormal = fileClass === 'normal';
    const signatures = isNormal ? all : all.filter(({ role }) => role === 'member');
    const steps = this.steps.get(path);
    const { inFull } = this;
    return steps && inFull
      ? { signatures, steps, isNormal, inFull: () => ({ signatures, steps: inFull(path), isNormal }) }
      : { signatures, steps: steps ?? [], isNormal };
  }
}
