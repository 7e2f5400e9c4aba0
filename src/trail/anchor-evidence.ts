/** Asks every known provider for its anchors, and checks each by itself. */
import { earliestAnchors } from '../anchor/coverage.ts';
import { provesTime } from '../anchor/open.ts';
import type { PinnedAnchor } from '../anchor/pins.ts';
import type { Anchor, Reach, Reading } from '../anchor/provider.ts';
import { badReceipt } from '../anchor/receipts.ts';
import { segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne, type Tree } from '../base/tree.ts';
import { isOutage } from '../git/network.ts';
import { providerId, providerLabel } from '../memory/providers.ts';
import type { Finding } from '../verify/findings.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import type { KnownProvider, Providers } from './anchor-providers.ts';
import type { Examination } from './examine.ts';

/** What the providers had to say, before it is compared with the trail. */
export interface Evidence {
  trail: JudgedTrail;
  providers: Providers;
  /** The ids of the providers that the config names now. */
  inForce: ReadonlySet<string>;
  readings: ReadonlyMap<string, Reading>;
  anchors: readonly Anchor[];
  /** As they were before any provider was asked, so that a stamp made meanwhile does not read as lost. */
  pins: readonly PinnedAnchor[];
  /** Those that need no branch to be judged. */
  findings: readonly Finding[];
}

export async function gather(
  providers: Providers,
  { trail, settings }: NonNullable<Examination['basis']>,
  tree: Tree,
  reach: Reach,
): Promise<Evidence> {
  const pins = providers.pins.read().anchors;
  const inForce = new Set(settings.config.anchors.map(providerId));
  const readings = await readAll(providers, trail, reach, inForce);
  const anchors = [...readings.values()].flatMap((reading) => reading.anchors);
  const findings = [
    ...[...readings.values()].flatMap((reading) => reading.findings),
    ...(readings.size > 0 ? unusableReceipts(providers, trail, tree) : []),
    ...postdated(trail, anchors),
  ];
  return { trail, providers, inForce, readings, anchors, pins, findings };
}

/** Each provider's reading, by its id. One that is gone for good, and was given up on the record, is left alone. */
async function readAll(
  providers: Providers,
  trail: JudgedTrail,
  reach: Reach,
  inForce: ReadonlySet<string>,
): Promise<Map<string, Reading>> {
  const { confirmed } = providers.pins.read();
  const read = async (known: KnownProvider): Promise<[string, Reading][]> => {
    const subjects = inForce.has(known.id) ? [] : [`provider:${known.id}`];
    if (subjects.some((it) => trail.accepted.has(it) && confirmed.includes(it))) return [];
    if (known.changed.length > 0 || (reach === 'offline' && !provesTime(known.config))) return [];
    try {
      const reading = await (await providers.open(known)).read(reach);
      providers.cache().save();
      const findings = reading.findings.map((it) => (it.code === 'anchor-unchecked' ? { ...it, subjects } : it));
      // An anchor counts for where it was found, whatever its statement says: a commit must not pass for a time stamp.
      const anchors = reading.anchors.map((it) => ({ ...it, statement: { ...it.statement, provider: known.id } }));
      return [[known.id, { ...reading, anchors, findings }]];
    } catch (error) {
      if (!isOutage(error)) throw error;
      const where = providerLabel(known.config);
      const findings: Finding[] = [{ code: 'anchor-unchecked', problem: error.message, where, subjects }];
      return [[known.id, { anchors: [], findings, complete: false }]];
    }
  };
  return new Map((await Promise.all(providers.known.map(read))).flat());
}

function unusableReceipts(providers: Providers, { keyring }: JudgedTrail, tree: Tree): Finding[] {
  return providers.receipts().flatMap(({ statement, newer, paths: [path] }): Finding | Finding[] => {
    if (statement || path === undefined) return [];
    if (newer?.project === keyring.project.id)
      return { code: 'newer-format', format: newer.v, where: path, subjects: [] };
    const bytes = readOne(tree, path, LIMITS.receiptBytes) ?? new Uint8Array();
    return badReceipt({ path, bytes }, 'its statement is missing or was altered');
  });
}

function postdated(trail: JudgedTrail, anchors: readonly Anchor[]): Finding[] {
  const earliest = earliestAnchors(trail, anchors);
  return trail.attested.flatMap(({ root, name, contents: { span } }): Finding[] => {
    const anchored = earliest.get(root)?.at;
    if (anchored === undefined) return [];
    const latest = new Date(Date.parse(anchored) + 3_600_000 * LIMITS.clockAllowanceHours).toISOString();
    if (span[1] <= latest) return [];
    return [
      { code: 'anchor-postdated', dated: span[1], anchored, where: segmentPath(name), subjects: [`dated:${root}`] },
    ];
  });
}
