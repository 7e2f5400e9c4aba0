/** How git has checked a working folder out, and what its index says that the disk does not show. */
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { parseOwnJson } from '../base/json.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { stampOf, statOf } from '../disk/change-stamp.ts';
import { pathIn } from '../disk/path-in.ts';
import { litterOn } from '../memory/loaded/litter.ts';
import { hasRewrittenName } from '../memory/loaded/rewritten.ts';
import { withFolders } from '../memory/selection.ts';
import { commonFolderOf, gitFolderOf } from './dot-git/folders.ts';
import { EXECUTABLE, type GitFiles, LINK, SUBMODULE } from './file-list.ts';
import type { Repository } from './repository.ts';

/** The unusual entries of the index. It is cached by the index's status, and a verdict rests on it as on `.git` itself. */
interface IndexSummary {
  key: string;
  links: string[];
  executables: string[];
  submodules: [path: string, commit: string][];
  /** Generated files and local settings. */
  held: string[];
  /** Marked as not checked out. */
  skipped: [path: string, mode: string, oid: string][];
}

const EDITION = 2;

/** Whether `IndexSummary.held` has the path if git does. */
export function isSummarised(path: string): boolean {
  return litterOn(path) !== undefined || hasRewrittenName(path);
}

/** Git holds a submodule in `vendor/`, so that name hides nothing in it. Its own generated folders are still litter. */
export function isHeldBySubmodule(submodule: string, path: string): boolean {
  return `${path}/`.startsWith(`${submodule}/`) && litterOn(path.slice(submodule.length + 1)) === undefined;
}

/** The folder of the user's own git settings. */
function userFolder({ HOME = '', XDG_CONFIG_HOME }: NodeJS.ProcessEnv): string {
  return join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git');
}

/** The clone's and the user's config, unparsed, without the files that they include. */
function configText(gitDir: string, env: NodeJS.ProcessEnv): string {
  const files = [
    pathIn(commonFolderOf(gitDir), 'config'),
    pathIn(gitDir, 'config.worktree'),
    env.GIT_CONFIG_GLOBAL ?? join(env.HOME ?? '', '.gitconfig'),
    pathIn(userFolder(env), 'config'),
  ];
  const fromEnvironment = Object.keys(env).flatMap((name) => (name.startsWith('GIT_CONFIG_') ? (env[name] ?? '') : []));
  return [...files.map((file) => statOf(file)?.isFile() && ifWritable(() => readText(file))), ...fromEnvironment].join(
    '\n',
  );
}

/**
 * The files, beside each folder's `.gitignore`, that decide what git ignores: the index, the clone's rules and the
 * user's. Undefined where only git can tell which they are.
 */
