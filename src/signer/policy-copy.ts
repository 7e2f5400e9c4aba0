import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { Role } from '../auth/certificate.ts';
import { POLICY } from '../base/layout.ts';
import { SignData } from '../chain/sign-data.ts';
import { readState, writeFile } from '../disk/atomic-file.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Signature } from '../memory/history.ts';
import { Ledger } from '../memory/ledger.ts';
import type { Policy } from '../memory/policy.ts';
import { signedSettings } from '../verify/signed.ts';

const Signatures = v.array(
  v.object({
    ...SignData.entries,
    id: v.string(),
    at: v.string(),
    segment: v.string(),
    signer: v.string(),
    role: Role,
  }),
);

/**
 * The signer's copy of the policy: every signature of it by a member that the signer has seen. One
 * that was replaced stays replaced, so showing the signer an older policy changes nothing.
 */
export class PolicyCopy {
  private readonly path: string;

  constructor(store: ProjectStore) {
    this.path = join(store.folder, 'signer-policy.json');
  }

  /** True after `project secret export --signer`. */
  exists(): boolean {
    return fs.existsSync(this.path);
  }

  inForce(): Policy {
    const ledger = new Ledger(() => false);
    for (const signature of this.signatures()) ledger.addSignature(signature);
    return signedSettings(ledger).policy;
  }

  /** Starts afresh from the ledger of a whole trail. */
  reset(ledger: Ledger): void {
    writeFile(this.path, JSON.stringify(ledger.history(POLICY, 'critical').signatures));
  }

  /** `ledger` holds verified signatures only. */
  learn(ledger: Ledger): void {
    const held = this.signatures();
    const news = ledger.history(POLICY, 'critical').signatures.filter(({ id }) => !held.some((it) => it.id === id));
    if (news.length > 0) writeFile(this.path, JSON.stringify([...held, ...news]));
  }

  private signatures(): Signature[] {
    return readState(this.path, Signatures) ?? [];
  }
}
