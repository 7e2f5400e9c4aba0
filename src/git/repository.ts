/** The user's repository, through the `git` program: only git itself reads every kind of repository. */
import fs from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { parseOwnJson } from '../base/json.ts';
import { isSafePath } from '../base/tree.ts';
import { pathIn } from '../disk/path-in.ts';
import { KeyedCache } from '../home/cache/keyed-cache.ts';
import { headStamp } from './dot-git/head-stamp.ts';
import { refsStamp } from './dot-git/refs-stamp.ts';
import { type GitOptions, gitEnvironment, gitFailure, gitIn, type RunGit, records } from './run.ts';

const MOST_PATHSPECS = 50;
/** Every run reads the remembered answers, and those about an earlier HEAD never serve again. */
const SPARE_ANSWERS = 8 * 1024;
/** Short paths that Unicode can spell in one way only, so that git finds them by name. The Kelvin sign is a `K`. */
const ONE_FORM = /^[a-zA-JL-Z0-9 ./_-]{1,200}$/;

export interface RepositoryState {
  gitDir: string;
  /** Shared by all linked worktrees. */
  commonDir: string;
  shallow: boolean;
  /** Undefined before the first commit. */
  head?: string;
  /** Those of HEAD. */
  parents: string[];
  /** A full ref name; undefined on a detached HEAD. */
  branch?: string;
}

/** The top of the work tree that holds a folder, found without running git. */
export function workTreeTop(folder: string): string | undefined {
  for (let top = folder; ; top = dirname(top)) {
    if (isWorkTreeTop(top)) return top;
    if (top === dirname(top)) return undefined;
  }
}

export function isWorkTreeTop(folder: string): boolean {
  const stats = fs.statSync(pathIn(folder, '.git'), { throwIfNoEntry: false });
  return !!stats && (stats.isFile() || fs.existsSync(pathIn(folder, '.git', 'HEAD')));
}

export function isBareRepository(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => fs.existsSync(join(folder, name)));
}

export class Repository {
  /** Where git runs: the top of the work tree, or the bare repository. */
  readonly top: string;
  /** The trail's folder within the repository: '' or, for instance, 'agent/'. */
  readonly prefix: string;
  private readonly env: NodeJS.ProcessEnv;
  private readonly home?: string;

  /** With a `home`, some of git's answers are remembered there from one run to the next. */
  constructor(top: string, folder: string, env: NodeJS.ProcessEnv, home?: string) {
    const inner = relative(top, folder).split(sep).join('/');
    this.top = top;
    this.prefix = inner === '' ? '' : `${inner}/`;
    this.env = gitEnvironment(env);
    this.home = home;
  }

  /** The repository whose git folder is `.git` in this folder. Git does not search the folders above for another. */
  nested(top: string): Repository {
    return new Repository(top, top, { ...this.env, GIT_DIR: join(top, '.git'), GIT_WORK_TREE: top });
  }

  /** Paths in `args` are taken literally, never as patterns. */
  run(args: readonly string[], options: GitOptions = {}): Buffer {
    const result = this.runGit(['--literal-pathspecs', ...args], options);
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout;
  }

  /** For questions where failing is an answer. */
  ask(args: readonly string[], options: GitOptions = {}): Buffer | undefined {
    const result = this.runGit(['--literal-pathspecs', ...args], options);
    return result.status === 0 ? result.stdout : undefined;
  }

  /** For an answer that follows from HEAD and the clone's config alone. Starting git takes longer than most of a check. */
  untilHeadMoves(question: string, ask: () => string): string {
    const remembered = this.remembered();
    if (!remembered) return ask();
    const key = `${remembered.stamp} ${JSON.stringify(question)}`;
    const known = parseOwnJson(remembered.answers.get(key) ?? '');
    if (typeof known === 'string') return known;
    const answer = ask();
    remembered.answers.set(key, JSON.stringify(answer));
    remembered.answers.save();
    return answer;
  }

  /** For an answer that also follows from the other refs. */
  untilRefsMove(question: string, ask: () => string): string {
    const stamp = this.remembered() && refsStamp(this.state().commonDir);
    return stamp ? this.untilHeadMoves(`${stamp} ${question}`, ask) : ask();
  }

  private readonly remembered: () => { stamp: string; answers: KeyedCache } | undefined = once(() => {
    const stamp = this.home && headStamp(this.top, this.env);
    const name = sha256(`${this.top}/${this.prefix}`).slice(0, 32);
    return stamp ? { stamp, answers: new KeyedCache(`${this.home}/cache/heads/${name}`, SPARE_ANSWERS) } : undefined;
  });

