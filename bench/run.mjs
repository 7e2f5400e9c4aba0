// `npm run bench -- [<pattern>] [--node <path>]…`. docs/performance.md has the method.
import fs from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { HOST_SET_UPS } from './hosts.mjs';
import { jobs } from './jobs.mjs';
import { here, job, mnema, run, runtime, SCRATCH, site, time, useNode } from './measure.mjs';
import { RARE_SET_UPS } from './rare-commands.mjs';
import { attempt, printTables, row, select, wanted } from './results.mjs';
import { largeRepository, pageSample, smallTrail, withEvents, withFiles, withSegments } from './samples.mjs';
import { SET_UPS } from './set-ups.mjs';
import { BARE_COMMIT, FRESH_CLONE, LARGE, MANY_SEGMENTS, SMALL, targetOf } from './targets.mjs';

/** The least that one thread can do and still look at every event. It is no part of this project. */
const FLOOR = process.env.MNEMA_BENCH_FLOOR ?? here('../../shared/bench/floor.mjs');
/** Other programs to time in the same run: a JSON list of `{ sample, name, cwd, env, argv, stdin? }`. */
const PEERS = process.env.MNEMA_BENCH_PEERS ? JSON.parse(fs.readFileSync(process.env.MNEMA_BENCH_PEERS, 'utf8')) : [];

const SAMPLES = {
  [SMALL]: smallTrail,
  '100,000 events': () => withEvents(100_000),
  '1,000,000 events': () => withEvents(1_000_000),
  '1,000 segments': () => withSegments(1000),
  [MANY_SEGMENTS]: () => withSegments(10_000),
  '20,000 files': () => withFiles(20_000),
  [LARGE]: largeRepository,
};
/** The jobs on these are those that have a target, and those that are a target's base. */
const TARGETS_ONLY = ['100,000 events', '1,000 segments'];
const PAGE_SAMPLE = '100,000 events and 2,000 files';

const { values, positionals } = parseArgs({
  options: { node: { type: 'string', multiple: true } },
  allowPositionals: true,
});
const nodes = [process.execPath, ...(values.node ?? [])];
select(positionals.join('|'));
/** Unless rows are asked for by name, a further Node runs only the small jobs, and the quick ones that have a target. */
const isThorough = () => runtime.path === nodes[0] || positionals.length > 0;

const empty = site('empty');
fs.writeFileSync(join(empty.cwd, 'empty.js'), '');
const node = { name: 'Node', once: job(empty, ['node', 'empty.js']) };
const floorOf = (where) =>
  fs.existsSync(FLOOR) ? { name: 'floor', once: job(where, ['node', FLOOR, '.mnema/audit']) } : undefined;
const script = (where, ...args) =>
  JSON.parse(run(where, ['node', here(args[0]), ...args.slice(1)], { capture: true }).stdout);

/** What a target is measured against, as a job that runs in turn with the one that is timed. */
async function baselineOf(base, where, name) {
  if (base === 'floor') return floorOf(where);
  if (base !== BARE_COMMIT && !(base in SAMPLES)) return node;
  const there = base === BARE_COMMIT ? where : await SAMPLES[base]('base');
  const { argv, setUp, tearDown, ...options } = jobs(there).find(
    (it) => it.name === (base === BARE_COMMIT ? base : name),
  );
  const once = job(there, [...argv, ...(setUp?.() ?? [])], options);
  once();
  return { name: base, once, tearDown };
}

