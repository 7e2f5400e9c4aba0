/** Follows references from the tracked files to all that they make a host load or run. */
import { MnemaError } from '../../base/errors.ts';
import { TRAIL } from '../../base/layout.ts';
import { liveSignatures } from '../history.ts';
import type { Ledger } from '../ledger.ts';
import { costOf } from '../patterns.ts';
import { type Policy, parsePolicy } from '../policy.ts';
import { withFolders } from '../selection.ts';
import type { References } from './references.ts';
import { hasCommands, hasImports } from './referrers.ts';

/** Claude Code and Gemini CLI follow imports this far. */
export const IMPORT_HOPS = 5;

/** An unsigned file can include patterns, so each may cost only as much as `**` twice, with a few choices. */
const COSTLIEST_INCLUDE = 500;

/** Folders of installed packages. A file in one stays litter although a command names it, since an install replaces it. */
const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv)\//i;
const README = /(?:^|\/)readme(?:\.\w+)?$/i;

/** The policy that also tracks what is referred to. A file that it classes keeps its class, and one that a person excluded stays out. */
export function withReferences(policy: Policy, { imports = [], runs = [], includes = [] }: References): Policy {
  if (imports.length + runs.length + includes.length === 0) return policy;
  const lower = (paths: readonly string[]): string[] => paths.map((path) => path.toLowerCase());
  const [named, run] = [new Set(lower([...imports, ...runs])), new Set(lower(runs))];
  const onTheWay = withFolders([...named]);
  const patterns = includes.flatMap((pattern) => includePolicy(pattern) ?? []);
  const isOpen = (path: string): boolean => !policy.excludes?.(path) && !path.startsWith(`${TRAIL}/`);
  const isReferred = (path: string): boolean =>
    named.has(path.toLowerCase()) || patterns.some((it) => it.classOf(path));
  const leadsOn = (folder: string): boolean =>
    onTheWay.has(folder.toLowerCase()) || patterns.some((it) => !it.skips(folder));
  return {
    ...neverLitter(
      policy,
      [...named].filter((path) => !INSTALLED.test(path)),
    ),
    includes: new Set([...(policy.includes ?? []), ...includes]),
    classOf(path) {
      const fileClass = policy.classOf(path);
      if (fileClass || !isReferred(path) || !isOpen(path)) return fileClass;
      return README.test(path) && !run.has(path.toLowerCase()) ? 'normal' : 'critical';
    },
    skips: (folder) => policy.skips(folder) && !(leadsOn(folder) && isOpen(folder)),
  };
}

/** The policy of one included pattern. Undefined for one that no policy could hold. */
export function includePolicy(pattern: string): Policy | undefined {
  try {
    return /[\r\n]/.test(pattern) || costOf(pattern) > COSTLIEST_INCLUDE
      ? undefined
      : parsePolicy(`[only]\n./${pattern}`);
  } catch (error) {
    if (error instanceof MnemaError) return undefined;
    throw error;
  }
}

/** The policy under which these paths count, whatever generated folder they lie in. */
export function neverLitter(policy: Policy, paths: readonly string[]): Policy {
  const wanted = withFolders(paths.filter((path) => policy.litterOn?.(path)).map((path) => path.toLowerCase()));
  if (wanted.size === 0) return policy;
  return { ...policy, litterOn: (path) => (wanted.has(path.toLowerCase()) ? undefined : policy.litterOn?.(path)) };
}

/** What members' live signatures say that the tracked files refer to. It reads no file. */
export function signedReferences(policy: Policy, ledger: Ledger): Required<References> {
  const imports = new Set<string>();
  const listsOf = (path: string): References[] => liveSignatures(ledger.history(path, 'critical').signatures);
  const referrers = ledger.paths().filter((path) => hasImports(path) || hasCommands(path));
  const byPattern = referrers.filter((path) => policy.classOf(path));
  const includes = byPattern.flatMap(listsOf).flatMap((list) => list.includes ?? []);
  const widened = withReferences(policy, { includes });
  const roots = widened === policy ? byPattern : referrers.filter((path) => widened.classOf(path));
  const runs = roots.flatMap(listsOf).flatMap((list) => list.runs ?? []);
  let importers = roots.filter(hasImports);
  for (let hop = 0; hop < IMPORT_HOPS; hop++) {
    const imported = importers.flatMap(listsOf).flatMap((list) => list.imports ?? []);
    importers = [...new Set(imported)].filter((path) => !imports.has(path) && !policy.excludes?.(path));
    for (const path of importers) imports.add(path);
  }
  return { imports: [...imports], runs: [...new Set(runs)], includes: [...new Set(includes)] };
}
