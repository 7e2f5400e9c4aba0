/** One tracked file: what differs from its signed version, its history, and where each line came from. */

import { describeFile } from '../../../report/file-wording.ts';
import type { FileReport } from '../../../report/report.ts';
import { fileTone, stateOf } from '../../../report/summary.ts';
import { type Answers, type EventRow, MOST_EVENTS } from '../../api.ts';
import { button, type Child, el, update } from '../dom.ts';
import { empty, status } from '../parts.ts';
import { ask, type Failure, isFailure, refresher } from './client.ts';
import { remedy } from './commands.ts';
import { eventTable } from './events.ts';
import { blameView, diffView } from './file-views.ts';
import { fileTags } from './files.ts';
import { failureList } from './findings.ts';
import { Portion } from './portion.ts';
import { Sheet } from './sheet.ts';

const VIEWS = { diff: 'Diff', history: 'History', blame: 'Blame' } as const;
type View = keyof typeof VIEWS;

const LINES_AT_ONCE = 2000;

export class FileDialog {
  readonly sheet = new Sheet('file');
  private file?: FileReport;
  /** `event` asks for the diff of that event, in place of the one against the signed version. */
  private place?: { view: View; event?: string; lines: Portion; answer?: Answers[View] | Failure };

  open(file: FileReport): void {
    this.file = file;
    this.go(file.state === 'verified' ? 'history' : 'diff');
    this.sheet.open();
  }

  /** Follows a new verification. With no files, or none of this name, it closes. */
  follow(files: readonly FileReport[]): void {
    if (!this.sheet.element.open) return;
    this.file = files.find(({ path }) => path === this.file?.path);
    if (!this.file) this.sheet.element.close();
    else {
      this.draw();
      this.load();
    }
  }

  private go(view: View, event?: string): void {
    this.place = { view, event, lines: new Portion('line', LINES_AT_ONCE, LINES_AT_ONCE, () => this.draw()) };
    this.draw();
    this.load();
  }

  private readonly load = refresher(async () => {
    const { place, file } = this;
    if (!place || !file) return undefined;
    const { view, event } = place;
    place.answer = await ask(view, { path: file.path, limit: String(MOST_EVENTS), ...(event && { event }) });
    this.draw();
    return place.answer;
  });

  private draw(): void {
    const { file, place, sheet } = this;
    if (!file || !place) return;
    const tab = (view: View): HTMLElement =>
      button({ 'aria-pressed': String(view === place.view) }, () => this.go(view), VIEWS[view]);
    const tabs = el(
      'nav',
      { class: 'tabs', 'aria-label': 'Views of the file' },
      tab('diff'),
      tab('history'),
      tab('blame'),
    );
    const words = describeFile(file);
    sheet.drawHeader(file.path, [status(fileTone(file), stateOf(file)), fileTags(file)], tabs);
    update(sheet.body, place.answer ? this.view(place.answer, place.lines, place.event) : empty('Loading…'));
    update(sheet.footer, words && remedy(words.remedy));
  }

  private view(answer: Answers[View] | Failure, lines: Portion, event?: string): Child {
    if (isFailure(answer)) return failureList(answer);
    if ('lines' in answer) return blameView(answer, lines);
    if ('events' in answer) {
      const change = ({ id, what }: EventRow): Child => button({ class: 'link' }, () => this.showChange(id), what);
      if (answer.events.length === 0) return empty('No event has written or signed this file.');
      const caption = el('p', { class: 'caption' }, 'Writes and signatures, newest first. Each opens what it changed.');
      return [caption, eventTable(answer.events, change), answer.more && empty('For older events, use mnema log.')];
    }
    const compared = event ? `What event ${event} changed` : 'From the signed version to the file as it is now';
    const same = event ? 'It left the content as it was.' : 'There is no difference.';
    return [el('p', { class: 'caption' }, compared), answer.diff ? diffView(answer.diff, lines) : empty(same)];
  }

  private showChange(event: string): void {
    this.go('diff', event);
    this.sheet.body.focus();
  }
}
