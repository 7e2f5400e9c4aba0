import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import type { Pin } from '../chain/pin.ts';
import { pinned } from '../chain/pin.ts';
import type { SegmentLocations } from '../verify/evidence.ts';
import { isDefaultBranch, localBranches, reflog, segmentsAt, segmentsInAny, stashCommits } from './history.ts';
import { blobId, describeObjects } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** The first entry of a reflog that began with the branch, as opposed to one that was cut by expiry. */
const CREATION = /^(branch: Created from|commit \(initial\)|clone: )|: storing head$/;

/** Where git has a segment. Each question costs processes, so it is asked once, and only when it comes up. */
export class GitSegmentLocations implements SegmentLocations {
  private readonly repository: Repository;
  private readonly answers = new Map<string, Set<string>>();

  constructor(repository: Repository) {
    this.repository = repository;
  }

  get branch(): string | undefined {
    return this.repository.state().branch;
  }

  get head(): string | undefined {
    return this.repository.state().head;
  }

  hasRemote(): boolean {
    return this.repository.mainRemote() !== undefined;
  }

  readonly hasUpstream: () => boolean = once(() => {
    const upstream = this.upstream();
    return upstream !== undefined && this.repository.findCommit(upstream) !== undefined;
  });

  readonly isOnDefaultBranch: () => boolean = once(() => isDefaultBranch(this.repository, this.branch ?? ''));

  isOnRemoteBranch(pin: Pin): boolean {
    const { repository } = this;
    return this.has('remote branches', pin, () =>
      segmentsInAny(
        repository,
        records(repository.run(['for-each-ref', '--format=%(objectname)', 'refs/remotes/']), '\n'),
      ),
    );
  }

  hasObject(content: Uint8Array): boolean {
    const { head, repository } = this;
    return head !== undefined && describeObjects(repository, [blobId(content, head)])[0] !== undefined;
  }

  readonly otherBranches: () => { branch: string; tip: string }[] = once(() =>
    localBranches(this.repository).filter(({ branch }) => branch !== this.repository.state().branch),
  );

  pushedAmong(pins: readonly Pin[], missing: ReadonlySet<Pin>): Pin[] {
    if (pins.length === 0) return [];
    // Every check between a commit and its push asks about the same pins.
    const ask = (): string => String(pins.some((pin) => this.isPushed(pin, false)));
    const isAnyPushed = this.repository.untilRefsMove(`pushed ${sha256(pins.join())}`, ask) === 'true';
    return pins.filter((pin) => (isAnyPushed || missing.has(pin)) && this.isPushed(pin, missing.has(pin)));
  }

  /** With `ever`, the upstream's reflog is asked too: a forced push may have come before any verification. */
  private isPushed(pin: Pin, ever: boolean): boolean {
    const upstream = this.upstream();
    if (!upstream) return false;
    return (
      this.has('upstream now', pin, () => segmentsAt(this.repository, upstream)) || (ever && this.wasOn(upstream, pin))
    );
  }

  private readonly upstream: () => string | undefined = once(() =>
    this.repository.upstreamOf(this.repository.state().branch ?? ''),
  );

  otherTipWith(pin: Pin): { branch: string; tip: string } | undefined {
    return this.otherBranches().find(({ tip }) => this.has(tip, pin, () => segmentsAt(this.repository, tip)));
  }

  /** A stash's second parent holds what was staged, and its third what was untracked. */
  isStashed(pin: Pin): boolean {
    return this.has('stash', pin, () => {
      const stashes = stashCommits(this.repository);
      return segmentsInAny(
        this.repository,
        stashes.flatMap((commit) => [commit, `${commit}^2`, `${commit}^3`]),
      );
    });
  }

  wasOn(ref: string, pin: Pin): boolean {
    return this.has(ref, pin, () =>
      segmentsInAny(
        this.repository,
        reflog(this.repository, ref).map(({ commit }) => commit),
      ),
    );
  }

  isCreatedAnew(branch: string, pinnedTip: string): boolean {
    if (pinnedTip === '' || isDefaultBranch(this.repository, branch)) return false;
    const entries = reflog(this.repository, branch);
    return CREATION.test(entries.at(-1)?.message ?? '') && !entries.some(({ commit }) => commit === pinnedTip);
  }

  private has(question: string, pin: Pin, ask: () => Set<string>): boolean {
    const names = this.answers.get(question) ?? ask();
    this.answers.set(question, names);
    return names.has(pinned(pin).name);
  }
}
