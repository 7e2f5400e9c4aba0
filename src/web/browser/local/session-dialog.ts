/** One session, in order: what it read, what it wrote in every related trail, and how to undo that. */
import { pathArgument, plural, shellWord } from '../../../base/visible.ts';
import type { SessionStory, SessionWrite } from '../../../query/session.ts';
import { describeSource, describeSources } from '../../../report/event-wording.ts';
import type { SessionAnswer } from '../../api.ts';
import { type Child, el, update } from '../dom.ts';
import { empty, problem, time } from '../parts.ts';
import { ask, type Failure, isFailure, refresher } from './client.ts';
import { remedy } from './commands.ts';
import { candidateList, numberedLine } from './file-views.ts';
import { flagTags } from './files.ts';
import { failureList } from './findings.ts';
import { sessionLink } from './links.ts';
import { Portion } from './portion.ts';
import { Sheet } from './sheet.ts';

const VERBS: Record<SessionWrite['change'], string> = { new: 'made', changed: 'wrote', deleted: 'deleted' };
const MOST_LINES = 20;

export class SessionDialog {
  readonly sheet = new Sheet('session');
  private place?: { start: string; steps: Portion; answer?: SessionAnswer | Failure };

  /** `start` is a session's id, or the start of it. */
  open(start: string): void {
    this.place = { start, steps: new Portion('step', 200, 500, () => this.draw()) };
    this.draw();
    this.sheet.open();
    this.refresh();
  }

  readonly refresh = refresher(async () => {
    const { place } = this;
    if (!place || !this.sheet.element.open) return undefined;
    place.answer = await ask('session', { id: place.start });
    this.draw();
    return place.answer;
  });

  private draw(): void {
    if (!this.place) return;
    const { sheet } = this;
    const { start, steps, answer } = this.place;
    if (!answer || isFailure(answer)) {
      sheet.drawHeader(`Session ${start}`, undefined);
      update(sheet.body, answer ? failureList(answer) : empty('Loading…'));
      update(sheet.footer);
      return;
    }
    const { story, doubts, root } = answer;
    const warnings = doubts.map((text) => problem('unsure', text, el('p', {}, text)));
    const list = el(
      'ol',
      { class: 'problems' },
      warnings,
      steps.of(story.steps).map((step) => stepItem(step, root)),
    );
    const undo = `mnema -C ${pathArgument(root)} undo --session ${shellWord(story.id)}`;
    sheet.drawHeader(`Session ${story.id}`, flagTags(story.flags));
    update(sheet.body, about(story), list, steps.more(story.steps.length));
    update(sheet.footer, story.writes > 0 && remedy(`See it: ${undo} --dry-run\nUndo it: ${undo}`));
  }
}

function about({ actors, agents, parent, transcript, reads, writes }: SessionStory): HTMLElement {
  const who = [actors.join(', '), agents.join(', ')].filter(Boolean).join(' via ');
  return el(
    'div',
    { class: 'caption' },
    el('p', {}, `By ${who}: ${plural(reads, 'read')} from outside, ${plural(writes, 'write')}.`),
    parent !== undefined && el('p', {}, 'Started by ', sessionLink(parent)),
    el('p', {}, 'Transcript: ', transcript ? el('code', {}, transcript) : 'not known on this machine'),
  );
}

function stepItem(step: SessionStory['steps'][number], firstRoot: string): HTMLElement {
  const when = el('small', {}, time(step.at, 'second'), ` · event ${step.event}`);
  if (step.kind === 'read')
    return problem('note', step.event, el('p', {}, 'read ', el('code', {}, describeSource(step.source))), when);
  const { root, path, change, operation, added, removed, flags, sources, candidates } = step;
  const facts = [
    added !== undefined && `+${added} −${removed}`,
    operation && `with ${operation}`,
    describeSources(sources),
  ];
  const name = el('code', {}, root === firstRoot ? path : `${root}/${path}`);
  return problem(
    flags.length > 0 ? 'warn' : 'note',
    step.event,
    el('p', {}, `${VERBS[change]} `, name, ` ${facts.filter(Boolean).join(', ')}`, flagTags(flags)),
    when,
    candidates && candidateList(candidates),
    remainingLines(step),
  );
}

function remainingLines({ path, added, remaining }: SessionWrite): Child {
  if (remaining.length === 0) return !!added && el('small', {}, 'None of its lines is there now.');
  const moved = [...new Set(remaining.map((line) => line.path))].filter((it) => it !== path);
  return [
    el('small', {}, `Still there${moved.length > 0 ? `, in ${moved.join(', ')}` : ''}:`),
    el('div', { class: 'lines' }, remaining.slice(0, MOST_LINES).map(numberedLine)),
    remaining.length > MOST_LINES && el('small', {}, `and ${plural(remaining.length - MOST_LINES, 'more line')}`),
  ];
}
