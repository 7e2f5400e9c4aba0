/** What the person's own commits did. An author's address is anyone's to claim, so the reflog must show the commit made here too. */
import type { GitFile } from './file-list.ts';
import { reflog } from './history.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

const MOST_ENTRIES = 1000;

/** Reflog messages of commands that make a commit, as opposed to moving HEAD to one that exists. */
const MAKES_COMMIT =
  /^(commit|revert|cherry-pick|(rebase|pull)[^:]*\((pick|continue|reword|squash|fixup|merge)\)|(merge|pull)[^:]*: Merge made by)/;

/** What one commit did to one path. A file is undefined where it is absent. */
export interface OwnChange {
  commit: string;
  /** From the trail's folder. */
  path: string;
  /** One for each parent. */
  before: (GitFile | undefined)[];
  after: GitFile | undefined;
}

/** A merge counts only for the paths at which it differs from every parent. */
export function ownChanges(repository: Repository): OwnChange[] {
  const author = /<(.*)>/.exec(repository.ask(['var', 'GIT_AUTHOR_IDENT'])?.toString() ?? '')?.[1];
  const commits = reflog(repository, 'HEAD', MOST_ENTRIES).filter(({ message }) => MAKES_COMMIT.test(message));
  if (author === undefined || commits.length === 0) return [];
  const options = ['--stdin', '--root', '-c', '-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--format=%H<%ae>'];
  const input = commits.map(({ commit }) => `${commit}\n`).join('');
  const output = repository.run(['diff-tree', ...options, '--', `./${repository.prefix}`], { input });
  const fields = records(output, '\0').values();
  const changes: OwnChange[] = [];
  let [commit, isOwn] = ['', false];
  for (const field of fields) {
    const [, colons, rest = ''] = /^\n?(:+)(.*)/.exec(field) ?? [];
    if (!colons) {
      commit = field.slice(0, field.indexOf('<')).trim();
      isOwn = field.trim().toLowerCase() === `${commit}<${author.toLowerCase()}>`;
      continue;
    }
    // A record has one colon for each parent, then the modes of all sides, then their ids.
    const [words, sides] = [rest.split(' '), colons.length + 1];
    const files = words
      .slice(0, sides)
      .map((mode, side) => (mode === '000000' ? undefined : { mode, oid: words[sides + side] ?? '' }));
    const path = String(fields.next().value).slice(repository.prefix.length);
    if (isOwn) changes.push({ commit, path, before: files.slice(0, -1), after: files.at(-1) });
  }
  return changes;
}
