/** The anchors witness: every anchor must verify, and the heads of this branch's anchors must be in the trail. */
import { Remains, uncoveredEvents } from '../anchor/coverage.ts';
import type { PinnedAnchor } from '../anchor/pins.ts';
import type { Anchor, Reach, Reading } from '../anchor/provider.ts';
import { NAME_DIGITS, TRAIL } from '../base/layout.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { type ProviderConfig, providerId } from '../memory/providers.ts';
import { ifHomeWritable } from '../store/anchor-store.ts';
import { pinned } from '../store/pins.ts';
import { type Finding, findingId, isBreak } from '../verify/findings.ts';
import { type AnchorState, type AnchorSummary, inLightOf } from '../verify/outcome.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import { anchoredSubject, type Checkout, checkoutOf } from './anchor-branch.ts';
import { changedRoot, settle } from './anchor-confirm.ts';
import { type Evidence, gather } from './anchor-evidence.ts';
import { type KnownProvider, Providers } from './anchor-providers.ts';
import { timesFrom } from './anchor-times.ts';
import type { Examination } from './examine.ts';
import type { Workspace } from './workspace.ts';

export interface AnchorOptions {
  /** `offline` checks only the receipts in the trail and the times that they prove, and is no witness. */
  reach: Reach;
  /** Witnesses that the verifier knows of from outside the trail. */
  witnesses?: readonly ProviderConfig[];
}

interface Subject {
  /** The default is the working folder. */
  commit?: string;
  fromScratch?: boolean;
}

export async function withAnchors(
  workspace: Workspace,
  examination: Examination,
  { reach, witnesses: named }: AnchorOptions,
  { commit, fromScratch }: Subject,
): Promise<Examination> {
  const { basis } = examination;
  // The config of a project that is not trusted names no address that should be contacted.
  if (!basis || basis.trust.finding) return examination;
  const { repository } = workspace;
  const tree = repository && commit ? new GitTree(repository, commitFiles(repository, commit, TRAIL)) : workspace.tree;
  const providers = new Providers(workspace, basis, { tree, fromScratch, named });
  const evidence = await gather(providers, basis, tree, reach);
  const timed = { ...examination, provenTimes: timesFrom(basis.trail, providers.known, evidence.anchors) };
  if (reach === 'offline') return withFindings(timed, settle(evidence.findings, basis.trail, providers));

  const anchored = [...evidence.anchors, ...evidence.pins].map(({ statement }) => statement);
  const { findings, summary } = await compare(evidence, checkoutOf(workspace, anchored, commit), examination);
  const spoke = findings.some(isBreak) || summary.providers.some(({ verified }) => verified > 0);
  const witnesses = spoke ? [...examination.witnesses, 'anchors' as const] : examination.witnesses;
  const others = examination.findings.filter((it) => it.code !== 'witness-unavailable' || it.witness !== 'anchors');
  return withFindings({ ...timed, findings: others, witnesses, anchors: summary }, findings);
}

async function compare(
  evidence: Evidence,
  checkout: Checkout,
  examination: Examination,
): Promise<{ findings: Finding[]; summary: AnchorSummary }> {
  const { trail, providers, readings, anchors, pins } = evidence;
  const remains = new Remains(trail);
  const found = [
    ...(await absences([...anchors, ...pins], trail, remains, checkout)),
    ...pins.filter((pin) => isLost(pin, readings)).map((pin) => lostFinding(pin, providers.known)),
    ...providers.known.flatMap(changedRoot),
    ...evidence.findings,
  ];
  const findings = settle(found, trail, providers);
  const held = anchors.filter((anchor) => remains.missingHeads(anchor).length === 0);
  const vouching = held.filter(({ standing }) => standing === 'verified');
  if (findings.length === 0) findings.push(...unvouched(held, providers));
  // The anchors of a forged trail must not become what the genuine one is held to.
  if (![...examination.findings, ...findings].some(isBreak)) {
    const own = vouching.filter(({ statement }) => checkout.concerns(statement));
    const mayDrop = (pin: PinnedAnchor): boolean => readings.has(pin.statement.provider) && !isUnseen(pin, readings);
    await ifHomeWritable(() => providers.pins.addAnchors(trail, own, mayDrop));
  }
  const unanchored = uncoveredEvents(trail, vouching) + examination.pending;
  const state = stateOf(findings, unanchored);
  return { findings, summary: { state, unanchored, providers: summarise(providers.known, held, evidence.inForce) } };
}

/** A witness that was named from outside may be all that the verifier trusts, so no other vouches in its place. */
function unvouched(held: readonly Anchor[], { known, named }: Providers): Finding[] {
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

function withFindings(examination: Examination, added: readonly Finding[]): Examination {
  return { ...examination, findings: [...examination.findings, ...added], files: inLightOf(added, examination.files) };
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
  trail: JudgedTrail,
  remains: Remains,
  checkout: Checkout,
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const anchor of anchors) {
    const { statement } = anchor;
    const { branch } = statement;
    const gone = checkout.concerns(statement) ? remains.lostAncestors(anchor) : [];
    const missing = remains.missingHeads(anchor).filter((head) => trail.holds(head) || !checkout.hasGained(head));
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
