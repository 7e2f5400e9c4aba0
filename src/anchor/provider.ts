/** What every anchor provider does. One that cannot be reached, or answers wrongly, throws an `outage`. */

import type { Certificate } from '../auth/certificate.ts';
import type { Keyring } from '../auth/keyring.ts';
import type { Signer } from '../auth/signer.ts';
import type { Tree } from '../base/tree.ts';
import type { Anchor, Reach, Reading } from '../verify/anchors/evidence.ts';
import type { StampFiles } from '../verify/anchors/receipts.ts';
import type { AnchorStatement } from '../verify/anchors/statement.ts';

export type NewFile = [path: string, data: Uint8Array | string];

export interface Stamp {
  anchor: Anchor;
  /** For the trail, statement first. */
  files: NewFile[];
  /** The anchor on a witness that this one builds on. */
  parent?: string;
}

/** What was established from bytes before, by a key that names those bytes. */
export interface Facts {
  get(key: string): string | undefined;
  set(key: string, fact: string): void;
}

export interface ProviderContext {
  env: NodeJS.ProcessEnv;
  /** The provider's own folder in the machine's home. */
  folder: string;
  keyring: Keyring;
  tree: Tree;
  /** Those in the tree whose statement names this project and this provider. */
  receipts: () => StampFiles[];
  facts: Facts;
  /** Establish facts again, wherever that can be done. */
  fromScratch: boolean;
}

export interface Provider {
  /** Nothing comes back that has not been verified as far as it can be yet. */
  stamp(statement: AnchorStatement, by: { signer: Signer; certificate: Certificate }): Promise<Stamp>;
  /** The anchors of this project. */
  read(reach: Reach): Promise<Reading>;
  /** Completes pending proofs. `place` goes into the new files' names, so that two folders never write the same. */
  upgrade?(place: string): Promise<NewFile[]>;
}
