/** What each agent tool loads and why it is tracked, and what a green verdict does not cover. */
import type { Coverage, CoveredFile, NotCovered } from '../../../advice/coverage.ts';
import { groupBy } from '../../../base/collections.ts';
import { plural } from '../../../base/visible.ts';
import { TOOLS } from '../../../memory/loaded/tools.ts';
import { NOT_COVERED } from '../../../report/coverage-wording.ts';
import { stateOf, type Tone } from '../../../report/summary.ts';
import { type Child, el, update } from '../dom.ts';
import { card, empty, problem } from '../parts.ts';
import { ask, isFailure, refresher } from './client.ts';
import { failureList } from './findings.ts';

const MOST_LISTED = 200;

export class CoverageCard {
  private readonly count = el('span', { class: 'muted' });
  private readonly body = el('div', { class: 'scroll' });
  readonly element = card('coverage', 'Coverage', this.count, this.body);

  readonly refresh = refresher(async () => {
    const answer = await ask('coverage');
    if (!isFailure(answer)) this.draw(answer);
    else {
      update(this.count);
      update(this.body, answer.passing ? failureList(answer) : empty('Coverage is shown once the trail is sound.'));
    }
    return answer;
  });

  private draw({ files, notCovered }: Coverage): void {
    const untracked = files.filter(({ reason }) => reason === 'uncovered');
    const tracked = files.filter(({ reason }) => reason !== 'uncovered');
    const present = tracked.filter(({ state }) => state !== 'absent');
    const loaders = ({ tools }: CoveredFile): string =>
      tools.length > 0
        ? `Loaded by ${tools.map((tool) => TOOLS[tool].title).join(', ')}`
        : 'Tracked by the policy alone';
    const groups = [
      group('bad', 'Loaded, and not tracked', untracked, fileLine),
      group('warn', 'Not covered', notCovered, notCoveredLine),
      [...groupBy(tracked, loaders)].map(([title, own]) => group('note', title, own, fileLine)),
    ];
    update(
      this.count,
      `${plural(present.length, 'file')} tracked, ${untracked.length + notCovered.length} not covered`,
    );
    update(this.body, el('ul', { class: 'problems' }, groups));
  }
}

function group<Row>(tone: Tone, title: string, rows: readonly Row[], line: (row: Row) => [string, string]): Child {
  const items = rows
    .slice(0, MOST_LISTED)
    .map(line)
    .map(([name, why]) => el('li', { 'data-key': name }, el('code', {}, name), el('small', {}, why)));
  const rest =
    rows.length > MOST_LISTED && el('li', {}, `and ${rows.length - MOST_LISTED} more, which mnema coverage lists`);
  const summary = el('summary', {}, title, el('span', { class: 'tag' }, String(rows.length)));
  return (
    rows.length > 0 &&
    problem(tone, title, el('details', { open: tone !== 'note' }, summary, el('ul', {}, items, rest)))
  );
}

function withReferrers(words: string, referredBy?: readonly string[]): string {
  return referredBy ? `${words}; named in ${referredBy.join(', ')}` : words;
}

function fileLine({ path, state, reason, pattern, referredBy }: CoveredFile): [string, string] {
  const standing = state === 'absent' ? 'not there yet' : stateOf({ state, reason });
  return [path, withReferrers(pattern ? `${standing}; pattern ${pattern}` : standing, referredBy)];
}

function notCoveredLine({ target, why, referredBy }: NotCovered): [string, string] {
  return [target, withReferrers(NOT_COVERED[why], referredBy)];
}
