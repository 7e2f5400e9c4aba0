/** The providers that count for a trail on this machine, and the way to each. */
import { join } from 'node:path';
import { openProvider } from '../anchor/open.ts';
import { AnchorPins, changesRoot } from '../anchor/pins.ts';
import type { Provider } from '../anchor/provider.ts';
import { type ReceiptFiles, receiptsIn, type StampFiles } from '../anchor/receipts.ts';
import { groupBy, once } from '../base/collections.ts';
import { fit, isRecord, parseJson } from '../base/json.ts';
import { CONFIG } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { distinctProviders, ProviderConfig, providerId } from '../memory/providers.ts';
import { anchorFolder, ifHomeWritable, ReceiptCache } from '../store/anchor-store.ts';
import { signingRole } from '../verify/signed.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import type { Survey } from './survey.ts';
import type { Workspace } from './workspace.ts';

export type Seen = Pick<Survey, 'store' | 'trail'>;

export interface KnownProvider {
  id: string;
  /** With every root that this machine trusts for it. */
  config: ProviderConfig;
  /** Signed settings that give it a root other than the pinned one. */
  changed: ProviderConfig[];
}

/** Those of every config that a member has ever signed: taking one out stops its stamps, and clears nothing. */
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

export function pinProviders({ store, trail }: Seen): Promise<void> {
  return ifHomeWritable(() => new AnchorPins(store).addProviders(signedProviders(trail), 'first-use'));
}

export class Providers {
  readonly known: KnownProvider[];
  /** Those that the verifier knows of from outside the trail. */
  readonly named: readonly ProviderConfig[];
  readonly pins: AnchorPins;
  readonly cache: () => ReceiptCache;
  readonly receipts: () => ReceiptFiles[];
  private readonly workspace: Workspace;
  private readonly seen: Seen;
  private readonly tree: Tree;
  private readonly fromScratch: boolean;

  constructor(
    workspace: Workspace,
    seen: Seen,
    options: { tree?: Tree; fromScratch?: boolean; named?: readonly ProviderConfig[] } = {},
  ) {
    this.workspace = workspace;
    this.seen = seen;
    this.tree = options.tree ?? workspace.tree;
    this.pins = new AnchorPins(seen.store);
    this.cache = once(() => new ReceiptCache(seen.store));
    this.fromScratch = options.fromScratch ?? false;
    this.receipts = once(() => receiptsIn(this.tree));
    this.named = options.named ?? [];
    const pinned = this.pins.read().providers;
    const all = distinctProviders([...pinned, ...signedProviders(seen.trail), ...this.named]);
    this.known = [...groupBy(all, providerId)].map(([id, configs]) => {
      const changed = configs.filter((config) => changesRoot(config, pinned));
      return { id, config: configs.filter((config) => !changed.includes(config)).reduce(withRootsOf), changed };
    });
  }

  open({ id, config }: KnownProvider): Promise<Provider> {
    const { store, trail } = this.seen;
    const receipts = (): StampFiles[] =>
      this.receipts().flatMap(({ statement, paths }) =>
        statement?.provider === id && statement.project === store.project ? { statement, paths } : [],
      );
    return openProvider(config, {
      env: this.workspace.env,
      folder: join(anchorFolder(store), id),
      keyring: trail.keyring,
      tree: this.tree,
      receipts,
      facts: this.cache(),
      fromScratch: this.fromScratch,
    });
  }
}

/** An authority that has moved to a new root has still signed its old receipts. */
function withRootsOf(older: ProviderConfig, newer: ProviderConfig): ProviderConfig {
  if (older.provider === 'rfc3161' && newer.provider === 'rfc3161') {
    const chain = [older.chain, newer.chain].filter(Boolean).join('\n') || undefined;
    return { ...newer, ca: `${older.ca}\n${newer.ca}`, chain };
  }
  return { ...older, ...newer };
}
