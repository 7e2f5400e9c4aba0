/** Verification as this machine does it: the verifier, then the witnesses that need git or a memory. */
import { join } from 'node:path';
import { sha256 } from '#crypto';
import type { Project } from '../auth/project.ts';
import { MnemaError } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { commitFiles, type GitFiles, GitTree } from '../git/git-tree.ts';
import { everHadTrail, segmentNames } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';
import type { Ledger } from '../memory/ledger.ts';
import { narrowed } from '../memory/selection.ts';
import { scanFiles } from '../memory/state.ts';
import { ifWritable } from '../store/files.ts';
import { BranchPins } from '../store/pins.ts';
import { findPlace, knownPlace, savePlace } from '../store/places.ts';
import { countOrphans } from '../verify/contents.ts';
import { cloudsFiles, type Finding, isBreak, unavailableWitness, type Witness } from '../verify/findings.ts';
import { readProject } from '../verify/keys.ts';
import { listTrail } from '../verify/listing.ts';
import { inLightOf, type Outcome } from '../verify/outcome.ts';
import type { Removal } from '../verify/removal.ts';
import { buildLedger, type Settings, signedSettings } from '../verify/signed.ts';
import { trailFindings } from '../verify/trail.ts';
import type { AnchorOptions } from './anchor-check.ts';
import { folderEvidence } from './files.ts';
import { askHistory, History, trailFilesAt } from './history-witness.ts';
import { readPending } from './pending.ts';
import { askClonePins, askFolderPins } from './pins-witness.ts';
import { atRest } from './rest.ts';
import { hasSameSegments } from './same-segments.ts';
import { rememberSettings } from './settings.ts';
import { pinProject, type Survey, survey } from './survey.ts';
import { hadTrail, noTrail, type Workspace } from './workspace.ts';

export interface ExamineOptions {
  /** The project id, or several, as `mnema project id` prints it. */
  trust?: string;
  /** Witnesses that must be available. */
  require?: readonly Witness[];
  /** Use no cache, and count orphans. */
  fromScratch?: boolean;
  /** Leave the tracked files out. */
  trailOnly?: boolean;
  /** Of the working folder's tracked files, look only at or under these. The result is then no verdict on the folder. */
  paths?: readonly string[];
  /** Check the anchors too. Requiring them as a witness implies this, online. */
  anchors?: AnchorOptions;
}

/** An outcome, with what further operations build on. `basis` is there if `trail` is. */
export interface Examination extends Outcome {
  basis?: Survey & { ledger: Ledger; settings: Settings; history?: History };
}

/** Where the bytes come from, and what else is known about them. */
interface Subject {
  tree: Tree;
  /** The commits whose trail it must contain, with their trail files. */
  ancestors: Map<string, GitFiles>;
  /** Set for the working folder, which alone has a journal and pins. */
  committed?: ReadonlySet<string>;
  /** Set where segments can be parked: in the working folder, and in a commit that is being made. */
  isUncommitted?: (name: string) => boolean;
}

/** Verifies the working folder. */
export async function examine(workspace: Workspace, options: ExamineOptions = {}): Promise<Examination> {
  return askAnchors(workspace, await examineFolder(workspace, options), options);
}

/**
 * The trail, for the next step of the command that has just verified it, so that it is not held twice.
 * Where no segment has come or gone, only the journal is read again.
 */
export async function examineAgain(
  workspace: Workspace,
  { basis, findings }: Examination,
): Promise<Pick<Examination, 'basis' | 'findings'>> {
  const pending =
    basis &&
    (await atRest(workspace, () => hasSameSegments(workspace, basis) && readPending(basis.store.journal, basis.keys)));
  if (!pending) return examine(workspace, { trailOnly: true });
  return {
    basis: { ...basis, ledger: buildLedger(basis.trail, pending.steps) },
    findings: [...findings, ...pending.findings],
  };
}

