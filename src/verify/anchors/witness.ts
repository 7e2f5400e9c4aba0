/** The anchors witness: every anchor must verify, and the heads of this branch's anchors must be in the trail. */

import { NAME_DIGITS } from '../../base/layout.ts';
import { pinned } from '../../chain/pin.ts';
import { type Finding, findingId } from '../../findings/finding.ts';
import { isBreak } from '../../findings/table.ts';
import { providerId } from '../../memory/providers.ts';
import { doubtedBy } from '../files.ts';
import type { AnchorState, AnchorSummary, Outcome } from '../outcome.ts';
import type { JudgedTrail } from '../trail.ts';
import type { SignedTrail } from '../verify.ts';
import { type AnchoredBranch, anchoredBranch, anchoredSubject } from './absence.ts';
import { changedRoot, settle } from './confirmation.ts';
import { Remains, timesFrom, uncoveredEvents } from './coverage.ts';
import type { Anchor, AnchorEvidence, PinnedAnchor, Reading } from './evidence.ts';
import type { KnownProvider } from './known-providers.ts';
import type { Readings } from './readings.ts';
import { readProviders } from './readings.ts';

export interface AnchorVerdict {
  outcome: Outcome;
  /** The anchors to pin, and which pinned ones they may replace. */
  remember?: { anchors: PinnedAnchor[]; mayDrop(pin: PinnedAnchor): boolean };
}

/**
 * The step that follows `verify` where anchors are asked for. It stands apart because it waits for
 * providers, and which of those count is known only once the trail has been judged. It can add
 * findings, and takes away none but the one that says that the anchors were not asked.
 */
export async function verifyAnchors(
  outcome: Outcome,
  signed: SignedTrail,
  evidence: AnchorEvidence,
): Promise<AnchorVerdict> {
  const { trail } = signed;
  // The config of a project that is not trusted names no address that should be contacted.
  if (signed.trust.finding) return { outcome };
  const readings = await readProviders(signed, evidence);
  const timed = { ...outcome, provenTimes: timesFrom(trail, evidence.known, readings.anchors) };
  if (evidence.reach === 'offline') return { outcome: withFindings(timed, settle(readings.findings, trail, evidence)) };

  const { findings, summary, remember } = await compare(trail, readings, evidence, outcome.pending);
  const spoke = findings.some(isBreak) || summary.providers.some(({ verified }) => verified > 0);
  const witnesses = spoke ? [...outcome.witnesses, 'anchors' as const] : outcome.witnesses;
  const others = outcome.findings.filter((it) => it.code !== 'witness-unavailable' || it.witness !== 'anchors');
  const anchored = withFindings({ ...timed, findings: others, witnesses, anchors: summary }, findings);
  // The anchors of a forged trail must not become what the genuine one is held to.
  return { outcome: anchored, remember: anchored.findings.some(isBreak) ? undefined : remember };
}

async function compare(
  trail: JudgedTrail,
  readings: Readings,
  evidence: AnchorEvidence,
  pending: number,
): Promise<Pick<AnchorVerdict, 'remember'> & { findings: Finding[]; summary: AnchorSummary }> {
  const { anchors, byProvider } = readings;
  const { pins, known } = evidence;
  const checkout = anchoredBranch(
    evidence.git,
    [...anchors, ...pins].map(({ statement }) => statement),
  );
  const remains = new Remains(trail);
  const hasGained = (head: string): boolean => !trail.holds(head) && evidence.hasGained(head);
  const found = [
    ...(await absences([...anchors, ...pins], remains, checkout, hasGained)),
    ...pins.filter((pin) => isLost(pin, byProvider)).map((pin) => lostFinding(pin, known)),
    ...known.flatMap(changedRoot),
    ...readings.findings,
  ];
  const findings = settle(found, trail, evidence);
  const held = anchors.filter((anchor) => remains.missingHeads(anchor).length === 0);
  const vouching = held.filter(({ standing }) => standing === 'verified');
  if (findings.length === 0) findings.push(...unvouched(held, evidence));
  const unanchored = uncoveredEvents(trail, vouching) + pending;
  return {
    findings,
    summary: { state: stateOf(findings, unanchored), unanchored, providers: summarise(known, held, readings.inForce) },
    remember: {
      anchors: vouching.filter(({ statement }) => checkout.concerns(statement)),
      mayDrop: (pin) => byProvider.has(pin.statement.provider) && !isUnseen(pin, byProvider),
    },
  };
}

