/** Why something that an agent loads or runs is not covered. */
import type { Unfollowed } from '../memory/loaded/references.ts';

export const NOT_COVERED: Record<Unfollowed['why'] | 'excluded' | 'litter' | 'folder' | 'submodule', string> = {
  excluded: 'left out by the policy',
  litter: 'generated and not in git, and a skill or hook could run it',
  folder: 'a folder that is run as a program',
  submodule: 'a submodule that is not checked out, so its files were not looked at',
  outside: 'outside this folder',
  package: 'a package that is fetched or installed',
  manifest: 'a package manifest or lock file',
  'build-output': 'build output',
  variable: 'a path that is only known when it runs',
  unreadable: 'could not be parsed in full, so it may refer to more',
};
