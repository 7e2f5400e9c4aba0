/** Finds out whether a provider answers at its address. It is sent nothing about the project. */
import { random } from '#crypto';
import { networkGit, outage, WITNESS_PROTOCOLS } from '../git/network.ts';
import type { ProviderConfig } from '../memory/providers.ts';

/** `cwd` is a folder in no repository, so that no repository's settings apply. Throws an `outage`. */
export async function tryAddress(config: ProviderConfig, cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
  if (config.provider === 'rfc3161') {
    const [{ requestToken }, { tokenChecker }] = await Promise.all([
      import('./rfc3161.ts'),
      import('../proofs/offline.ts'),
    ]);
    await requestToken(config.url, await tokenChecker(config)(), random(32), env);
  } else if (config.provider === 'opentimestamps') {
    const [{ requestProof }, { blocksOf }] = await Promise.all([
      import('./opentimestamps.ts'),
      import('../proofs/ots-proof.ts'),
    ]);
    const digest = random(32);
    const blocks = blocksOf(await requestProof(config.url, digest, env), digest);
    if ('problem' in blocks) throw outage(`its reply was refused: ${blocks.problem}`);
  } else {
    const run = { cwd, env: { ...env, GIT_ALLOW_PROTOCOL: WITNESS_PROTOCOLS } };
    await networkGit(['ls-remote', '--heads', '--', config.url, 'mnema-anchors/*'], run);
  }
}