function withFindings(outcome: Outcome, added: readonly Finding[]): Outcome {
  return { ...outcome, findings: [...outcome.findings, ...added], files: doubtedBy(added, outcome.files) };
}

/** The finding that no anchor vouches for the trail. A witness that was named from outside must do so itself: it may be all that the verifier trusts. */
function unvouched(held: readonly Anchor[], { known, named }: AnchorEvidence): Finding[] {
  const vouchers = new Set(
    held.flatMap(({ standing, statement }) => (standing === 'verified' ? statement.provider : [])),
  );
  const silent = named.find((config) => !vouchers.has(providerId(config)));
  if (silent) return [{ code: 'anchor-missing', why: 'named', where: silent.url, subjects: [] }];
  if (vouchers.size > 0) return [];
  const pending = held.some(({ standing }) => standing === 'pending');
  const why = pending ? 'pending' : known.length > 0 ? 'none' : 'no-provider';
  return [{ code: 'anchor-missing', why, where: 'anchors', subjects: [] }];
}

/** Whether a witness did not show an anchor that this machine once saw there. Receipts come and go with branches. */
function isUnseen({ id, statement }: PinnedAnchor, readings: ReadonlyMap<string, Reading>): boolean {
  const reading = readings.get(statement.provider);
  return reading?.complete !== undefined && !reading.anchors.some((anchor) => anchor.id === id);
}

function isLost(pin: PinnedAnchor, readings: ReadonlyMap<string, Reading>): boolean {
  return readings.get(pin.statement.provider)?.complete === true && isUnseen(pin, readings);
}

function lostFinding({ id, statement }: PinnedAnchor, known: readonly KnownProvider[]): Finding {
  const where = known.find((it) => it.id === statement.provider)?.config.url ?? statement.provider;
  return { code: 'anchor-lost', commit: id, where, subjects: [`witness:${id}`] };
}

/** One finding for each anchored segment that is gone, and one for each other thing that kept a head from being found. */
async function absences(
  anchors: readonly PinnedAnchor[],
  remains: Remains,
  checkout: AnchoredBranch,
  hasGained: (head: string) => boolean,
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const anchor of anchors) {
    const { statement } = anchor;
    const { branch } = statement;
    const gone = checkout.concerns(statement) ? remains.lostAncestors(anchor) : [];
    const missing = remains.missingHeads(anchor).filter((head) => !hasGained(head));
    const absence = missing.length > 0 ? await checkout.explain(statement, missing) : 'elsewhere';
    if (absence === 'mismatch') gone.push(...missing.map((head) => pinned(head).root));
    else if (absence !== 'elsewhere') findings.set(findingId(absence), absence);
    for (const root of gone) {
      const subjects = [anchoredSubject(root)];
      findings.set(root, { code: 'anchor-mismatch', branch, where: root.slice(0, NAME_DIGITS), subjects });
    }
  }
  return [...findings.values()];
}

function stateOf(findings: readonly Finding[], unanchored: number): AnchorState {
  const [first] = findings;
  if (findings.some(isBreak)) return 'mismatch';
  if (findings.some(({ code }) => code === 'anchor-behind')) return 'behind';
  if (first?.code === 'anchor-missing') return first.why === 'pending' ? 'pending' : 'none';
  return first ? 'unknown' : unanchored > 0 ? 'ahead' : 'match';
}

function summarise(
  known: readonly KnownProvider[],
  held: readonly Anchor[],
  inForce: ReadonlySet<string>,
): AnchorSummary['providers'] {
  return known.map(({ id, config }) => {
    const own = held.filter(({ statement }) => statement.provider === id);
    const times = own.flatMap(({ at }) => at ?? []).sort();
    return {
      provider: config.provider,
      address: config.url,
      inConfig: inForce.has(id),
      verified: times.length,
      pending: own.filter(({ standing }) => standing === 'pending').length,
      newest: times.at(-1),
    };
  });
}
