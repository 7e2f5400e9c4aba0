import { hex } from '@scure/base';
import { sha256, sha256Into } from '#crypto';
import { startsOf } from '../base/views.ts';

const DIGEST = 32;
const LEAF = 0;
const NODE = 1;
const NODE_LENGTH = 1 + 2 * DIGEST;

/** The Merkle tree hash of RFC 6962, section 2.1, over leaves that arrive one by one. */
export class MerkleTree {
  /** `node` and `stack` share one array, so that `copyWithin` can move two digests at once. */
  private readonly memory = new Uint8Array(NODE_LENGTH + DIGEST * 54).fill(NODE, 0, 1);
  private readonly node = this.memory.subarray(0, NODE_LENGTH);
  /** The roots of the complete subtrees so far, largest first: one for each set bit of `size`. */
  private readonly stack = this.memory.subarray(NODE_LENGTH);
  private leaf = new Uint8Array(4096).fill(LEAF);
  private startOfLeaf = startsOf(this.leaf);
  private depth = 0;
  private size = 0;

  add(data: Uint8Array): void {
    if (data.length >= this.leaf.length) {
      this.leaf = new Uint8Array(data.length + 1).fill(LEAF);
      this.startOfLeaf = startsOf(this.leaf);
    }
    this.leaf.set(data, 1);
    sha256Into(this.startOfLeaf(data.length + 1), this.stack, DIGEST * this.depth++);
    for (let size = ++this.size; size % 2 === 0; size /= 2) this.join();
  }

  copy(): MerkleTree {
    const copy = new MerkleTree();
    copy.stack.set(this.stack);
    copy.depth = this.depth;
    copy.size = this.size;
    return copy;
  }

  /** The root in hex. It finishes the tree. */
  root(): string {
    if (this.size === 0) return sha256('');
    while (this.depth > 1) this.join();
    return hex.encode(this.stack.subarray(0, DIGEST));
  }

  private join(): void {
    const left = DIGEST * (--this.depth - 1);
    this.memory.copyWithin(1, NODE_LENGTH + left, NODE_LENGTH + left + 2 * DIGEST);
    sha256Into(this.node, this.stack, left);
  }
}
