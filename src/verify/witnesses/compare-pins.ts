/** Which pins lack their segment, and which segments lack a pin. */

import { type Pin, pinOf } from '../../chain/pin.ts';
import type { BranchPin } from '../evidence.ts';
import type { SoundSegment } from '../segment.ts';
import type { JudgedTrail } from '../trail.ts';
import { removedSubject } from './removal.ts';

function isMissing(trail: JudgedTrail, pin: Pin): boolean {
  const root = pin.slice(pin.indexOf('-') + 1);
  return !trail.holds(root) && !trail.accepted.has(removedSubject(root));
}

export function missingAmong(trail: JudgedTrail, pins: { keys(): Iterable<Pin> }): Pin[] {
  return [...pins.keys()].filter((pin) => isMissing(trail, pin));
}

interface Compared {
  /** The segments that count and have no pin. */
  unpinned: SoundSegment[];
  missing: Pin[];
}

/** A verification compares the same branch's pins with the same trail twice. */
const compared = new WeakMap<BranchPin, Compared & { trail: JudgedTrail }>();

/** Pins were added nearly in seal order, so a walk along both lists pairs most of them off. Only the rest are looked up. */
export function comparePins(trail: JudgedTrail, pins: BranchPin): Compared {
  const known = compared.get(pins);
  if (known?.trail === trail) return known;
  const { attested } = trail;
  const passed: SoundSegment[] = [];
  const unpaired = new Set<Pin>();
  let next = 0;
  pins.pushed.concat(pins.unpushed).forEach((pin) => {
    const to = Number.parseInt(pin, 10);
    let segment = attested[next];
    for (; segment && segment.to < to; segment = attested[++next]) passed.push(segment);
    if (segment?.to === to && pin.slice(pin.indexOf('-') + 1) === segment.root) next++;
    else unpaired.add(pin);
  });
  const unpinned = passed.concat(attested.slice(next)).filter((segment) => !unpaired.has(pinOf(segment)));
  const missing = missingAmong(trail, unpaired);
  compared.set(pins, { trail, unpinned, missing });
  return { unpinned, missing };
}
