/** Anchor providers as the config names them. A config can come from anyone's clone, so every address is checked. */
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { NAME_DIGITS } from '../base/layout.ts';

export const PROVIDER_NAMES = ['git-signed', 'rfc3161', 'gist', 'opentimestamps'] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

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

export const ProviderConfig = v.variant(
  'provider',
  [
    v.object({ provider: v.literal('git-signed'), url: GitAddress }, 'is needed'),
    v.object({ provider: v.literal('gist'), url: GitAddress }, 'is needed'),
    v.object({ provider: v.literal('rfc3161'), url: WebAddress, ca: Pem, chain: v.optional(Pem) }, 'is needed'),
    v.object({ provider: v.literal('opentimestamps'), url: WebAddress, esplora: v.optional(WebAddress) }, 'is needed'),
  ],
  `must be one of ${PROVIDER_NAMES.join(', ')}`,
);
export type ProviderConfig = v.InferOutput<typeof ProviderConfig>;

/** Names a provider at an address, whatever it is checked against. */
export function providerId({ provider, url }: ProviderConfig): string {
  return sha256(`${provider} ${url}`).slice(0, NAME_DIGITS);
}

/** What a provider's receipts are checked against, where that is part of its config. */
export function rootOf(config: ProviderConfig): string | undefined {
  return config.provider === 'rfc3161' ? config.ca : config.provider === 'opentimestamps' ? config.esplora : undefined;
}

export function providerLabel({ provider, url }: ProviderConfig): string {
  return `${provider} ${url}`;
}

export function distinctProviders(configs: readonly ProviderConfig[]): ProviderConfig[] {
  return [...new Map(configs.map((config) => [JSON.stringify(config), config])).values()];
}
