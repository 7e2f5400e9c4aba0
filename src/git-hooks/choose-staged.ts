/** Choosing the trail files of the commit that is being made. Nothing here writes to the index. */
import { certificateFiles } from '../auth/certificate.ts';
import { rotationPath } from '../auth/rotation.ts';
import { once } from '../base/collections.ts';
import { KEYS, PROJECT_KEY, SETTINGS_FILES, segmentOfPath, segmentPath, TRAIL } from '../base/layout.ts';
import { bySealOrder, type GraphNode } from '../chain/graph.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { Checked, CheckedTrail } from '../check/check.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { type GitFiles, IndexList } from '../git/file-list.ts';
import { heldSegments } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';
import { type IndexChange, parentCommits } from '../git/staging.ts';
import { trailFilesAt } from '../git/trail-history.ts';
import type { FileState } from '../memory/state.ts';
import type { SoundSegment } from '../verify/segment.ts';
import type { JudgedSegment, JudgedTrail } from '../verify/trail.ts';
import { removedSubject } from '../verify/witnesses/removal.ts';
import { type CommitChecker, isBeforeAnyTrail, type Objections, soundBasis } from './added-drift.ts';
import { shorterRun } from './shorter-run.ts';
import { signAgain } from './sign-again.ts';
import { filesOfSegment, unstagedFiles, unstagedReceipts } from './unstaged.ts';

export interface StagingChoice extends IndexChange {
  /** Sound segments that wait for a later commit. */
  heldBack: string[];
  /** The files that they would have made drift. None, if they only stay out of a merge. */
  waitingFor: FileState[];
}

/** What a commit with one run of the new segments would be. `basis` is there if its trail is sound. */
type Attempt = Objections & { basis?: CheckedTrail; files: GitFiles; heldBack: string[] };

const NOTHING: StagingChoice = { add: [], remove: [], heldBack: [], waitingFor: [] };

/** Signatures of staged files that would wait with the rest of their segment, and so must be given again. */
export interface Restatement {
  /** Each with the key that gave it. */
  signs: { data: SignData; key: string }[];
  /** The heads of the trail that the commit takes, which the new segment follows. */
  heads: GraphNode[];
  /** The segments that wait all the same. */
  heldBack: string[];
}

/** The trail files that are staged, with those that the working folder could add. */
export class StagedTrail {
  /** The check of the staged trail with all that the working folder could add to it. */
  readonly checked: Checked;
  readonly repository: Repository;
  private readonly checker: CommitChecker;
  private readonly staged: IndexList;
  private readonly stagedTrail: GitFiles;
  private readonly unstaged: GitFiles;
  private readonly whole: GitFiles;
  private readonly parents: Map<string, GitFiles>;
  /** The names of the parents' segments. Asked after the first check, which has then opened the archives. */
  private readonly committed: () => ReadonlySet<string> = once(() =>
    heldSegments(
      this.repository,
      [...this.parents.values()].flatMap((files) => [...files]),
    ),
  );
  /** The segments that no parent has. */
  private readonly uncommitted: () => JudgedSegment[] = once(() => {
    const committed = this.committed();
    return this.checked.basis?.trail.segments.filter(({ name }) => !committed.has(name)) ?? [];
  });

  constructor(checker: CommitChecker, indexFile: string | undefined) {
    this.checker = checker;
    this.repository = checker.repository;
    this.parents = trailFilesAt(checker.repository, parentCommits(checker.repository));
    this.staged = new IndexList(checker.repository, indexFile);
    this.stagedTrail = this.staged.under(TRAIL);
    this.unstaged = unstagedFiles(checker, this.stagedTrail, [...this.parents.values()]);
    this.whole = new Map([...this.stagedTrail, ...this.unstaged]);
    this.checked = checker.checkTrail(this.whole, this.parents, (name) => !this.committed().has(name));
  }

  readonly isStaged = (path: string): boolean => this.stagedTrail.has(path);

  /** Whether the commit is to have no trail: it is on a branch from before `init`, or git ignores the trail. */
  hasNoTrail(): boolean {
    if (isBeforeAnyTrail(this.whole, this.checked)) return true;
    const isFirst = this.unstaged.has(PROJECT_KEY) && !this.isInParent(PROJECT_KEY);
    return isFirst && this.repository.ignored([PROJECT_KEY]).size > 0;
  }

