/** What agents load from a folder, why each file is tracked, and what is not covered. */
import { compareText } from '../base/collections.ts';
import { isSettings } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import type { Checked, CheckedTrail } from '../check/check.ts';
import { foldAliases } from '../memory/aliases.ts';
import { type FoundFiles, findFiles } from '../memory/find-files.ts';
import { canBeRun } from '../memory/loaded/litter.ts';
import { toolsLoading } from '../memory/loaded/loaders.ts';
import type { Unfollowed } from '../memory/loaded/references.ts';
import type { ToolName } from '../memory/loaded/tools.ts';
import { matcherOf } from '../memory/patterns.ts';
import { EVERY_MARKDOWN_FILE, type FileClass, type Policy, parseRules, toolPolicy } from '../memory/policy.ts';
import { listTracked } from '../memory/scan.ts';
import type { FileState } from '../memory/state.ts';
import { requireSound } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface CoveredFile extends Pick<FileState, 'path' | 'aliases' | 'class' | 'reason'> {
  /** `absent` is a file that is referred to and does not exist: it is drift if it appears. */
  state: FileState['state'] | 'absent';
  /** The tools that load it. None, if only the policy names it. */
  tools: ToolName[];
  /** The policy's pattern that tracks it. */
  pattern?: string;
  referredBy?: string[];
  /** It is signed for this working folder only. */
  local?: true;
  /** The keys that its host rewrites, and that are left out of its version. */
  keysLeftOut?: readonly string[];
}

export interface NotCovered {
  /** A path, or a package's name. */
  target: string;
  why: Unfollowed['why'] | 'excluded' | 'litter' | 'folder' | 'submodule';
  referredBy?: string[];
}

export interface Coverage {
  files: CoveredFile[];
  notCovered: NotCovered[];
}

/** `checked` is a whole verification of the working folder. It refuses on a broken trail. */
export function coverageOf(workspace: Workspace, checked: Checked): Coverage {
  const { settings } = requireSound(checked);
  // Signatures list only what is tracked, so every file is read again for what it refers to.
  const found = findFiles(workspace.tree, settings.policy);
  const patternOf = patternFinder(settings);
  const place = settings.policy.inHome ? 'home' : 'project';
  const referrers = (paths: readonly string[]): string[] | undefined => {
    const all = paths.flatMap((path) => [...(found.referred.get(path.toLowerCase())?.by ?? [])]);
    return all.length > 0 ? [...new Set(all)].sort(compareText) : undefined;
  };

  const rows = oneRowEach(checked.files.filter(({ path }) => !isSettings(path)));
  const present = rows.map(
    (file): CoveredFile => ({
      path: file.path,
      aliases: file.aliases,
      class: file.class,
      state: file.state,
      reason: file.reason,
      tools: toolsLoading(file, place),
      pattern: file.reason === 'uncovered' ? undefined : patternOf(file.path, file.class),
      referredBy: referrers([file.path, ...(file.aliases ?? [])]),
      local: file.local || undefined,
      keysLeftOut: file.found?.rewritten,
    }),
  );
  const unlisted = unlistedReferences(found, checked.files);
  const whyNot = (path: string): NotCovered['why'] | undefined => {
    const entries = found.tree.list(path);
    if (!isUnreadable(entries) && entries.length > 0) return 'folder';
    return !found.policy.classOf(path) ? 'excluded' : found.policy.litterOn?.(path) ? 'package' : undefined;
  };
  const absent = unlisted
    .filter((path) => !whyNot(path))
    .map((path): CoveredFile => {
      const loadedThrough = [...(found.referred.get(path.toLowerCase())?.through ?? [])];
      const tools = toolsLoading({ path, loadedThrough }, place);
      return {
        path,
        class: found.policy.classOf(path) ?? 'critical',
        state: 'absent',
        tools,
        referredBy: referrers([path]),
      };
    });
  const untracked = unlisted.flatMap((target): NotCovered[] => {
    const why = whyNot(target);
    return why ? [{ target, why, referredBy: referrers([target]) }] : [];
  });
  return {
    files: [...present, ...absent].sort((a, b) => compareText(a.path, b.path)),
    notCovered: merged([
      ...untracked,
      ...unfollowed(found),
      ...leftOut(found, settings.policy),
      ...unseenSubmodules(found, checked.files),
    ]),
  };
}

