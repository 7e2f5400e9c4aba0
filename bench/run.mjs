// `npm run bench [-- <pattern>]`. docs/performance.md has the method.
import fs from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { jobs } from './jobs.mjs';
import { here, job, run, SCRATCH, site, time } from './measure.mjs';
import { largeRepository, pageSample, withEvents, withFiles, withSegments } from './samples.mjs';
import { SET_UPS } from './set-ups.mjs';
import { heading, row, summary, wanted } from './table.mjs';

/** The least that one thread can do and still look at every event. It is no part of this project. */
const FLOOR = process.env.MNEMA_BENCH_FLOOR ?? here('../../shared/bench/floor.mjs');
/** Other programs to time in the same run: a JSON list of `{ sample, name, cwd, env, argv, stdin? }`. */
const PEERS = process.env.MNEMA_BENCH_PEERS ? JSON.parse(fs.readFileSync(process.env.MNEMA_BENCH_PEERS, 'utf8')) : [];

const SMALL = '10 events';
const BOTH = '100,000 events and 2,000 files';
const PAGES = [SMALL, '1,000,000 events', '10,000 segments', '20,000 files', 'large repository'];
const HOOKS = { '`hook`, before a file tool': 2, '`hook`, after a file tool': 2 };
const COMMITS = { 'a commit of other files': 4, 'a commit of a signed file': 4 };

/** Each sample, with the greatest ratio to its baseline that each job may have. */
const SAMPLES = [
  [
    SMALL,
    () => withEvents(10),
    { '`verify --strict`': 2.5, '`record`, one changed file': 3.5, '`hook`, after a shell command': 2, ...HOOKS },
  ],
  [
    '100,000 events',
    () => withEvents(100_000),
    { '`audit verify`': 1, '`verify --strict`': 0.3, ...HOOKS, ...COMMITS },
  ],
  [
    '1,000,000 events',
    () => withEvents(1_000_000),
    { '`audit verify`': 0.75, '`doctor`': 0.15, '`log --actor user-7 --limit 100`': 3, ...HOOKS, ...COMMITS },
  ],
  ['1,000 segments', () => withSegments(1000), {}],
  ['10,000 segments', () => withSegments(10_000), {}],
  ['2,000 files', () => withFiles(2000), {}],
  ['20,000 files', () => withFiles(20_000), {}],
  ['large repository', largeRepository, { '`doctor`': 10, '`hook`, after a shell command': 4 }],
];

const empty = site('empty');
fs.writeFileSync(join(empty.cwd, 'empty.js'), '');
const node = { name: 'Node', once: job(empty, ['node', 'empty.js']) };
const floorOf = (where) =>
  fs.existsSync(FLOOR) ? { name: 'floor', ...time(where, ['node', FLOOR, '.mnema/audit']) } : undefined;
const script = (where, ...args) =>
  JSON.parse(run(where, ['node', here(args[0]), ...args.slice(1)], { capture: true }).stdout);

function timeCommands(sample, where, targets) {
  const large = sample.endsWith('0,000 events');
  const floor = large ? floorOf(where) : undefined;
  row(sample, 'baseline: an empty Node script', time(empty, ['node', 'empty.js']));
  if (floor) row(sample, 'baseline: the floor', floor, { ours: false });
  let bareCommit;
  for (const { name, argv, against, setUp, tearDown, ...options } of jobs(where)) {
    if (!wanted(sample, name)) continue;
    const byFloor = large && against === 'floor';
    const taken = time(where, [...argv, ...(setUp?.() ?? [])], { ...options, baseline: byFloor ? undefined : node });
    tearDown?.();
    if (name === 'a commit with no hooks') bareCommit = taken.ms;
    const mostMs = sample === 'large repository' && name in COMMITS ? bareCommit + 150 : undefined;
    row(sample, name, taken, {
      base: byFloor ? floor : undefined,
      most: byFloor && !floor ? undefined : targets[name],
      mostMs,
    });
  }
  for (const peer of PEERS.filter((it) => it.sample === sample && wanted(sample, it.name))) {
    row(sample, peer.name, time(peer, peer.argv, { ...peer, baseline: node }), { base: floor, ours: false });
  }
}

function timeLibrary(sample, where) {
  const { append, calls, thousand } = script(where, 'library.mjs');
  row(sample, 'library: an append', { ms: append });
  for (const [name, ms] of Object.entries(calls))
    row(sample, `library: a wrapped call, ${name}`, { ms }, { mostMs: 2 * append + 0.3 });
  row(sample, 'library: 1,000 wrapped calls at once', { ms: thousand }, { mostMs: 100 });
}

function timePages(sample, where, mostMs) {
  const bundle = join(where.base, 'bundle');
  run(where, ['mnema', 'audit', 'export', '--force', bundle]);
  const { verdict, event, outsider } = script(
    where,
    'page.mjs',
    bundle,
    run(where, ['mnema', 'project', 'id'], { capture: true }).stdout.trim(),
  );
  row(sample, 'page: its verdict', { ms: verdict }, { mostMs });
  row(sample, 'page: a new event', { ms: event }, { mostMs });
  row(sample, 'page: verify.html', { ms: outsider });
}

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
heading();
try {
  for (const [sample, make, targets] of SAMPLES) {
    if ([...jobs(empty), ...PEERS].some(({ name }) => wanted(sample, name))) timeCommands(sample, make(), targets);
    if (PAGES.includes(sample) && wanted(sample, 'page')) timePages(sample, make());
    if (wanted(sample, 'library')) timeLibrary(sample, make());
  }
  if (wanted(BOTH, 'page')) timePages(BOTH, pageSample(), 1000);
  for (const [name, timeIt] of Object.entries(SET_UPS)) if (wanted('set-up', name)) await timeIt({ node, floorOf });
  summary();
} finally {
  if (!process.env.MNEMA_BENCH_DIR) fs.rmSync(SCRATCH, { recursive: true, force: true });
}
