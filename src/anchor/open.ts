import type { ProviderConfig } from '../memory/providers.ts';
import type { Provider, ProviderContext } from './provider.ts';

/** A provider's code is loaded only when it is used. */
export async function openProvider(config: ProviderConfig, context: ProviderContext): Promise<Provider> {
  switch (config.provider) {
    case 'git-signed':
    case 'gist':
      return new (await import('./git-signed.ts')).GitSigned(config.url, context);
    case 'rfc3161':
      return new (await import('./rfc3161.ts')).Rfc3161(config, context);
    case 'opentimestamps':
      return new (await import('./opentimestamps.ts')).OpenTimestamps(config, context);
  }
}
