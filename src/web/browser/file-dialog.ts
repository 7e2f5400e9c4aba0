/** One tracked file: what differs from its signed version, its history, and where each line came from. */

import type { Words } from '../../findings/finding.ts';
import { describeFile } from '../../report/file-wording.ts';
import type { FileReport } from '../../report/report.ts';
import { fileTone, stateOf } from '../../report/summary.ts';
import { type Answers, type EventRow, MOST_EVENTS } from '../api.ts';
import { ask, oneAtATime } from './client.ts';
import { button, type Child, el, fill, whenChanged } from './dom.ts';
import { eventTable } from './events.ts';
import { blameView, diffView } from './file-views.ts';
import { empty, remedy, status } from './parts.ts';
import { problemCard } from './verdict.ts';

const VIEWS = { diff: 'Diff', history: 'History', blame: 'Blame' } as const;
type View = keyof typeof VIEWS;

/** `event` asks for the diff of that event, in place of the one against the signed version. */
interface Place {
  path: string;
  view: View;
  event?: string;
}

export class FileDialog {
  private readonly heading = el('header');
  private readonly tabs = el('nav', { class: 'tabs', 'aria-label': 'Views of the file' });
  private readonly body = el('div', { class: 'view', tabindex: 0 });
  readonly element = el('dialog', { 'aria-labelledby': 'file-title' }, this.heading, this.tabs, this.body);
  private file?: FileReport;
  private place?: Place;

  constructor() {
    this.element.addEventListener('click', ({ target }) => target === this.element && this.element.close());
  }

  open(file: FileReport): void {
    this.file = file;
    this.drawHeading(file);
    this.go({ path: file.path, view: file.state === 'verified' ? 'history' : 'diff' });
    this.element.showModal();
  }

  /** Follows a new verification. With no files, or none of this name, it closes. */
  update(files: readonly FileReport[]): void {
    if (!this.element.open) return;
    this.file = files.find(({ path }) => path === this.file?.path);
    if (!this.file) this.element.close();
    else {
      this.drawHeading(this.file);
      this.load();
    }
  }

  private go(place: Place): void {
    this.place = place;
    const tab = (view: View): HTMLElement =>
      button(
        { 'data-key': view, 'aria-pressed': String(view === place.view) },
        () => this.go({ path: place.path, view }),
        VIEWS[view],
      );
    fill(this.tabs, tab('diff'), tab('history'), tab('blame'));
    this.drawBody([place, undefined]);
    this.load();
  }

  private readonly load = oneAtATime(async () => {
    const { place } = this;
    if (!place) return;
    const { path, view, event } = place;
    const answer = await ask(view, { path, limit: String(MOST_EVENTS), ...(event && { event }) });
    if (place === this.place) this.drawBody([place, answer]);
  });

  private readonly drawHeading = whenChanged((file: FileReport) => {
    const words = describeFile(file);
    const close = button(
      { class: 'close', 'data-key': 'close', 'aria-label': 'Close' },
      () => this.element.close(),
      '×',
    );
    const title = el('h2', { id: 'file-title', class: 'path' }, file.path);
    const facts = [status(fileTone(file), stateOf(file)), el('span', { class: `tag ${file.class}` }, file.class)];
    fill(this.heading, el('div', {}, title, facts), close, words && remedy(words.remedy));
  });

  private readonly drawBody = whenChanged(([place, answer]: [Place, Answers[View] | Words | undefined]) => {
    fill(this.body, answer ? this.view(place, answer) : empty('Loading…'));
  });

  private view({ path, event }: Place, answer: Answers[View] | Words): Child {
    if ('remedy' in answer) return problemCard(answer);
    if ('lines' in answer) return blameView(answer);
    if ('events' in answer) {
      const change = ({ id, what }: EventRow): Child =>
        button({ class: 'link', 'data-key': id }, () => this.showChange(path, id), what);
      if (answer.events.length === 0) return empty('No event has written or signed this file.');
      const caption = el('p', { class: 'caption' }, 'Writes and signatures, newest first. Each opens what it changed.');
      return [caption, eventTable(answer.events, change), answer.more && empty('For older events, use mnema log.')];
    }
    const compared = event ? `What event ${event} changed` : 'From the signed version to the file as it is now';
    const same = event ? 'It left the content as it was.' : 'There is no difference.';
    return [el('p', { class: 'caption' }, compared), answer.diff ? diffView(answer.diff) : empty(same)];
  }

  private showChange(path: string, event: string): void {
    this.go({ path, view: 'diff', event });
    this.body.focus();
  }
}