/** A link to a tracked file is another name for it too, as long as the two are in one state. */
function oneRowEach(files: readonly FileState[]): FileState[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const named = files.map((file) => {
    const target = file.found?.link === undefined ? undefined : byPath.get(file.found.source ?? '');
    return target ? { ...file, realPath: target.realPath ?? target.path, version: target.version } : file;
  });
  return foldAliases(named, () => true);
}

/** The paths that are referred to and have no state. A word after `@` is listed only if it looks like a file. */
function unlistedReferences({ references }: FoundFiles, files: readonly FileState[]): string[] {
  const listed = new Set(
    files.flatMap(({ path, aliases = [] }) => [path, ...aliases]).map((path) => path.toLowerCase()),
  );
  const paths = [...references.values()].flatMap(({ imports = [], runs = [] }) => [
    ...imports.filter((path) => /\.[a-z]\w{0,5}$/i.test(path)),
    ...runs,
  ]);
  return [...new Set(paths)].filter((path) => !listed.has(path.toLowerCase()));
}

function unfollowed({ references }: FoundFiles): NotCovered[] {
  return [...references].flatMap(([path, list]) =>
    'unfollowed' in list
      ? list.unfollowed.map((it) => ({ ...it, referredBy: it.target === path ? undefined : [path] }))
      : [],
  );
}

/** What a tool loads and the policy leaves out on purpose, and the generated files in tracked folders that could be run. */
function leftOut({ tree, passed, files }: FoundFiles, policy: Policy): NotCovered[] {
  const litter = passed.litter.filter((path) => policy.classOf(path) && canBeRun(policy.litterOn?.(path) ?? ''));
  const known = new Set(files.map(({ path }) => path));
  const loaded = policy.inHome ? [] : listTracked(tree, toolPolicy());
  return [
    ...litter.map((target): NotCovered => ({ target, why: 'litter' })),
    ...loaded.flatMap(({ path, problem }): NotCovered[] =>
      known.has(path) || problem ? [] : [{ target: path, why: 'excluded' }],
    ),
  ];
}

/** The submodules that are neither signed nor checked out, so that nothing is known of what they hold. */
function unseenSubmodules({ tree: { git } }: FoundFiles, files: readonly FileState[]): NotCovered[] {
  return [...(git?.submodules().keys() ?? [])]
    .filter((folder) => !files.some(({ submodule }) => submodule === folder) && !git?.checkedOut?.(folder))
    .map((target) => ({ target, why: 'submodule' }));
}

function merged(entries: readonly NotCovered[]): NotCovered[] {
  const byTarget = new Map<string, NotCovered>();
  for (const entry of entries) {
    const earlier = byTarget.get(entry.target);
    const referredBy = [...new Set([...(earlier?.referredBy ?? []), ...(entry.referredBy ?? [])])];
    byTarget.set(entry.target, { ...(earlier ?? entry), referredBy: referredBy.length > 0 ? referredBy : undefined });
  }
  return [...byTarget.values()].sort((a, b) => compareText(a.target, b.target));
}

function patternFinder({
  texts,
}: CheckedTrail['settings']): (path: string, fileClass: FileClass) => string | undefined {
  const matchers = texts.policy.flatMap((text) => {
    const { critical, normal } = parseRules(text);
    const rules = { critical: critical.length + normal.length > 0 ? critical : [EVERY_MARKDOWN_FILE], normal };
    return Object.entries(rules).flatMap(([name, globs]) =>
      globs.map((glob) => ({ name, glob, matches: matcherOf([glob]) })),
    );
  });
  return (path, fileClass) => matchers.find(({ name, matches }) => name === fileClass && matches(path))?.glob;
}
