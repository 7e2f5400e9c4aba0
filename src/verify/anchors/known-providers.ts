/** The providers that count for a trail: those that were ever signed, pinned or named. */

import { groupBy } from '../../base/collections.ts';
import { fit, isRecord, parseJson } from '../../base/json.ts';
import { CONFIG } from '../../base/layout.ts';
import { distinctProviders, ProviderConfig, providerId, rootOf } from '../../memory/providers.ts';
import { signingRole } from '../authority.ts';
import type { JudgedTrail } from '../trail.ts';

export interface KnownProvider {
  id: string;
  /** With every root that this machine trusts for it. */
  config: ProviderConfig;
  /** Signed settings that give it a root other than the pinned one. */
  changed: ProviderConfig[];
}

/** The providers of every config that a member has ever signed: taking one out stops its stamps, and clears nothing. */
export function signedProviders({ attested }: JudgedTrail): ProviderConfig[] {
  const signs = attested.flatMap(
    ({ certificate, contents }) => contents.signs?.filter((sign) => signingRole(sign, certificate) === 'member') ?? [],
  );
  const listed = signs.flatMap(({ path, text = '' }): unknown[] => {
    const config = path === CONFIG ? parseJson(text.trim()) : undefined;
    return isRecord(config) && Array.isArray(config.anchors) ? config.anchors : [];
  });
  return distinctProviders(listed.flatMap((entry) => fit(ProviderConfig, entry) ?? []));
}

/** `named` are those that the verifier knows of from outside the trail. */
export function knownProviders(
  trail: JudgedTrail,
  pinned: readonly ProviderConfig[],
  named: readonly ProviderConfig[],
): KnownProvider[] {
  const all = distinctProviders([...pinned, ...signedProviders(trail), ...named]);
  return [...groupBy(all, providerId)].map(([id, configs]) => {
    const changed = configs.filter((config) => changesRoot(config, pinned));
    return { id, config: configs.filter((config) => !changed.includes(config)).reduce(withRootsOf), changed };
  });
}

export function changesRoot(config: ProviderConfig, pinned: readonly ProviderConfig[]): boolean {
  const roots = pinned.flatMap((it) => (providerId(it) === providerId(config) && rootOf(it)) || []);
  const root = rootOf(config);
  return root !== undefined && roots.length > 0 && !roots.includes(root);
}

/** The newer settings, with the older roots too: an authority that has moved to a new root has still signed its old receipts. */
function withRootsOf(older: ProviderConfig, newer: ProviderConfig): ProviderConfig {
  if (older.provider === 'rfc3161' && newer.provider === 'rfc3161') {
    const chain = [older.chain, newer.chain].filter(Boolean).join('\n') || undefined;
    return { ...newer, ca: `${older.ca}\n${newer.ca}`, chain };
  }
  return { ...older, ...newer };
}