  /**
   * The trail files that belong to what is staged: the longest run of new segments, oldest first, that
   * adds no drift. If there is none, what is wrong. The segments named in `waiting` are left out.
   */
  choose(waiting: readonly string[] = []): StagingChoice | Objections {
    const { basis, findings } = this.checked;
    if (this.hasNoTrail()) return { ...NOTHING, remove: this.leftOver() };
    if (!basis) return { findings, drift: [] };
    const { run, attempt } = this.runs(basis, waiting);

    // A rebase drops a merge with whatever it added, so activity that a merge can do without waits for the next commit.
    const deliberate = run.findLastIndex(({ sound }) => sound?.sort === 'authority') + 1;
    if (this.parents.size > 1 && deliberate < run.length) {
      const { basis: sound, drift, files, heldBack } = attempt(deliberate);
      if (sound && drift.length === 0) return { ...this.changeTo(files), heldBack, waitingFor: [] };
    }

    let longest: Objections | undefined;
    for (let length: number | undefined = run.length; length !== undefined; ) {
      const { files, heldBack, ...outcome } = attempt(length);
      longest ??= outcome;
      if (!outcome.basis) break;
      if (outcome.drift.length === 0) return { ...this.changeTo(files), heldBack, waitingFor: longest.drift };
      length = shorterRun(run.slice(0, length), outcome.drift, outcome.basis);
    }
    return longest ?? NOTHING;
  }

  /** The staged version of each tracked file. */
  versions(): Map<string, FileState['version']> {
    const basis = soundBasis(this.checked);
    return new Map((basis ? this.checker.states(this.staged, basis) : []).map(({ path, version }) => [path, version]));
  }

  /** The new segments that a choice takes, in seal order. */
  taken({ heldBack }: StagingChoice): SoundSegment[] {
    return this.uncommitted()
      .flatMap(({ name, status, sound }) => (status === 'attested' && !heldBack.includes(name) && sound) || [])
      .sort(bySealOrder);
  }

  /** What this machine must sign again so that files which it signed together can be committed one at a time. */
  restatement(outcome: StagingChoice | Objections): Restatement | undefined {
    const whole = soundBasis(this.checked);
    if (!whole || ('add' in outcome && outcome.heldBack.length === 0)) return undefined;
    const { run, attempt } = this.runs(whole, []);
    const lengths =
      'add' in outcome
        ? [run.length - outcome.heldBack.length]
        : run.flatMap(({ sound }, index) => (sound?.contents.signs ? [index] : [])).reverse();
    for (const length of lengths) {
      const own = run
        .slice(length)
        .flatMap(({ name, sound }) => (sound?.contents.signs && whole.store.copies.has(name) ? sound : []));
      if (own.length === 0) continue;
      const { basis, drift: added, heldBack } = attempt(length);
      if (!basis) continue;
      const signs = this.drift(basis, []).flatMap((file) => signAgain(file, own, whole) ?? []);
      const mended = new Set(signs.map(({ data }) => data.path));
      if (mended.size > 0 && added.every(({ path }) => mended.has(path)))
        return { signs, heads: basis.trail.graph.heads(), heldBack };
    }
    return undefined;
  }

  /** The new segments that could wait, and what the commit would be with the first `length` of them. */
  private runs(
    basis: CheckedTrail,
    waiting: readonly string[],
  ): { run: JudgedSegment[]; attempt(length: number): Attempt } {
    const owed = new Set(basis.history?.files(({ path }) => this.isNew(path)).map(({ path }) => path));
    const excluded = new Set([...this.unfit(basis.trail, owed), ...waiting]);
    const run = this.optional(basis, owed, excluded);
    const attempt = (length: number): Attempt => {
      const heldBack = [...waiting, ...run.slice(length).map(({ name }) => name)];
      const files = this.without(new Set([...excluded, ...heldBack]), basis.trail, owed);
      return { ...this.judge(files), files, heldBack };
    };
    return { run, attempt };
  }

  private judge(files: GitFiles): Objections & { basis?: CheckedTrail } {
    const { checker, parents } = this;
    const checked = files.size === this.whole.size ? this.checked : checker.checkTrail(files, parents);
    const basis = soundBasis(checked);
    if (!basis) return { findings: checked.findings.filter(leavesFilesInDoubt), drift: [] };
    return { findings: [], drift: this.drift(basis, [...parents.keys()]), basis };
  }

  /** The drift among the staged files that none of the `baselines` has. */
  private drift(basis: CheckedTrail, baselines: readonly string[]): FileState[] {
    const settings = new Map([...this.unstaged].filter(([path]) => SETTINGS_FILES.includes(path)));
    return this.checker.addedDrift(this.staged, basis, baselines, settings);
  }

  private isInParent(path: string): boolean {
    return [...this.parents.values()].some((files) => files.has(path));
  }

