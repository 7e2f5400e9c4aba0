/** Finds the first change after which the user's test fails. The working folder is only read. */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { listSome } from '../base/list-some.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { blockedSince, markScratch } from '../hosts/guard/state.ts';
import { runCommand } from '../hosts/run-command.ts';
import { revisions } from '../query/file-history.ts';
import { openReader, type TrailReader } from '../query/trail-reader.ts';
import { requireSound } from '../report/refusal.ts';
import { Workspace } from '../workspace/workspace.ts';
import { ScratchCopy } from './scratch-copy.ts';
import { type Bounds, majority, search, type Trial } from './search.ts';
import { findStart } from './start.ts';
import { Timeline, type TimelineChange, type TrackedVersion } from './timeline.ts';
import { unsignedCommands } from './unsigned-commands.ts';

/** The exit code with which a test says that it cannot judge these files, as for `git bisect run`. */
const SKIP = 125;
const ENDINGS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Variables with which a test would find the working folder again. */
const POINTS_BACK = /^(GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX)|(CLAUDE|GEMINI)_PROJECT_DIR|INIT_CWD|OLDPWD)$/;

export interface BisectPlan {
  reader: TrailReader;
  timeline: Timeline;
  /** What the good point is, for a person. */
  start: string;
  /** Versions that no member has signed, of files that make a host run commands. */
  unsignedCommands: TrackedVersion[];
}

export interface BisectProgress {
  point: number;
  /** The change that led to the point. The start has none. */
  change?: TimelineChange;
  trial: Trial;
  /** Set if it was skipped because these versions are not on this machine. */
  lacking?: TrackedVersion[];
  /** How many changes could still be the one. */
  left: number;
}

export interface BisectOptions {
  words: readonly string[];
  /** Where the person is. The test runs at the same place in the copy. */
  cwd: string;
  runs: number;
  onProgress(progress: BisectProgress): void;
}

export interface Bisection {
  /** One, unless points were skipped. */
  candidates: TimelineChange[];
  runs: number;
  /** The files of which a version that was wanted is not on this machine. */
  lacking: string[];
}

export async function planBisect(workspace: Workspace, from: { good?: string; name?: string }): Promise<BisectPlan> {
  if (pathInside(workspace.root, realPath(homedir())) !== undefined) {
    const problem = `bisect works on a copy, and ${workspace.root} holds your whole home folder`;
    throw new MnemaError('usage', problem, "Run it in a project's folder");
  }
  const reader = await openReader(workspace);
  requireSound(reader);
  const history = [...revisions(reader.log)];
  const start = findStart(reader, history, from);
  const timeline = new Timeline(reader, history, start);
  if (timeline.changes.length === 0) {
    const remedy = 'The cause is elsewhere, or earlier: name an earlier point with --good. To find one: mnema log';
    throw new MnemaError('usage', `no tracked file has changed since ${start.label}`, remedy);
  }
  return { reader, timeline, start: start.label, unsignedCommands: unsignedCommands(reader, timeline.versions()) };
}

export async function bisect(plan: BisectPlan, options: BisectOptions): Promise<Bisection> {
  const copy = new ScratchCopy(plan.reader);
  const trials = new Trials(plan, options, copy);
  // With a listener, a signal ends the search in good order and the copy is removed.
  const stop = (): void => trials.stop();
  for (const signal of ENDINGS) process.on(signal, stop);
  let release: (() => Promise<void>) | undefined;
  try {
    // The hosts' hooks then neither block the copy's versions nor log its writes under the real project.
    release = await markScratch(plan.reader.workspace.home, copy.root);
    const { timeline } = plan;
    const last = timeline.changes.length;
    copy.fill(timeline.at(last), [...timeline.at(0).keys(), ...timeline.changes.map(({ place }) => place)]);
    await trials.requireEnd(last, 'fail');
    await trials.requireEnd(0, 'pass');
    const { good, bad } = await trials.searchUpTo(last);
    return { candidates: timeline.changes.slice(good, bad), runs: trials.runs, lacking: [...trials.lacking] };
  } finally {
    for (const signal of ENDINGS) process.off(signal, stop);
    copy.remove();
    await release?.();
  }
}

