/** Asks every known provider for its anchors, and checks each by itself. */

import { segmentPath } from '../../base/layout.ts';
import { LIMITS } from '../../base/limits.ts';
import { readOne } from '../../base/tree.ts';
import type { Finding } from '../../findings/finding.ts';
import { provesTime, providerId, providerLabel } from '../../memory/providers.ts';
import type { JudgedTrail } from '../trail.ts';
import type { SignedTrail } from '../verify.ts';
import { earliestAnchors } from './coverage.ts';
import type { Anchor, AnchorEvidence, Reading } from './evidence.ts';
import type { KnownProvider } from './known-providers.ts';
import { badReceipt } from './receipts.ts';

/** What the providers had to say, before it is compared with the trail. */
export interface Readings {
  /** The ids of the providers that the config names now. */
  inForce: ReadonlySet<string>;
  byProvider: ReadonlyMap<string, Reading>;
  anchors: readonly Anchor[];
  /** Those that need no branch to be judged. */
  findings: readonly Finding[];
}

export async function readProviders({ trail, settings }: SignedTrail, evidence: AnchorEvidence): Promise<Readings> {
  const inForce = new Set(settings.config.anchors.map(providerId));
  const read = await Promise.all(
    evidence.known.map((known) => readProvider(known, inForce.has(known.id), trail, evidence)),
  );
  const byProvider = new Map(read.flat());
  const anchors = [...byProvider.values()].flatMap((reading) => reading.anchors);
  const findings = [
    ...[...byProvider.values()].flatMap((reading) => reading.findings),
    ...(byProvider.size > 0 ? unusableReceipts(evidence, trail) : []),
    ...postdated(trail, anchors),
  ];
  return { inForce, byProvider, anchors, findings };
}

/** The provider's id and its reading. A provider that is gone for good, and was given up on the record, is not asked. */
async function readProvider(
  known: KnownProvider,
  isInForce: boolean,
  trail: JudgedTrail,
  evidence: AnchorEvidence,
): Promise<[string, Reading][]> {
  const subjects = isInForce ? [] : [`provider:${known.id}`];
  if (subjects.some((it) => trail.accepted.has(it) && evidence.confirmed.includes(it))) return [];
  if (known.changed.length > 0 || (evidence.reach === 'offline' && !provesTime(known.config))) return [];
  const reading = await evidence.read(known);
  if ('outage' in reading) {
    const where = providerLabel(known.config);
    const findings: Finding[] = [{ code: 'anchor-unchecked', problem: reading.outage, where, subjects }];
    return [[known.id, { anchors: [], findings, complete: false }]];
  }
  const findings = reading.findings.map((it) => (it.code === 'anchor-unchecked' ? { ...it, subjects } : it));
  // An anchor counts for where it was found, whatever its statement says: a commit must not pass for a time stamp.
  const anchors = reading.anchors.map((it) => ({ ...it, statement: { ...it.statement, provider: known.id } }));
  return [[known.id, { ...reading, anchors, findings }]];
}

function unusableReceipts({ receipts, tree }: AnchorEvidence, { keyring }: JudgedTrail): Finding[] {
  return receipts().flatMap(({ statement, newer, paths: [path] }): Finding | Finding[] => {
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
