import { envelopeBasis, requireProjectKey } from '../approve/envelopes.ts';
import { encodeEnvelope } from '../auth/envelope.ts';
import { MnemaError } from '../base/errors.ts';
import { readHeads } from '../check/read-heads.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { signingKeyPath } from '../home/secrets.ts';
import { envelopeFor } from '../identity/credentials.ts';
import { formatAddress, parseAddress } from '../identity/signer-protocol.ts';
import { refusal } from '../report/refusal.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { PolicyCopy } from './policy-copy.ts';
import { requestToken, tokenSecret } from './token.ts';

/**
 * The envelope for the agent's side of a signer that runs from this home. The signer takes its
 * copy of the policy from the trail that is here. Nothing is written to the trail's folder.
 * A relative `address` starts at the folder `from`.
 */
export async function exportForSigner(workspace: Workspace, address: string, from: string): Promise<string> {
  const endpoint = parseAddress(address.trim(), from);
  const loaded = await withFolderLock(workspace, () => readHeads(workspace));
  const { store, trail, findings } = loaded;
  if (findings.some(leavesFilesInDoubt)) throw refusal(findings);
  await requireProjectKey(workspace, loaded, 'give an agent access to a signer');
  const identity = envelopeFor(workspace, store) ? undefined : store.secrets.identity();
  if (!identity) {
    throw new MnemaError(
      'no-secret',
      'a signer takes its keys from its home, not from MNEMA_SECRET',
      'Unset it, and run: mnema project secret import',
    );
  }
  new PolicyCopy(store).reset(buildLedger(trail));
  const { key, certificate, hmac } = identity;
  const signer = {
    address: formatAddress(endpoint),
    token: requestToken(await tokenSecret(workspace.home), store.project, hmac),
    keyFiles: [...('file' in key ? [signingKeyPath(workspace.home, key.file)] : []), store.secrets.projectKeyPath],
  };
  return encodeEnvelope({ ...envelopeBasis(loaded), role: 'signer', signer, certificate });
}
