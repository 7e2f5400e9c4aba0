// Timing whole processes. The runner stays small, because a child's peak memory starts at its parent's.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const BIN = here('../dist/cli/mnema.cjs');
/** Set `MNEMA_BENCH_DIR` to keep the samples for the next run. */
export const SCRATCH =
  process.env.MNEMA_BENCH_DIR ?? join(fs.realpathSync(tmpdir()), `mnema-bench-${randomUUID().slice(0, 8)}`);

/** The Node that commands run on, and its major version. The runner sets it for each in turn. */
export const runtime = { path: process.execPath, major: Number.parseInt(process.versions.node, 10) };

export function useNode(path) {
  const version = spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout?.trim();
  if (!version) throw new Error(`${path} is no Node that can be run`);
  Object.assign(runtime, { path, major: Number.parseInt(version.slice(1), 10) });
  return version;
}

/** A place to run commands. Its environment lacks NODE_EXTRA_CA_CERTS, which would slow every start of Node. */
export function site(name, homeName = 'home') {
  const base = join(SCRATCH, name);
  const cwd = join(base, 'work');
  fs.mkdirSync(cwd, { recursive: true });
  fs.writeFileSync(
    join(base, '.gitconfig'),
    '[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n',
  );
  return {
    base,
    cwd,
    env: { PATH: process.env.PATH, HOME: base, MNEMA_HOME: join(base, homeName), GIT_CONFIG_NOSYSTEM: '1' },
  };
}

/** `mnema …` and `node …` run on the chosen Node. `input` is text; `stdin` names a file. */
export function run({ cwd, env }, [program, ...args], { input, stdin, status = 0, capture = false } = {}) {
  const argv =
    program === 'mnema' ? [runtime.path, BIN, ...args] : [program === 'node' ? runtime.path : program, ...args];
  const fd = stdin ? fs.openSync(stdin, 'r') : 'pipe';
  const start = performance.now();
  const result = spawnSync(argv[0], argv.slice(1), {
    cwd,
    env,
    input,
    encoding: 'utf8',
    stdio: [fd, capture ? 'pipe' : 'ignore', 'pipe'],
  });
  const ms = performance.now() - start;
  if (stdin) fs.closeSync(fd);
  if (result.status !== status)
    throw new Error(`${[program, ...args].join(' ')} in ${cwd}: exit ${result.status}\n${result.stderr}`);
  return { ms, stdout: result.stdout };
}

/** Runs `mnema`, and returns what it printed. */
export function mnema(where, ...args) {
  return run(where, ['mnema', ...args], { capture: true }).stdout.trim();
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** A job, timed by running it and returning the milliseconds. `before` is not timed. `argv` may be a function. */
export function job(where, argv, { before, ...options } = {}) {
  return (env = where.env) => {
    before?.();
    return run({ ...where, env }, typeof argv === 'function' ? argv() : argv, options).ms;
  };
}

/**
 * The median of as many runs as fit in the time: at least 3, or 1 of a slow job with no target. A first run warms
 * the caches and notes peak memory. A `baseline` job runs in turn with it, so both meet the same machine. A job with a
 * target is timed `closely`.
 */
export function time(where, argv, { baseline, closely, ...options } = {}) {
  const once = job(where, argv, options);
  const [most, budgetMs] = closely ? [21, 10_000] : [5, 300];
  const peakFile = join(SCRATCH, 'peak');
  fs.writeFileSync(peakFile, '0\n');
  const first = once({ ...where.env, NODE_OPTIONS: `--require "${here('peak.cjs')}"`, PEAK_FILE: peakFile });
  const least = !closely && first > 700 ? 1 : 3;
  const megabytes = Math.max(...fs.readFileSync(peakFile, 'utf8').trim().split('\n').map(Number)) / 1024;
  const [times, baseTimes] = [[], []];
  const began = performance.now();
  while (times.length < least || (times.length < most && performance.now() - began < budgetMs)) {
    times.push(once());
    if (baseline) baseTimes.push(baseline.once());
  }
  return { ms: median(times), megabytes, base: baseline && { name: baseline.name, ms: median(baseTimes) } };
}
