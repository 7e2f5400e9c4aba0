import { encodeEnvelope } from '../auth/envelope.ts';
import { MnemaError } from '../base/errors.ts';
import { signingKeyPath } from '../store/secrets.ts';
import { formatAddress, parseAddress } from '../trail/backends/protocol.ts';
import { envelopeFor } from '../trail/credentials.ts';
import { glance, refusal } from '../trail/glance.ts';
import { atRest } from '../trail/rest.ts';
import { envelopeBasis, requireProjectKey } from '../trail/secret.ts';
import type { Workspace } from '../trail/workspace.ts';
import { cloudsFiles } from '../verify/findings.ts';
import { buildLedger } from '../verify/signed.ts';
import { PolicyCopy } from './policy-copy.ts';
import { requestToken, tokenSecret } from './token.ts';

/**
 * The envelope for the agent's side of a signer that runs from this home. The signer takes its
 * copy of the policy from the trail that is here. Nothing is written to the trail's folder.
 * A relative `address` starts at the folder `from`.
 */
export async function exportForSigner(workspace: Workspace, address: string, from: string): Promise<string> {
  const endpoint = parseAddress(address.trim(), from);
  const seen = await atRest(workspace, () => glance(workspace));
  const { store, trail, findings } = seen;
  if (findings.some(cloudsFiles)) throw refusal(findings);
  await requireProjectKey(workspace, seen, 'export an envelope for a signer');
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
  return encodeEnvelope({ ...envelopeBasis(seen), role: 'signer', signer, certificate });
}
