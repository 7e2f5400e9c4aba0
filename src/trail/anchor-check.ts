/** The anchors witness: every anchor must verify, and the heads of this branch's anchors must be in the trail. */
import { earliestAnchors, Remains, uncoveredEvents } from '../anchor/coverage.ts';
import { provesTime } from '../anchor/open.ts';
import type { PinnedAnchor } from '../anchor/pins.ts';
import type { Anchor, Reading } from '../anchor/provider.ts';
import { badReceipt } from '../anchor/receipts.ts';
import { NAME_DIGITS, segmentPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne, type Tree } from '../base/tree.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { isOutage } from '../git/network.ts';
import { type ProviderConfig, providerId, providerLabel } from '../memory/providers.ts';
import { ifHomeWritable } from '../store/anchor-store.ts';
import { pinned } from '../store/pins.ts';
import { type Finding, findingId, isBreak } from '../verify/findings.ts';
import { type AnchorState, type AnchorSummary, inLightOf } from '../verify/outcome.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import { Checkout } from './anchor-branch.ts';
import { changedRoot, settle } from './anchor-confirm.ts';
import { type KnownProvider, Providers } from './anchor-providers.ts';
import { timesFrom } from './anchor-times.ts';
import type { Examination } from './examine.ts';
import type { Workspace } from './workspace.ts';

export interface AnchorOptions {
  /** `offline` checks only the receipts in the trail and the times that they prove, and is no witness. */
  reach: 'online' | 'offline';
  /** Witnesses that the verifier knows of from outside the trail. */
  witnesses?: readonly ProviderConfig[];
}

interface Subject {
  /** The default is the working folder. */
  commit?: string;
  fromScratch?: boolean;
}

const REMOTE = 'the git remote (for anchored heads that are not here)';

export async function withAnchors(
  workspace: Workspace,
  examination: Examination,
  options: AnchorOptions,
  subject: Subject,
): Promise<Examination> {
  const { basis } = examination;
  // The config of a project that is not trusted names no address that should be contacted.
  if (!basis || basis.trust.finding) return examination;
  const { trail } = basis;
  const { repository } = workspace;
  const { commit, fromScratch } = subject;
  const tree = repository && commit ? new GitTree(repository, commitFiles(repository, commit, TRAIL)) : workspace.tree;
  const providers = new Providers(workspace, basis, { tree, fromScratch, named: options.witnesses });
  const online = options.reach === 'online';
  const inForce = new Set(basis.settings.config.anchors.map(providerId));
  const readings = await readAll(providers, trail, options.reach, inForce);
  const anchors = [...readings.values()].flatMap((reading) => reading.anchors);
  const found = [...readings.values()].flatMap((reading) => reading.findings);
  if (readings.size > 0) found.push(...orphanedReceipts(providers, tree));
  found.push(...postdated(trail, anchors));
  const provenTimes = timesFrom(trail, providers.known, anchors);
  if (!online) return withFindings({ ...examination, provenTimes }, settle(found, trail, providers));

  const checkout = new Checkout(workspace, commit);
  const remains = new Remains(trail);
  const pins = providers.pins.read().anchors;
  const lost = pins.filter((pin) => isLost(pin, readings));
  found.push(...lost.map((pin) => lostFinding(pin, providers.known)), ...providers.known.flatMap(changedRoot));
  found.push(...(await absences([...anchors, ...pins], remains, checkout)));
  const held = anchors.filter((anchor) => remains.missingHeads(anchor).length === 0);
  const vouching = held.filter(({ standing }) => standing === 'verified');
  const findings = settle(found, trail, providers);
  const pending = held.filter(({ standing }) => standing === 'pending').length;
  if (findings.length === 0 && vouching.length === 0) {
    const why = pending > 0 ? 'pending' : providers.known.length > 0 ? 'none' : 'no-provider';
    findings.push({ code: 'anchor-missing', why, where: 'anchors', subjects: [] });
  }

  const newest = vouching.filter(({ statement }) => checkout.concerns(statement));
  const mayDrop = (pin: PinnedAnchor): boolean => readings.has(pin.statement.provider) && !isUnseen(pin, readings);
  await ifHomeWritable(() => providers.pins.addAnchors(trail, newest, mayDrop));
  const unanchored = uncoveredEvents(trail, vouching) + examination.pending;
  const summary = {
    state: stateOf(findings, unanchored),
    unanchored,
    providers: summarise(providers.known, held, inForce),
  };
  const asked = vouching.length > 0 || findings.some(isBreak);
  const witnesses = [...examination.witnesses, ...(asked ? ['anchors' as const] : [])];
  const others = examination.findings.filter((it) => it.code !== 'witness-unavailable' || it.witness !== 'anchors');
  return withFindings({ ...examination, findings: others, witnesses, provenTimes, anchors: summary }, findings);
}

function withFindings(examination: Examination, added: readonly Finding[]): Examination {
  return { ...examination, findings: [...examination.findings, ...added], files: inLightOf(added, examination.files) };
}

/** Each provider's reading, by its id. One that is gone for good, and was given up on the record, is left alone. */
async function readAll(
  providers: Providers,
  trail: JudgedTrail,
  reach: AnchorOptions['reach'],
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
      return [[known.id, { ...reading, findings }]];
    } catch (error) {
      if (!isOutage(error)) throw error;
      const where = providerLabel(known.config);
      const findings: Finding[] = [{ code: 'anchor-unchecked', problem: error.message, where, subjects }];
      return [[known.id, { anchors: [], findings, complete: false }]];
    }
  };
  return new Map((await Promise.all(providers.known.map(read))).flat());
}

function orphanedReceipts(providers: Providers, tree: Tree): Finding[] {
  return providers.receipts().flatMap(({ statement, paths: [path] }) => {
    if (statement || path === undefined) return [];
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
async function absences(anchors: readonly PinnedAnchor[], remains: Remains, checkout: Checkout): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const anchor of anchors) {
    const { statement } = anchor;
    const { branch } = statement;
    const gone = checkout.concerns(statement) ? remains.lostAncestors(anchor) : [];
    const missing = remains.missingHeads(anchor);
    const absence = missing.length > 0 ? await checkout.explain(statement, missing) : 'elsewhere';
    if (absence === 'mismatch') gone.push(...missing.map((head) => pinned(head).root));
    else if (absence !== 'elsewhere') {
      const finding: Finding =
        'behind' in absence
          ? { code: 'anchor-behind', where: absence.behind, subjects: [] }
          : { code: 'anchor-unchecked', problem: absence.unreachable, where: REMOTE, subjects: [] };
      findings.set(findingId(finding), finding);
    }
    for (const root of gone) {
      const subjects = [`anchor:${root}`];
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