  private isNew(path: string): boolean {
    return this.unstaged.has(path) || (this.stagedTrail.has(path) && !this.isInParent(path));
  }

  /** Parked segments and their keys, which `git add -A` finds on a branch that has no trail. */
  private leftOver(): string[] {
    return [...this.stagedTrail.keys()].filter(
      (path) => (segmentOfPath(path) || path.startsWith(`${KEYS}/`)) && !this.isInParent(path),
    );
  }

  /** Parked segments, and unstaged ones that would break the trail. `owed` are paths that an ancestor holds. */
  private unfit({ segments, holds, accepted }: JudgedTrail, owed: ReadonlySet<string>): Set<string> {
    const names = new Set<string>();
    const roots = new Set<string>();
    const lacks = (root: string): boolean => roots.has(root) || !(holds(root) || accepted.has(removedSubject(root)));
    const committed = this.committed();
    for (const { name, status, authentic } of segments) {
      if (status === 'attested' && committed.has(name)) continue;
      const free = filesOfSegment(name).every((path) => !this.stagedTrail.has(path) && !owed.has(path));
      const fits = status === 'accepted' || (status === 'attested' && !authentic?.parents.some(lacks));
      if (status !== 'parked' && (fits || !free)) continue;
      names.add(name);
      if (authentic) roots.add(authentic.root);
    }
    return names;
  }

  /**
   * The new segments that could wait, in order. These cannot, nor can what they follow: the trail's
   * first, one that an ancestor or an archive holds, and another machine's that is staged, as after a squash.
   */
  private optional(
    { trail, store }: CheckedTrail,
    owed: ReadonlySet<string>,
    unfit: ReadonlySet<string>,
  ): JudgedSegment[] {
    const fresh = this.uncommitted().filter(({ name }) => !unfit.has(name));
    const isDue = ({ name, sound }: JudgedSegment): boolean =>
      !sound?.parents.length ||
      !this.whole.has(segmentPath(name)) ||
      owed.has(segmentPath(name)) ||
      (this.stagedTrail.has(segmentPath(name)) && !store.copies.has(name));
    const due = trail.graph.ancestry(fresh.filter(isDue).flatMap(({ sound }) => sound?.root ?? []));
    return fresh.filter(({ sound }) => sound && !due.has(sound.root));
  }

  /** The whole trail but for these segments, and for new key files that what remains does not need. */
  private without(names: ReadonlySet<string>, { segments, keyring }: JudgedTrail, owed: ReadonlySet<string>): GitFiles {
    const files = new Map(this.whole);
    const hasNewKey = [...this.unstaged.keys()].some((path) => path.startsWith(`${KEYS}/`));
    if (names.size === 0 && !hasNewKey) return files;

    const keyFilesOf = (some: readonly JudgedSegment[]): string[] =>
      [...new Set(some.flatMap(({ authentic }) => authentic?.key ?? []))]
        .flatMap((key) => keyring.certificatesOf(key))
        .flatMap((certificate) => certificateFiles(certificate, keyring.project).map(([path]) => path));
    const kept = segments.filter(({ name }) => !names.has(name));
    const rotations = [...keyring.endorsed.keys()].map(rotationPath);
    // After a rotation, committed segments can rest on a certificate that is not committed yet.
    const restsOnNewKey =
      hasNewKey &&
      [...new Set(kept.flatMap(({ sound }) => sound?.certificate ?? []))].some((certificate) =>
        this.unstaged.has(certificateFiles(certificate, keyring.project)[0][0]),
      );
    const gains = restsOnNewKey || this.uncommitted().some(({ name }) => !names.has(name));
    const needed = new Set([PROJECT_KEY, ...owed, ...(gains ? [...keyFilesOf(kept), ...rotations] : [])]);
    const left = segments.filter(({ name }) => names.has(name));
    const theirs = new Set(left.length > 0 ? [...keyFilesOf(left), ...rotations] : []);

    for (const path of files.keys()) {
      const isNewKeyFile = this.unstaged.has(path) ? path.startsWith(`${KEYS}/`) : theirs.has(path) && this.isNew(path);
      if (names.has(segmentOfPath(path) ?? '') || (isNewKeyFile && !needed.has(path))) files.delete(path);
    }
    return files;
  }

  private changeTo(files: GitFiles): IndexChange {
    const isTaken = (name: string): boolean => files.has(segmentPath(name)) || this.committed().has(name);
    return {
      add: [
        ...[...this.unstaged.keys()].filter((path) => files.has(path)),
        ...unstagedReceipts(this.checker.workspace, files, isTaken),
      ],
      remove: [...this.stagedTrail.keys()].filter((path) => !files.has(path)),
    };
  }
}
