import { lastLine, splitLines } from '../chain/lines.ts';
import { MerkleTree } from '../chain/merkle.ts';
import { readSegment } from '../chain/segment.ts';

/** Reads the segments that one journal makes as it grows, and checks each line only when it is new. */
export class GrowingSegment {
  /** The events that have been checked. The tree has a leaf for each. */
  private checked: Uint8Array = new Uint8Array();
  private tree = new MerkleTree();
  private count = 0;

  /** As `readSegment`, except that it starts to visit, and to number a fault's line, at the last event that it knew. */
  readonly read: typeof readSegment = (bytes, keys, visit) => {
    const events = withoutLastLine(bytes);
    if (Buffer.compare(events.subarray(0, this.checked.length), this.checked) !== 0) {
      this.checked = new Uint8Array();
      this.tree = new MerkleTree();
      this.count = 0;
    }
    const end = readSegment(bytes.subarray(withoutLastLine(this.checked).length), keys, visit);
    if ('fault' in end) return end;
    for (const line of splitLines(events.subarray(this.checked.length))) {
      this.tree.add(line);
      this.count++;
    }
    this.checked = events;
    const whole = this.tree.copy();
    whole.add(lastLine(bytes));
    return { ...end, count: this.count, root: whole.root() };
  };
}

function withoutLastLine(lines: Uint8Array): Uint8Array {
  return lines.subarray(0, Math.max(lines.length - lastLine(lines).length - 1, 0));
}