async function timeJobs(sample) {
  const isUsual = ({ name, on }) => {
    if (sample === SMALL) return true;
    if (!isThorough())
      return sample !== '1,000,000 events' && name !== FRESH_CLONE && targetOf(sample, name, runtime.major);
    return targetOf(sample, name, runtime.major) || (!TARGETS_ONLY.includes(sample) && (on?.test(sample) ?? true));
  };
  const isChosen = (it) => wanted(sample, it.name) && (positionals.length > 0 || isUsual(it));
  const peers = PEERS.filter((it) => it.sample === sample && wanted(sample, it.name) && isThorough());
  if (!jobs(empty).some(isChosen) && peers.length === 0) return;
  const where = await SAMPLES[sample]();
  row(sample, 'an empty Node script', time(empty, ['node', 'empty.js'], { closely: sample === SMALL }), {
    ours: false,
  });
  for (const { name, argv, setUp, tearDown, ...options } of jobs(where).filter(isChosen)) {
    await attempt(`${sample}: ${name}`, async () => {
      const target = targetOf(sample, name, runtime.major);
      const baseline = target && (await baselineOf(target.base, where, name));
      try {
        const taken = time(where, [...argv, ...(setUp?.() ?? [])], { ...options, baseline, closely: !!baseline });
        row(sample, name, taken, baseline && { most: target.most, limit: target.overBareMs, over: !target.most });
      } finally {
        tearDown?.();
        baseline?.tearDown?.();
      }
    });
  }
  for (const peer of peers) row(sample, peer.name, time(peer, peer.argv, peer), { ours: false });
}

function timeLibrary(sample, where) {
  const { append, calls, thousand } = script(where, 'library.mjs');
  const [slowest] = Object.values(calls).sort((a, b) => b - a);
  row(sample, 'library: an append', { ms: append });
  row(sample, 'library: a wrapped call, the slowest of six adapters', { ms: slowest }, { limit: 2 * append + 0.3 });
  row(sample, 'library: 1,000 wrapped calls at once', { ms: thousand }, { limit: 100 });
}

function timePages(sample, where, limit, bundleLimit) {
  const bundle = join(where.base, 'bundle');
  mnema(where, 'audit', 'export', '--force', bundle);
  const { verdict, event, outsider } = script(where, 'page.mjs', bundle, mnema(where, 'project', 'id'));
  row(sample, 'page: its verdict', { ms: verdict }, { limit });
  row(sample, 'page: a new event', { ms: event }, { limit });
  row(sample, 'page: verify.html', { ms: outsider }, { limit: bundleLimit });
}

function diskUse(where) {
  const kilobytes = Number.parseInt(run(where, ['du', '-sk', '.mnema'], { capture: true }).stdout, 10);
  row(MANY_SEGMENTS, '`.mnema` on disk', { ms: (kilobytes * 1024) / 1e6 }, { limit: 20, unit: 'MB' });
}

async function timeAll() {
  const ifWanted = (sample, name, work) => wanted(sample, name) && attempt(`${sample}: ${name}`, work);
  const isFirst = runtime.path === nodes[0];
  if (isFirst) await ifWanted(MANY_SEGMENTS, 'on disk', async () => diskUse(await SAMPLES[MANY_SEGMENTS]()));
  for (const sample of Object.keys(SAMPLES)) await attempt(sample, () => timeJobs(sample));
  for (const sample of isThorough() ? [SMALL, '1,000,000 events'] : [SMALL])
    await ifWanted(sample, 'library', () => timeLibrary(sample, SAMPLES[sample]('library')));
  if (isFirst) {
    await ifWanted(PAGE_SAMPLE, 'page', () => timePages(PAGE_SAMPLE, pageSample(), 1000));
    await ifWanted(MANY_SEGMENTS, 'page', async () =>
      timePages(MANY_SEGMENTS, await SAMPLES[MANY_SEGMENTS](), undefined, 5000),
    );
  }
  for (const [name, timeIt] of Object.entries({ ...SET_UPS, ...HOST_SET_UPS, ...RARE_SET_UPS }))
    await ifWanted('set-up', name, () => timeIt({ node, floorOf, thorough: isThorough() }));
}

try {
  const versions = nodes.map(useNode);
  for (const path of nodes) {
    useNode(path);
    await timeAll();
  }
  const git = run(empty, ['git', '--version'], { capture: true }).stdout.trim();
  console.log(`Node ${versions.join(' and ')}, ${git}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
  console.error(`The run took ${Math.round(performance.now() / 60_000)} minutes.`);
  process.exitCode = printTables(Object.keys(SAMPLES)) ? 0 : 1;
} finally {
  if (!process.env.MNEMA_BENCH_DIR) fs.rmSync(SCRATCH, { recursive: true, force: true, maxRetries: 3 });
}