/** Adds what the anchors show, if the options ask for that. `commit` is the one that was examined, if any. */
export async function askAnchors(
  workspace: Workspace,
  examination: Examination,
  { anchors, require, fromScratch }: ExamineOptions,
  commit?: string,
): Promise<Examination> {
  const { basis, findings } = examination;
  if (basis?.settings.config.anchors.length && !findings.some(cloudsFiles)) {
    await (await import('./anchor-providers.ts')).pinProviders(basis);
  }
  const wanted: AnchorOptions | undefined = require?.includes('anchors') ? { ...anchors, reach: 'online' } : anchors;
  if (!wanted) return examination;
  return (await import('./anchor-check.ts')).withAnchors(workspace, examination, wanted, { commit, fromScratch });
}

async function examineFolder(workspace: Workspace, options: ExamineOptions): Promise<Examination> {
  const { repository, tree } = workspace;
  const examination = await atRest(workspace, () => {
    const head = repository?.state().head;
    const ancestors = repository && head ? trailFilesAt(repository, [head]) : new Map<string, GitFiles>();
    const committed = segmentNames(ancestors.get(head ?? '')?.keys() ?? []);
    return examineTrail(
      workspace,
      { tree, ancestors, committed, isUncommitted: (name) => !committed.has(name) },
      options,
    );
  });
  const { basis, findings } = examination;
  if (!findings.some((finding) => finding.code === 'bad-project' && finding.fault === 'missing')) {
    if (!basis) return examination;
    rememberSettings(basis.store, basis.settings, findings);
  } else if (isBeforeInit(workspace, examination)) throw noTrail(workspace.root);
  if (!basis || options.trailOnly) return examination;
  const evidence = folderEvidence(workspace, basis, narrowed(basis.settings.policy, options.paths), basis.ledger);
  return { ...examination, files: inLightOf(findings, scanFiles(tree, evidence)) };
}

/** Verifies a commit from git's objects alone. Undefined if neither it nor an ancestor has a trail. */
export function examineCommit(
  workspace: Workspace,
  commit: string,
  options: ExamineOptions = {},
): Examination | undefined {
  const repository = requireRepository(workspace);
  const tree = new GitTree(repository, commitFiles(repository, commit));
  if (tree.list(TRAIL).length === 0 && !everHadTrail(repository, commit)) return undefined;
  return examineTree(workspace, tree, trailFilesAt(repository, [commit]), options);
}

/** Verifies a tree of git objects, such as the staged index, as the successor of `ancestors`. */
export function examineTree(
  workspace: Workspace,
  tree: GitTree,
  ancestors: Map<string, GitFiles>,
  options: ExamineOptions = {},
  isUncommitted?: Subject['isUncommitted'],
): Examination {
  const examination = examineTrail(workspace, { tree, ancestors, isUncommitted }, options);
  const { basis, findings } = examination;
  if (!basis || options.trailOnly) return examination;
  return {
    ...examination,
    files: inLightOf(findings, scanFiles(tree, { policy: basis.settings.policy, ledger: basis.ledger })),
  };
}

export function requireRepository({ repository, root }: Workspace): Repository {
  if (repository) return repository;
  throw new MnemaError('usage', `${root} is in no git repository`, 'Run this in a repository');
}