export function ignoreSources({ top }: Repository, givenEnv: NodeJS.ProcessEnv): string[] | undefined {
  const env = { HOME: givenEnv.USERPROFILE, ...givenEnv };
  const gitDir = gitFolderOf(top) ?? top;
  const config = configText(gitDir, env);
  const named = Array.from(config.matchAll(/excludesfile *= *(~\/)?([\w./:-]+)\s*$/gim), ([, inHome, path = '']) =>
    inHome ? join(env.HOME ?? '', path) : resolve(top, path),
  );
  if (named.length !== (config.match(/excludesfile|\[include/gi)?.length ?? 0)) return undefined;
  const exclude = pathIn(commonFolderOf(gitDir), 'info', 'exclude');
  return [pathIn(gitDir, 'index'), exclude, pathIn(userFolder(env), 'ignore'), ...named];
}

/** Each answer is found when it is first asked for. An ordinary checkout is told from an unusual one without running git. */
export class Checkout {
  readonly repository: Repository;
  private readonly cacheFolder: string;
  private readonly env: NodeJS.ProcessEnv;

  constructor(repository: Repository, cacheFolder: string, env: NodeJS.ProcessEnv) {
    this.repository = repository;
    this.cacheFolder = cacheFolder;
    this.env = env;
  }

  /** The files that a sparse checkout leaves out. */
  readonly leftOut: () => GitFiles = once(() => {
    const isSparse =
      fs.existsSync(pathIn(this.gitDir(), 'info', 'sparse-checkout')) && this.flag('core.sparsecheckout') === true;
    return new Map(isSparse ? this.summary().skipped.map(([path, mode, oid]) => [path, { mode, oid }]) : []);
  });

  /** The links that stand on disk as small files with their target's name, because of `core.symlinks`. */
  readonly linksAsFiles: () => ReadonlySet<string> = once(
    () => new Set(this.isOff('symlinks') ? this.summary().links : []),
  );

  /** The files that git has as executable. Undefined where the mode on disk is what counts. */
  readonly executables: () => ReadonlySet<string> | undefined = once(() =>
    this.isOff('filemode') ? new Set(this.summary().executables) : undefined,
  );

  readonly submodules: () => ReadonlyMap<string, string> = once(() => new Map(this.summary().submodules));

  /** The generated files and local settings that git holds, and the folders that they are in. */
  readonly held: () => ReadonlySet<string> = once(() => withFolders(this.summary().held));

  hasLinks(): boolean {
    return this.summary().links.length > 0;
  }

  /** Whether git writes CRLF into a file with these attributes, and has LF in its blob. */
  writesCrlf(attributes: readonly string[]): boolean {
    if (attributes.some((it) => it === '-text' || it.startsWith('eol='))) return false;
    const autocrlf = this.repository.config('core.autocrlf');
    if (autocrlf === 'input' || this.flag('core.autocrlf')) return autocrlf !== 'input';
    const eol = this.repository.config('core.eol') ?? 'native';
    return (
      attributes.some((it) => it.startsWith('text')) &&
      (eol === 'crlf' || (eol === 'native' && process.platform === 'win32'))
    );
  }

  private readonly gitDir: () => string = once(() => gitFolderOf(this.repository.top) ?? this.repository.top);

  private flag(name: string): boolean | undefined {
    const value = this.repository.config(name);
    return value === undefined ? undefined : !/^(?:false|no|off|0|)$/i.test(value);
  }

  /** Git is asked only if a config file mentions the setting as anything but true. Git for Windows has its own defaults. */
  private isOff(setting: 'symlinks' | 'filemode'): boolean {
    const mention = new RegExp(`${setting}(?!\\s*=\\s*true)`, 'i');
    return (process.platform === 'win32' || mention.test(this.configTexts())) && this.flag(`core.${setting}`) === false;
  }

  private readonly configTexts: () => string = once(() => configText(this.gitDir(), this.env));

  private readonly summary: () => IndexSummary = once(() => {
    const { top, prefix } = this.repository;
    const file = pathIn(this.cacheFolder, sha256(`${top}/${prefix}`).slice(0, 32));
    const stamp = stampOf(this.gitDir(), 'index');
    const key = `${EDITION} ${stamp}`;
    const cached = stamp && parseOwnJson(readText(file) ?? '');
    if (v.is(v.object({ key: v.literal(key) }), cached)) return cached as IndexSummary;
    const summary = summarise(this.repository, key);
    if (stamp) ifWritable(() => writeFile(file, JSON.stringify(summary), { durable: false }));
    return summary;
  });
}

function summarise(repository: Repository, key: string): IndexSummary {
  const summary: IndexSummary = { key, links: [], executables: [], submodules: [], held: [], skipped: [] };
  const text = repository.run(['ls-files', '-z', '-t', '--stage', '--', `./${repository.prefix}`]).toString();
  for (const [, tag, mode = '', oid = '', name = ''] of text.matchAll(/(\S) (\d+) (\w+) \d\t([^\0]*)\0/g)) {
    const path = name.slice(repository.prefix.length);
    if (mode === LINK) summary.links.push(path);
    else if (mode === EXECUTABLE) summary.executables.push(path);
    else if (mode === SUBMODULE) summary.submodules.push([path, oid]);
    if (tag === 'S') summary.skipped.push([path, mode, oid]);
    if (isSummarised(path)) summary.held.push(path);
  }
  return summary;
}
