import { MnemaError } from '../../../base/errors.ts';
import { listSome } from '../../../base/list-some.ts';
import { pathArgument, plural } from '../../../base/visible.ts';
import {
  type Bisection,
  type BisectPlan,
  type BisectProgress,
  planBisect,
  bisect as runBisect,
} from '../../../behaviour/bisect.ts';
import { testName } from '../../../behaviour/run-test.ts';
import type { TimelineChange } from '../../../behaviour/timeline.ts';
import { diffVersions } from '../../../query/diff.ts';
import { Sources } from '../../../query/sources.ts';
import { describeAuthor, describeEvent, describeSources, toSecond } from '../../../report/event-wording.ts';
import { loggedId } from '../../../write/redacted-ids.ts';
import { usageError } from '../../arguments.ts';
import { command, flag, json, text, trust } from '../../command.ts';
import { confirm, hasTerminal } from '../../confirm.ts';
import { EXIT } from '../../exit.ts';
import { diffText, flagsText } from '../../print/diff.ts';
import { err, out } from '../../terminal.ts';
import { placeOf } from '../../trail-places.ts';

const MOST_CANDIDATES_SHOWN = 20;
const TRIALS = { pass: ['good', 'passes'], fail: ['bad', 'fails'], skip: ['unsure', 'skipped'] } as const;

function describeChange({ path, revision, rewinds, merges }: TimelineChange): string {
  if (rewinds) return `going back to where another branch of ${path} began`;
  if (!revision) return merges ? `the merge of ${path}` : `a change to ${path} that nothing logged`;
  const { event } = revision;
  return `${event.id} (${event.kind === 'sign' ? 'the signature of ' : ''}${describeEvent(event)})`;
}

function printProgress({ point, change, trial, lacking, left }: BisectProgress, { timeline, start }: BisectPlan): void {
  const [tone, word] = TRIALS[trial];
  const why = lacking ? `: that version of ${listSome(lacking.map(({ path }) => path))} is not on this machine` : '';
  if (!change) err.say(tone, `${word} on ${start}${why}`);
  else if (point === timeline.changes.length) err.say(tone, `${word} on today's files${why}`);
  else err.say(tone, `${word} after ${describeChange(change)}${why}; ${plural(left, 'change')} left`);
}

async function requireConsent({ unsignedCommands, reader }: BisectPlan): Promise<void> {
  if (unsignedCommands.length === 0) return;
  const paths = listSome([...new Set(unsignedCommands.map(({ path }) => path))]);
  const problem = `an agent would run the hooks or MCP servers in versions of ${paths} that no member has signed`;
  const flagged = unsignedCommands.map(({ path, version }) => ({
    path,
    flags: reader.versions.flags(path, version, []),
  }));
  err.write(flagsText(err, flagged));
  if (!hasTerminal()) throw new MnemaError('declined', problem, 'To run them all the same, give --yes');
  err.say('warn', problem);
  if (!(await confirm('Run them?'))) throw new MnemaError('declined', 'nothing was run', 'See the versions: mnema log');
}

/** What there is to tell of the one change that was found. */
function explain({ reader }: BisectPlan, { path, from, to, revision }: TimelineChange) {
  const { command: mnema, argument } = placeOf(reader.workspace.root);
  const restore = `${mnema} restore ${argument(path)} --to ${from ? pathArgument(from.version) : 'none'}`;
  return {
    culprit: revision?.event ?? null,
    path,
    sources: revision ? new Sources(reader.log).before(revision.event) : [],
    diff: diffVersions(reader.versions, path, from?.version ?? null, to?.version ?? null),
    undo: revision ? `${mnema} undo ${revision.event.id}` : restore,
  };
}

function printFound(change: TimelineChange, { culprit, sources, diff, undo }: ReturnType<typeof explain>): void {
  out.say('bad', `it first fails after ${describeChange(change)}`);
  if (culprit) out.line(`  ${toSecond(culprit.at)}, by ${describeAuthor(culprit)}`);
  if (sources.length > 0) out.line(`  ${describeSources(sources)}`);
  out.write(`${flagsText(out, [diff])}${diffText(out, diff)}\n`);
  out.line(`  Undo it:  ${undo}`);
}

function printCandidates({ candidates, lacking }: Bisection): void {
  out.say(
    'unsure',
    `it first fails after one of these ${candidates.length} changes; the points between them were skipped`,
  );
  for (const change of candidates.slice(0, MOST_CANDIDATES_SHOWN)) out.line(`  ${describeChange(change)}`);
  if (candidates.length > MOST_CANDIDATES_SHOWN) out.line('  …and more, which --json lists');
  if (lacking.length > 0)
    out.line(`Versions of ${listSome(lacking)} are not on this machine. Run this where they were written`);
}

export const bisect = command({
  summary: 'Find the first write or signature after which your test fails, in a copy of the folder',
  operands: '<command..>',
  options: {
    good: {
      ...text('Where it still passed: an event, a commit or signed (default: the last mnema test that passed)'),
      conflicts: 'name',
    },
    name: text('Start from the last pass of the test with this name'),
    runs: { ...text('Take the majority of this many runs at each point'), default: '1' },
    yes: flag('Do not ask before running on hook or MCP settings that no member has signed'),
    trust,
    json,
  },
  examples: [
    ['mnema bisect -- npx promptfoo eval --no-cache', 'Search from the last test that passed'],
    [
      'mnema bisect --good HEAD~20 --runs 3 -- ./eval.sh',
      'Search from a commit, with a test that is not deterministic',
    ],
  ],
  async run(context, flags, words) {
    if (!/^[1-9]\d?$/.test(flags.runs.trim())) throw usageError('--runs is not a number from 1 to 99', 'bisect');
    const workspace = context.open();
    const name = flags.name === undefined ? undefined : await loggedId(workspace, testName(flags.name));
    const plan = await planBisect(workspace, { good: flags.good, name });
    if (!flags.yes) await requireConsent(plan);
    const { length } = plan.timeline.changes;
    err.say(
      'note',
      `${plural(length, 'change')} since ${plan.start}; about ${2 + Math.ceil(Math.log2(length))} points to try`,
    );
    const onProgress = (progress: BisectProgress): void => printProgress(progress, plan);
    const result = await runBisect(plan, { words, cwd: context.folder, runs: Number(flags.runs), onProgress });

    const [change, another] = result.candidates;
    const found = change && !another ? explain(plan, change) : undefined;
    if (flags.json) {
      const candidates = result.candidates.map(({ path, revision }) => ({ path, event: revision?.event.id ?? null }));
      out.json({
        culprit: null,
        ...found,
        candidates,
        changes: length,
        runs: result.runs,
        unavailable: result.lacking,
      });
    } else if (change && found) printFound(change, found);
    else printCandidates(result);
    return found ? undefined : EXIT.unknown;
  },
});
