import { once } from '../../base/collections.ts';
import { type Pin, pushedByPin } from '../../chain/pin.ts';
import type { BranchPin } from '../evidence.ts';

/** A branch's pins, as a review changes them. Most reviews look no pin up, and build no index of a long list. */
export class BranchDraft {
  readonly found: BranchPin;
  /** Set once anything has changed. */
  tip?: string;
  private readonly isPushed: () => Map<Pin, boolean> = once(() => pushedByPin(this.found));

  constructor(found: BranchPin) {
    this.found = found;
  }

  /** Whether the segment was pushed; undefined if it has no pin. */
  get(pin: Pin): boolean | undefined {
    return this.isPushed().get(pin);
  }

  /** Undefined takes the pin off the branch. */
  set(pin: Pin, pushed: boolean | undefined, tip: string): void {
    this.tip = tip;
    if (pushed === undefined) this.isPushed().delete(pin);
    else this.isPushed().set(pin, pushed);
  }

  current(): BranchPin {
    if (this.tip === undefined) return this.found;
    const [pushed, unpushed]: [Pin[], Pin[]] = [[], []];
    this.isPushed().forEach((isPushed, pin) => {
      (isPushed ? pushed : unpushed).push(pin);
    });
    return { tip: this.tip, pushed, unpushed };
  }
}