  readonly state: () => RepositoryState = once(() => {
    const about = ['--path-format=absolute', '--git-dir', '--git-common-dir', '--is-shallow-repository'];
    const args = ['rev-parse', ...about, '--revs-only', 'HEAD', 'HEAD^@', '--symbolic-full-name', 'HEAD'];
    const output = this.untilHeadMoves('state', () => this.run(args).toString());
    const [gitDir = '', commonDir = '', shallow, ...rest] = output.split('\n');
    const [head, ...parents] = rest.filter((line) => /^[0-9a-f]{40,64}$/.test(line));
    const branch = head
      ? rest.find((line) => line.startsWith('refs/'))
      : records(this.ask(['symbolic-ref', 'HEAD']), '\n')[0];
    return { gitDir, commonDir, shallow: shallow === 'true', head, parents, branch };
  });

  private readonly settings: () => Map<string, string> = once(() => {
    const entries = records(this.run(['config', '--list', '-z']), '\0').map((entry): [string, string] => {
      const [name = '', ...value] = entry.split('\n');
      return [name, value.length > 0 ? value.join('\n') : 'true'];
    });
    return new Map(entries);
  });

  /** Section and key are in lower case, as in `core.hookspath`. */
  config(name: string): string | undefined {
    return this.settings().get(name);
  }

  /** Whether any clean filter, such as that of Git LFS, is set up on this machine. */
  hasFilters(): boolean {
    return [...this.settings().keys()].some((name) => name.startsWith('filter.'));
  }

  remotes(): string[] {
    return [...this.settings().keys()].flatMap((name) => /^remote\.(.+)\.url$/.exec(name)?.[1] ?? []);
  }

  /** `origin`, or else the first remote. */
  mainRemote(): string | undefined {
    const remotes = this.remotes();
    return remotes.includes('origin') ? 'origin' : remotes[0];
  }

  /** A remote's address, the same over SSH and HTTPS. */
  addressOf(remote: string | undefined): string | undefined {
    const address = this.config(`remote.${remote}.url`)
      ?.replace(/^[a-z+]+:\/\/([^/]*@)?/i, '')
      .replace(/^[^/@]+@([^/:]+):/, '$1/')
      .replace(/(\/?\.git)?\/*$/, '');
    return address?.startsWith('.') ? join(this.top, address) : address;
  }

  /** Names the main remote's address and the trail's folder in it. It is a digest, since an address can hold a password. */
  remoteKey(): string | undefined {
    const address = this.addressOf(this.mainRemote());
    return address === undefined ? undefined : sha256(`${address}\n${this.prefix}`).slice(0, 32);
  }

  /** The remote-tracking ref that a local branch is pushed to, as git can resolve it. */
  upstreamOf(branch: string): string | undefined {
    const name = branch.slice('refs/heads/'.length);
    const remote = this.config(`branch.${name}.remote`);
    if (remote && remote !== '.') return `${name}@{upstream}`;
    const main = this.mainRemote();
    return main && `refs/remotes/${main}/${name}`;
  }

  /** The commit that a name leads to, through tags. Undefined if it is not here, or leads to none. */
  findCommit(name: string): string | undefined {
    return records(this.ask(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]), '\n')[0];
  }

  /** The commit that a user named. */
  commit(revision: string): string {
    const commit = this.findCommit(revision);
    if (commit) return commit;
    throw new MnemaError(
      'usage',
      `git knows no commit ${revision}`,
      'Name a commit, a branch or a tag; fetch it first if it is remote',
    );
  }

  isAncestor(commit: string, of: string): boolean {
    return commit === of || this.ask(['merge-base', '--is-ancestor', commit, of]) !== undefined;
  }

  /** Which of these paths, relative to the trail's folder, git ignores. A path in the index is never ignored. */
  ignored(paths: readonly string[], options: { inIndexToo?: boolean } = {}): Set<string> {
    if (paths.length === 0) return new Set();
    const lead = `./${this.prefix}`;
    const args = ['check-ignore', '-z', '--stdin', '--no-index'];
    const result = this.runGit(args, { input: paths.map((path) => `${lead}${path}\0`).join('') });
    if (result.status !== 0 && result.status !== 1) throw gitFailure(args, result);
    const matched = records(result.stdout, '\0').map((path) => path.slice(lead.length));
    const indexed = options.inIndexToo ? new Set() : this.indexed(matched);
    return new Set(matched.filter((path) => !indexed.has(path)));
  }

  /** Which of these paths are in git's index. */
  indexed(paths: readonly string[]): Set<string> {
    if (paths.length === 0) return new Set();
    const byName = paths.length <= MOST_PATHSPECS && paths.every((path) => isSafePath(path) && ONE_FORM.test(path));
    const pathspecs = (byName ? paths : ['']).map((path) => `./${this.prefix}${path}`);
    const held = new Set<string>();
    for (const entry of records(this.run(['ls-files', '-z', '--stage', '--', ...pathspecs]), '\0')) {
      if (!entry.startsWith('160000'))
        held.add(entry.slice(entry.indexOf('\t') + 1 + this.prefix.length).normalize('NFC'));
    }
    return new Set(paths.filter((path) => held.has(path.normalize('NFC'))));
  }

  private readonly git: () => RunGit = once(() => gitIn(this.top, this.env));

  private readonly runGit: RunGit = (args, options) => this.git()(args, options);
}
