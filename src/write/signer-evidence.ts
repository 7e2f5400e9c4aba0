/** What the isolated signer needs in order to show a segment to a person. It believes none of it unchecked. */
import { attestationPath, POLICY, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import type { SignData } from '../chain/sign-data.ts';
import { readHeads } from '../check/read-heads.ts';
import type { Policy } from '../memory/policy.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { parseVersion } from '../memory/version.ts';
import { listTrail } from '../verify/listing.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The keys, the segments that sign the policy or what `signs` replace, and the versions before and after. */
export async function gatherEvidence(
  workspace: Workspace,
  signs: readonly SignData[],
): Promise<Map<string, Uint8Array>> {
  const { tree } = workspace;
  const { store, trail } = await withFolderLock(workspace, () => readHeads(workspace));
  const evidence = new Map<string, Uint8Array>();
  const add = (name: string, bytes: Uint8Array | undefined): unknown => bytes && evidence.set(name, bytes);
  const addKept = ({ path, digest: version }: SignData): void => {
    const { digest } = parseVersion(version ?? '');
    if (digest) add(digest, store.content.read(path, digest));
  };

  for (const [path, file] of listTrail(tree).keyFiles) if (!isUnreadable(file)) add(path, file);
  const replaced = new Set(signs.flatMap(({ replaces, unattended }) => (unattended ? [] : replaces)));
  for (const { name, contents } of trail.attested) {
    const earlier = contents.signs?.filter(({ id }) => replaced.has(id)) ?? [];
    if (earlier.length === 0 && !contents.signs?.some(({ path }) => path === POLICY)) continue;
    for (const path of [segmentPath(name), attestationPath(name)]) add(path, readOne(tree, path, LIMITS.segmentBytes));
    earlier.forEach(addKept);
  }
  signs.forEach(addKept);
  readTracked(tree, listTracked(tree, onlyThese(signs.map(({ path }) => path))), ({ version = '' }, bytes) =>
    add(parseVersion(version).digest ?? '', new Uint8Array(bytes)),
  );
  return evidence;
}

function onlyThese(paths: readonly string[]): Policy {
  const wanted = new Set(paths);
  return {
    classOf: (path) => (wanted.has(path) ? 'critical' : undefined),
    names: () => false,
    skips: (folder) => !paths.some((path) => path.startsWith(`${folder}/`)),
  };
}
