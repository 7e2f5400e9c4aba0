/** Finds every file of a tree that needs a state: by the policy, by a reference, or because a tool loads it. */
import { addTo } from '../base/collections.ts';
import { TRAIL } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { IMPORT_HOPS, includePolicy, withReferences } from './loaded/follow.ts';
import { type ReadReferences, type References, readReferences } from './loaded/references.ts';
import { hasCommands, hasImports } from './loaded/referrers.ts';
import { type Policy, toolPolicy } from './policy.ts';
import { type FoundFile, listTracked, type Passed, readTracked } from './scan.ts';
import { narrowed } from './selection.ts';

export interface FindOptions {
  /** Look only at and under these. */
  paths?: readonly string[];
  /** The references that a member signed for this very version. Without them, the file is parsed. */
  signed?(file: FoundFile): References | undefined;
  /** As for `readTracked`. */
  keep?(file: FoundFile, bytes: Uint8Array): void;
}

export interface Referred {
  /** The files that name it. */
  by: Set<string>;
  /** The files that hosts load by name, and from which references lead to it. */
  through: Set<string>;
}

/** A file whose references are still to be followed. A root is one that hosts load by its name. */
interface PendingReferrer {
  file: FoundFile;
  imports: boolean;
  isRoot: boolean;
}

export interface FoundFiles {
  /** The tree that lists them all. */
  tree: Tree;
  /** With the references. It does not class a file that is there only because a tool loads it. */
  policy: Policy;
  files: FoundFile[];
  /** What each file refers to. */
  references: Map<string, References | ReadReferences>;
  /** By path in lower case, since some file systems ignore case. It has paths that do not exist, too. */
  referred: Map<string, Referred>;
  passed: Passed;
}

/** The policy that also takes in what a tool loads, unless a person excluded that. */
export function withGapsFilled(policy: Policy): Policy {
  if (!policy.hasGaps?.()) return policy;
  const tools = toolPolicy();
  return {
    ...policy,
    classOf(path) {
      const fileClass = policy.classOf(path);
      if (fileClass) return fileClass;
      const loaded = tools.classOf(path);
      return loaded && !policy.excludes?.(path) ? loaded : undefined;
    },
    skips: (folder) => policy.skips(folder) && (folder.startsWith(`${TRAIL}/`) || policy.excludes?.(folder) === true),
  };
}

export function findFiles(tree: Tree, policy: Policy, options: FindOptions = {}): FoundFiles {
  const passed: Passed = { litter: [], linksToFolders: [], linksToNothing: [] };
  const tracked = listTracked(tree, narrowed(withGapsFilled(policy), options.paths), passed);
  const files = readTracked(tree, tracked, options.keep);
  const found: FoundFiles = { tree, policy, files, references: new Map(), referred: new Map(), passed };

  let referrers: PendingReferrer[] = files.flatMap((file) => {
    const isRoot = (hasImports(file.path) || hasCommands(file.path)) && policy.classOf(file.path);
    return isRoot ? { file, imports: hasImports(file.path), isRoot: true } : [];
  });
  const expanded = new Set(referrers.flatMap(({ file, imports }) => (imports ? file : [])));
  for (let hop = 0; hop < IMPORT_HOPS && referrers.length > 0; hop++) {
    readAllReferences(found, referrers, options);
    const listOf = ({ file }: PendingReferrer): References => found.references.get(file.path) ?? {};
    const all = (kind: keyof References): string[] => [...new Set(referrers.flatMap((it) => listOf(it)[kind] ?? []))];
    const added = new Set(
      takeIn(found, { imports: all('imports'), runs: all('runs'), includes: all('includes') }, options),
    );
    for (const referrer of referrers) noteReferred(found, referrer, listOf(referrer));

    // An imported file can import in turn, and the settings that a plugin brings can run scripts.
    const imported = new Set(all('imports').map((path) => path.toLowerCase()));
    referrers = (imported.size + added.size > 0 ? found.files : []).flatMap((file) => {
      const imports = !expanded.has(file) && imported.has(file.path.toLowerCase());
      if (imports) expanded.add(file);
      return imports || (added.has(file) && hasCommands(file.path)) ? { file, imports, isRoot: false } : [];
    });
  }
  spreadRoots(found);
  return found;
}

function readAllReferences(
  { tree, policy, references }: FoundFiles,
  referrers: readonly PendingReferrer[],
  { signed }: FindOptions,
): void {
  const unsigned = new Map<string, PendingReferrer>();
  for (const referrer of referrers) {
    const { file, imports } = referrer;
    const list = signed?.(file);
    const isWhole = list && (!imports || list.imports) && (!hasCommands(file.path) || list.runs);
    if (isWhole)
      references.set(file.path, {
        imports: imports ? list.imports : undefined,
        runs: list.runs,
        includes: list.includes,
      });
    else if (file.version !== undefined) unsigned.set(file.path, referrer);
  }
  const around = { pathOf: tree.pathOf?.bind(tree), inHome: policy.inHome };
  const files = Array.from(unsigned.values(), ({ file }) => file);
  readTracked(tree, files, ({ path, source, version }, bytes) => {
    const referrer = unsigned.get(path);
    // A list goes into a signature, so it must come from the version that is signed.
    if (referrer && referrer.file.version === version)
      references.set(path, readReferences({ path, source, imports: referrer.imports }, bytes, around));
  });
}

/** Widens the policy by these references, and adds and returns the files that this brings in. */
function takeIn(found: FoundFiles, references: Required<References>, { paths, keep }: FindOptions): FoundFile[] {
  const before = found.policy;
  const isNew = (path: string): boolean => !before.classOf(path) || before.litterOn?.(path) !== undefined;
  const named = [...references.imports, ...references.runs].filter(isNew);
  const includes = references.includes.filter((pattern) => !before.includes?.has(pattern));
  if (named.length + includes.length === 0) return [];
  found.policy = withReferences(before, references);
  const wanted = narrowed(narrowed(found.policy, paths), includes.length > 0 ? undefined : named);
  found.tree = found.tree.including?.((path) => wanted.classOf(path) !== undefined) ?? found.tree;
  const known = new Set(found.files.map(({ path }) => path));
  const added = listTracked(found.tree, wanted, found.passed).filter(({ path }) => !known.has(path));
  const read = readTracked(found.tree, added, keep);
  found.files = found.files.concat(read);
  return read;
}

function noteReferred({ files, referred }: FoundFiles, { file, isRoot }: PendingReferrer, list: References): void {
  const patterns = (list.includes ?? []).flatMap((pattern) => includePolicy(pattern) ?? []);
  const isIncluded = (path: string): boolean =>
    !path.startsWith(`${TRAIL}/`) && patterns.some((it) => it.classOf(path));
  const included = patterns.length > 0 ? files.map(({ path }) => path).filter(isIncluded) : [];
  for (const path of [...(list.imports ?? []), ...(list.runs ?? []), ...included]) {
    const entry = referred.get(path.toLowerCase()) ?? { by: new Set(), through: new Set() };
    referred.set(path.toLowerCase(), entry);
    entry.by.add(file.path);
    if (isRoot) entry.through.add(file.path);
  }
}

/** Whatever loads a file also loads what that file imports. */
function spreadRoots({ referred }: FoundFiles): void {
  const named = new Map<string, Referred[]>();
  for (const entry of referred.values()) for (const by of entry.by) addTo(named, by.toLowerCase(), entry);
  for (let hop = 1; hop < IMPORT_HOPS; hop++) {
    for (const [path, { through }] of referred) {
      for (const next of named.get(path) ?? []) for (const root of through) next.through.add(root);
    }
  }
}
