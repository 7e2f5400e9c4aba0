/** Anchor providers as the config names them. A config can come from anyone's clone, so every address is checked. */
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { NAME_DIGITS } from '../base/layout.ts';

const USER = String.raw`(?:\w[\w.-]*@)?`;
const HOST = String.raw`(?:\w[\w.-]*|\[[0-9a-f:]+\])`;
const PORT = String.raw`(?::\d{1,5})?`;

/** No form has room for a password, an option of git or ssh, or a remote helper such as `ext::`. */
const WEB = new RegExp(String.raw`^https?://${HOST}${PORT}(?:/[^\s?#]*)?$`, 'i');
const SSH = new RegExp(String.raw`^(?:ssh://${USER}${HOST}${PORT}/|${USER}${HOST}:(?!//))[\w~/][^\s]*$`, 'i');
const PATH = /^(?:(?:file:\/\/)?\/|[a-z]:[\\/])[^/\\]/i;

function address(rule: string, ...forms: RegExp[]): v.GenericSchema<string> {
  const fits = (text: string): boolean =>
    text.length <= 2000 && !/\p{C}/u.test(text) && forms.some((form) => form.test(text));
  return v.pipe(v.string(rule), v.trim(), v.check(fits, rule));
}

const WebAddress = address('must be an http or https address, with no user, password or query in it', WEB);
const GitAddress = address(
  'must be an http, https or ssh address with no password or token in it, or an absolute path',
  WEB,
  SSH,
  PATH,
);
const Pem = v.pipe(v.string('must be PEM text'), v.includes('-----BEGIN CERTIFICATE-----', 'must hold a certificate'));

/**
 * One row for each provider. `provesTime` is whether its anchors are receipts in the trail, whose time someone other
 * than the signer vouches for. `root` names the setting that its receipts are checked against.
 */
const PROVIDERS = {
  'git-signed': { provesTime: false, settings: { url: GitAddress } },
  rfc3161: { provesTime: true, root: 'ca', settings: { url: WebAddress, ca: Pem, chain: v.optional(Pem) } },
  gist: { provesTime: false, settings: { url: GitAddress } },
  opentimestamps: { provesTime: true, root: 'esplora', settings: { url: WebAddress, esplora: v.optional(WebAddress) } },
} as const;

export type ProviderName = keyof typeof PROVIDERS;
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];

type SettingsOf<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;

export type ProviderConfig = {
  [Name in ProviderName]: { provider: Name } & SettingsOf<(typeof PROVIDERS)[Name]['settings']>;
}[ProviderName];

export const ProviderConfig = v.variant(
  'provider',
  PROVIDER_NAMES.map((name) => v.object({ provider: v.literal(name), ...PROVIDERS[name].settings }, 'is needed')),
  `must be one of ${PROVIDER_NAMES.join(', ')}`,
) as v.GenericSchema<unknown, ProviderConfig>;

export function provesTime({ provider }: ProviderConfig): boolean {
  return PROVIDERS[provider].provesTime;
}

/** Names a provider at an address, whatever it is checked against. */
export function providerId({ provider, url }: ProviderConfig): string {
  return sha256(`${provider} ${url}`).slice(0, NAME_DIGITS);
}

/** What a provider's receipts are checked against, where that is part of its config. */
export function rootOf(config: ProviderConfig): string | undefined {
  const row = PROVIDERS[config.provider];
  const settings: Partial<Record<string, string>> = config;
  return 'root' in row ? settings[row.root] : undefined;
}

export function providerLabel({ provider, url }: ProviderConfig): string {
  return `${provider} ${url}`;
}

export function distinctProviders(configs: readonly ProviderConfig[]): ProviderConfig[] {
  return [...new Map(configs.map((config) => [JSON.stringify(config), config])).values()];
}
