// How the command is cut into files. Each loads at its first use, so two of them must not need each other while they load.
import { resolve } from 'node:path';

/** What a hook imports, and calls only if it has to read the trail. */
const TRAIL_READING = [
  'auth/keyring.ts',
  'auth/certificate.ts',
  'auth/rotation.ts',
  'auth/signer.ts',
  'findings/table.ts',
  'git/attributes.ts',
  'git/file-list.ts',
  'git/git-tree.ts',
  'git/history.ts',
  'home/cache/segments.ts',
  'memory/loaded/referrers.ts',
  'report/refusal.ts',
  'verify/authority.ts',
  'verify/build-ledger.ts',
  'verify/keys.ts',
  'verify/listing.ts',
  'verify/revocation.ts',
  'verify/trust.ts',
];

/** What a check imports, and calls only for a merge, an archive, a second thread or a file that has changed. */
const SELDOM_IN_A_CHECK = [
  'base/overlay-tree.ts',
  'chain/archive.ts',
  'check/inspect-thread.ts',
  'git/archives.ts',
  'home/cache/archives.ts',
  'home/delta.ts',
  'memory/combine.ts',
  'memory/line-diff.ts',
  'memory/loaded/host-settings.ts',
  'memory/loaded/references.ts',
  'report/anchor-wording.ts',
  'report/file-wording.ts',
];

const SELDOM_IN_A_HOOK = [...TRAIL_READING, ...SELDOM_IN_A_CHECK];

/** The runs that must start quickly: the modules in `src/` that each starts from, and those that it seldom calls. */
const FREQUENT_RUNS = {
  start: { roots: ['cli/main.ts'] },
  worker: { roots: ['check/inspect-worker.ts'] },
  write: { roots: ['write/writer.ts', 'observe/line-facts.ts', 'workspace/local-paths.ts'], seldom: SELDOM_IN_A_HOOK },
  hook: {
    roots: ['cli/entries/host-hook.ts', 'hosts/hook.ts', 'hosts/payloads/command-hooks.ts'],
    seldom: SELDOM_IN_A_HOOK,
  },
  check: { roots: ['check/check.ts'], seldom: SELDOM_IN_A_CHECK },
  command: { roots: ['cli/parse.ts'], seldom: SELDOM_IN_A_CHECK },
  verify: { roots: ['cli/commands/checking/verify.ts'], seldom: SELDOM_IN_A_CHECK },
};

/** The first run that needs a module. What hooks share with the worker is `base`, and with commands `core`. */
function chunkOf(runs) {
  const [first = null] = runs;
  const ofHooks = runs.filter((run) => run === 'write' || run === 'hook');
  if (first === 'start' || ofHooks.length === 0 || ofHooks.length === runs.length) return first;
  return first === 'worker' ? 'base' : 'core';
}

/** Left to itself, the bundler cuts for every command alike, and a hook then loads some fifty files. */
export function chunksByRun() {
  let needs;
  const modulesOf = ({ roots, seldom = [] }, graph) => {
    const [ids, left] = [roots, seldom].map((paths) => new Set(paths.map((path) => resolve('src', path))));
    for (const id of [...ids, ...left])
      if (!graph.getModuleInfo(id)) throw new Error(`${id} is no part of the command`);
    for (const id of ids)
      for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) if (!left.has(imported)) ids.add(imported);
    return ids;
  };
  const name = (id, graph) => {
    needs ??= Object.entries(FREQUENT_RUNS).map(([run, modules]) => [run, modulesOf(modules, graph)]);
    return graph.getModuleInfo(id)?.isEntry ? null : chunkOf(needs.flatMap(([run, ids]) => (ids.has(id) ? run : [])));
  };
  return { includeDependenciesRecursively: false, groups: [{ name, debugName: 'frequent runs' }] };
}