function examineTrail(
  workspace: Workspace,
  { tree, ancestors, committed, isUncommitted }: Subject,
  options: ExamineOptions,
): Examination {
  const { repository } = workspace;
  const listing = listTrail(tree);
  const history =
    repository &&
    new History(repository, ancestors, options.fromScratch ? undefined : cloneCache(workspace, repository));
  const claimed = readProject(listing);
  // With no project key, the one that ought to be here still shows what else is gone.
  const project = 'id' in claimed ? claimed : expectedProject(workspace, history);
  const ofProject = 'id' in claimed ? [] : [claimed];
  if (!project) return { witnesses: [], findings: [...ofProject, ...listing.findings], files: [], pending: 0 };

  const { copies } = workspace.storeOf(project.id);
  const mayPark = repository && isUncommitted && ((name: string) => isUncommitted(name) && copies.has(name));
  const surveyed = survey(workspace, tree, listing, project, {
    cache: options.fromScratch ? 'none' : 'content',
    trust: options.trust,
    mayPark,
    rotations: history?.lostRotations(listing),
  });
  const { store, trail, trust, keys } = surveyed;

  const past = history && askHistory(history, trail, trust.named || trust.finding !== undefined);
  const pinned = committed && askPins(workspace, surveyed, committed);
  const witnesses: Witness[] = ['links'];
  if (history && !repository.state().shallow && !history.incomplete) witnesses.push('history');
  if (pinned) witnesses.push('pins');

  const pending = committed && readPending(store.journal, keys);
  const ledger = buildLedger(trail, pending?.steps);
  const settings = signedSettings(ledger);
  const findings = [
    ...ofProject,
    ...(trust.finding ? [trust.finding] : []),
    ...(past?.findings ?? []),
    ...trailFindings(trail, [...(past?.removals ?? []), ...(pinned ?? [])]),
    ...(pending?.findings ?? []),
    ...settings.findings,
  ];
  findings.push(...unavailable(workspace, options.require ?? [], witnesses, findings));

  if (committed && !findings.some(isBreak) && (workspace.place.pin?.project ?? project.id) === project.id) {
    ifWritable(() => pinProject(workspace, { project: project.id, named: trust.named }, 'if-unpinned'));
  }
  const calls = [...trail.attested.map(({ inspection }) => inspection.calls), pending?.calls].flatMap((it) => it ?? []);
  const orphans = options.fromScratch ? countOrphans(calls) : undefined;
  const basis = { ...surveyed, ledger, settings, history };
  return { trail, trust: trust.by, witnesses, findings, files: [], pending: pending?.count ?? 0, orphans, basis };
}

/** The project that this folder is pinned to, or else the latest that its history holds. */
export function expectedProject(workspace: Workspace, history: History | undefined): Project | undefined {
  const pinned = workspace.place.pin?.project;
  const remembered = pinned === undefined ? undefined : workspace.storeOf(pinned).knowledge.project();
  return remembered ?? history?.projects().find(({ id }) => pinned === undefined || id === pinned);
}

/** No trail is no finding where none was ever committed, and nothing that this machine saw has gone. */
function isBeforeInit(workspace: Workspace, { trail, findings }: Examination): boolean {
  const lost = findings.some((it) => it.code === 'unsafe-file' || (it.code === 'removed' && it.what !== 'founding'));
  const left = trail
    ? trail.segments.some(({ status }) => status !== 'parked')
    : listTrail(workspace.tree).segments.length > 0;
  return !lost && !left && !hadTrail(workspace);
}

function askPins(workspace: Workspace, { store, trail }: Survey, committed: ReadonlySet<string>): Removal[] {
  const { repository } = workspace;
  if (!repository) return askFolderPins(trail, store.loosePins);
  const branches = new BranchPins(join(store.folder, 'clones', cloneId(workspace, repository)));
  return askClonePins(trail, { repository, loose: store.loosePins, copies: store.copies, branches, committed });
}

/** The same for all linked worktrees of a clone, and different for each trail in it. */
function cloneId({ home }: Workspace, repository: Repository): string {
  const place = findPlace(home, repository.state().commonDir, 'config');
  if (!knownPlace(home, place.path)) ifWritable(() => savePlace(home, place));
  return `${place.id}-${sha256(repository.prefix).slice(0, 8)}`;
}

export function cloneCache(workspace: Workspace, repository: Repository): string {
  return join(workspace.home, 'cache', cloneId(workspace, repository));
}

function unavailable(
  { repository }: Workspace,
  required: readonly Witness[],
  asked: readonly Witness[],
  findings: readonly Finding[],
): Finding[] {
  const told = (witness: Witness): boolean =>
    findings.some((it) => it.code === 'witness-unavailable' && it.witness === witness);
  return required
    .filter((witness) => !asked.includes(witness) && !told(witness))
    .map((witness) => {
      const why = witness !== 'history' ? 'not-asked' : repository ? 'shallow' : 'no-git';
      return unavailableWitness(witness, why);
    });
}