/** Runs the test at one point after another. */
class Trials {
  runs = 0;
  readonly lacking = new Set<string>();
  private stopped = false;
  private readonly plan: BisectPlan;
  private readonly options: BisectOptions;
  private readonly copy: ScratchCopy;

  constructor(plan: BisectPlan, options: BisectOptions, copy: ScratchCopy) {
    this.plan = plan;
    this.options = options;
    this.copy = copy;
  }

  stop(): void {
    this.stopped = true;
  }

  /** A search between two ends that are not as assumed would blame a harmless change. */
  async requireEnd(point: number, expected: Trial): Promise<void> {
    const trial = await this.at(point, { good: 0, bad: this.plan.timeline.changes.length });
    if (trial === expected) return;
    const where = point === 0 ? this.plan.start : "today's files";
    const another = point === 0 ? 'Name another good point with --good. To find one: mnema log' : 'Check the command';
    if (this.lacking.size > 0) {
      const problem = `the content of ${listSome([...this.lacking])} at ${where} is not on this machine`;
      throw new MnemaError('unchecked', problem, `Run this where it was written. ${another}`);
    }
    if (trial === 'skip') throw new MnemaError('unchecked', `the command exits ${SKIP} on ${where}`, another);
    if (trial === 'fail') throw new MnemaError('usage', `the command fails on ${where} too`, another);
    const remedy =
      'It must read the files by relative paths, since it runs in a copy. If it only fails at times, give --runs';
    throw new MnemaError('usage', `the command passes on ${where}, so there is nothing to find`, remedy);
  }

  /** Where a merge brings the failure in, the search goes on in the branch that had it first. */
  async searchUpTo(last: number): Promise<Bounds> {
    const found = await search(last, (point, bounds) => this.at(point, bounds));
    const ends = this.plan.timeline.changes.slice(found.good, found.bad).flatMap(({ merges = [] }) => merges);
    for (const end of ends.filter((point) => point < found.good)) {
      if ((await this.at(end, { good: 0, bad: found.bad })) === 'fail') return this.searchUpTo(end);
    }
    return found;
  }

  private async at(point: number, { good, bad }: Bounds): Promise<Trial> {
    const { timeline } = this.plan;
    const state = timeline.at(point);
    let lacking: TrackedVersion[] = [];
    const trial = await majority(this.options.runs, async () => {
      lacking = this.copy.setTo(state);
      return lacking.length > 0 ? 'skip' : this.run();
    });
    for (const { path } of lacking) this.lacking.add(path);
    const isEnd = point === good || point === bad;
    const left = isEnd || trial === 'skip' ? bad - good : trial === 'pass' ? bad - point : point - good;
    const change = timeline.changes[point - 1];
    this.options.onProgress({ point, change, trial, lacking: lacking.length > 0 ? lacking : undefined, left });
    return trial;
  }

  private async run(): Promise<Trial> {
    const { workspace } = this.plan.reader;
    const cwd = join(this.copy.root, pathInside(workspace.root, this.options.cwd) ?? '');
    fs.mkdirSync(cwd, { recursive: true });
    const env = Object.fromEntries(Object.entries(workspace.env).filter(([name]) => !POINTS_BACK.test(name)));
    // A signal that came during the copying is delivered now.
    await new Promise(setImmediate);
    const started = Date.now();
    // The test's output goes to stderr, so that stdout holds the result alone.
    const end = this.stopped
      ? undefined
      : await runCommand(this.options.words, { cwd, env: { ...env, PWD: cwd }, stdio: ['ignore', 2, 2] });
    this.runs++;
    if (!end || this.stopped) throw new MnemaError('declined', 'the search was stopped', 'Nothing was changed');
    if (end.failure) throw new MnemaError('usage', end.failure, 'Check the command after --');
    if (end.signal) throw new MnemaError('unchecked', `the command was ended by ${end.signal}`, 'Run this again');
    if (blockedSince(new Workspace(this.copy.root, workspace.options), started)) {
      const remedy = 'See which of your own files it objects to: mnema --user status';
      throw new MnemaError('unchecked', 'the guard blocked a prompt of the test, so its result says nothing', remedy);
    }
    return end.status === 0 ? 'pass' : end.status === SKIP ? 'skip' : 'fail';
  }
}
