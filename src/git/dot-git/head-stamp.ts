/** Tells, without running git, that HEAD is where it was. */
import { sha256 } from '#crypto';
import { ifWritable, readText } from '../../disk/atomic-file.ts';
import { stampOf, statOf } from '../../disk/change-stamp.ts';
import { commonFolderOf, gitFolderOf } from './folders.ts';

/** A branch or a commit, in a file of git's "files" format. With a reftable, HEAD always names `refs/heads/.invalid`. */
const PLAIN_HEAD = /^(?:ref: (refs\/heads\/[^.\s]\S*)|[0-9a-f]{40,64})\n$/;
/** Variables that make git read another repository, or other refs. */
const REDIRECTING = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_SHALLOW_FILE', 'GIT_REFERENCE_BACKEND'];
const LONGEST_REF_FILE = 4096;

/**
 * It differs after a commit, a switch, a reset, a change of depth and a change to the clone's config. Undefined where
 * such a change could go unnoticed: in an unusual repository, and for a moment after one of these files was written.
 */
export function headStamp(top: string, env: NodeJS.ProcessEnv): string | undefined {
  const gitDir = REDIRECTING.some((name) => name in env) ? undefined : gitFolderOf(top);
  if (gitDir === undefined) return undefined;
  const common = commonFolderOf(gitDir);
  // HEAD is stamped before it is read, so a switch in between leaves a stamp that never recurs.
  const ofHead = stampOf(gitDir, 'HEAD');
  const [isPlain, branch] = PLAIN_HEAD.exec(refText(`${gitDir}/HEAD`)) ?? [];
  const stamps = ['config', 'packed-refs', 'shallow', ...(branch ? [branch] : [])].map((name) =>
    statOf(`${common}/${name}`) ? stampOf(common, name) : 'absent',
  );
  const isAlias = branch !== undefined && refText(`${common}/${branch}`).startsWith('ref:');
  if (!ofHead || !isPlain || isAlias || stamps.includes(undefined)) return undefined;
  return sha256(JSON.stringify([gitDir, common, ofHead, stamps])).slice(0, 32);
}

function refText(path: string): string {
  const stats = statOf(path);
  return (stats?.isFile() && stats.size < LONGEST_REF_FILE && ifWritable(() => readText(path))) || '';
}
