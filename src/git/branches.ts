/** The branches of a clone and of its remote, as anchors name them: without `refs/heads/`. */

import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { NAME_DIGITS } from '../base/layout.ts';
import type { BranchFacts, BranchPast, Tips } from '../verify/anchors/evidence.ts';
import { segmentsAt } from './history.ts';
import { fetchLimited, networkGit } from './network.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

const HEADS = 'refs/heads/';

function shortId(text: string): string {
  return sha256(text).slice(0, NAME_DIGITS);
}

/** Each entry is `<ref>@{<time>} <commit> <email> <message>`, newest first. */
function pastOf(name: string, entries: readonly string[]): BranchPast {
  const messages = entries.map((entry) => entry.split(' ').slice(3).join(' '));
  const formerNames = messages.flatMap((it) => /^Branch: renamed refs\/heads\/(\S+) to /.exec(it)?.[1] ?? []);
  const [first = '', began = '', firstName = name] = [entries.at(-1), messages.at(-1), formerNames.at(-1)];
  return {
    birth: shortId(`${firstName} ${first.slice(first.indexOf('@{'))}`),
    formerNames,
    isFirst: began.startsWith('commit (initial)'),
    isBegunHere: began.startsWith('branch: Created from ') && !began.endsWith(`/${firstName}`),
  };
}

export class Branches implements BranchFacts {
  /** Undefined on a detached HEAD, and where a commit is looked at. */
  readonly current?: string;
  readonly remote?: string;
  private readonly repository: Repository;
  private readonly env: NodeJS.ProcessEnv;
  private readonly commit?: string;
  private readonly segments = new Map<string, Set<string>>();
  private readonly pasts = new Map<string, BranchPast>();

  constructor(repository: Repository, env: NodeJS.ProcessEnv, commit?: string) {
    this.repository = repository;
    this.env = env;
    this.commit = commit ?? repository.state().head;
    this.current = commit === undefined ? repository.state().branch?.slice(HEADS.length) : undefined;
    const configured = repository.config(`branch.${this.current}.remote`);
    this.remote = configured && repository.config(`remote.${configured}.url`) ? configured : repository.mainRemote();
  }

  readonly local: () => Map<string, string> = once(() => this.refsUnder(HEADS));

  /** The remote's branches, as they were last fetched. */
  readonly tracked: () => Map<string, string> = once(() =>
    this.remote === undefined ? new Map() : this.refsUnder(`refs/remotes/${this.remote}/`),
  );

  /** The name by which others know the current branch. */
  readonly publicName: () => string | undefined = once(() => {
    const { current, repository } = this;
    if (current === undefined || this.tracked().has(current)) return current;
    const follows = repository.config(`branch.${current}.remote`) === this.remote;
    const upstream = follows ? repository.config(`branch.${current}.merge`)?.slice(HEADS.length) : undefined;
    return upstream !== undefined && this.tracked().has(upstream) ? upstream : current;
  });

  /** The branches that this checkout stands for. Without a current one, those whose tip it is. */
  readonly names: () => string[] = once(() => {
    const name = this.publicName();
    if (name !== undefined) return [name];
    return [...this.local(), ...this.tracked()].flatMap(([branch, tip]) => (tip === this.commit ? [branch] : []));
  });

  /** Where nothing names it, it is the branch on which the repository was begun. */
  readonly defaultName: () => string | undefined = once(() => {
    if (this.remote === undefined && this.local().size <= 1) return this.current;
    const lead = `refs/remotes/${this.remote}/`;
    const [remoteHead] = records(this.repository.ask(['symbolic-ref', '--quiet', `${lead}HEAD`]), '\n');
    const usual = [remoteHead?.slice(lead.length), this.repository.config('init.defaultbranch'), 'main', 'master'];
    const named = usual.find((name) => name !== undefined && this.exists(name));
    return named ?? (this.past(this.current)?.isFirst ? this.current : undefined);
  });

  /** Names a remote by the end of its path, such as `team/project`: a fork changes that, and another way to it does not. */
  remoteId(remote = this.remote): string | undefined {
    const address = this.repository.addressOf(remote)?.toLowerCase();
    return address === undefined
      ? undefined
      : shortId(
          address
            .split(/[/:\\]/)
            .slice(-2)
            .join('/'),
        );
  }

  remoteIds(): (string | undefined)[] {
    return this.repository.remotes().map((remote) => this.remoteId(remote));
  }

  past(name: string | undefined): BranchPast | undefined {
    if (name === undefined) return undefined;
    const args = ['log', '--walk-reflogs', '--no-show-signature', '--date=unix', '--format=%gd %H %ge %gs'];
    const past =
      this.pasts.get(name) ?? pastOf(name, records(this.repository.ask([...args, HEADS + name, '--']), '\n'));
    this.pasts.set(name, past);
    return past;
  }

  /** The birth of a local branch that was begun in this clone, as opposed to taken from the remote. */
  ownBirth(name: string): string | undefined {
    const past = this.past(name);
    return past?.isBegunHere ? past.birth : undefined;
  }

  private exists(name: string): boolean {
    return name === this.current || this.local().has(name) || this.tracked().has(name);
  }

  /** Whether a commit holds these segments. */
  holds(commit: string | undefined, names: readonly string[]): boolean {
    return commit !== undefined && names.every((name) => this.segmentsOf(commit).has(name));
  }

  /** Stands for all the segments that a commit holds. */
  trailId(commit: string | undefined): string {
    return shortId([...(commit === undefined ? [] : this.segmentsOf(commit))].sort().join(' '));
  }

  /**
   * Asks the remote where these branches and its default one stand now, and fetches their objects.
   * No ref changes. A repository without a remote answers for itself.
   */
  async askRemote(wanted: readonly string[]): Promise<Tips> {
    const { remote, repository } = this;
    if (remote === undefined) return { tips: this.local(), defaultName: this.defaultName() };
    const run = { cwd: repository.top, env: this.env };
    const listing = await networkGit(['ls-remote', '--symref', '--', remote, 'HEAD', `${HEADS}*`], run);
    const defaultName = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing)?.[1];
    const tips = new Map<string, string>();
    for (const [, tip = '', name = ''] of listing.matchAll(/^([0-9a-f]{40,64})\trefs\/heads\/(\S+)$/gm)) {
      if (name === defaultName || wanted.includes(name)) tips.set(name, tip);
    }
    const moved = [...tips].filter(([name, tip]) => this.tracked().get(name) !== tip).map(([name]) => HEADS + name);
    if (moved.length > 0) await fetchLimited(repository.state().commonDir, ['--', remote, ...moved], run);
    return { tips, defaultName };
  }

  private segmentsOf(commit: string): Set<string> {
    const held = this.segments.get(commit) ?? segmentsAt(this.repository, commit);
    this.segments.set(commit, held);
    return held;
  }

  private refsUnder(lead: string): Map<string, string> {
    const lines = records(this.repository.run(['for-each-ref', '--format=%(objectname) %(refname)', lead]), '\n');
    const refs = lines.map((line): [string, string] => {
      const [tip = '', ref = ''] = line.split(' ');
      return [ref.slice(lead.length), tip];
    });
    return new Map(refs.filter(([name]) => name !== 'HEAD'));
  }
}
