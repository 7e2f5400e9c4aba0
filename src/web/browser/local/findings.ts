/** What needs attention, and what to run about it. */
import { plural } from '../../../base/visible.ts';
import type { Words } from '../../../findings/finding.ts';
import { needsAttention } from '../../../memory/state.ts';
import { byUrgency } from '../../../report/file-order.ts';
import { describeFile } from '../../../report/file-wording.ts';
import type { FileReport, FindingReport, Report } from '../../../report/report.ts';
import { describeRecord, fileTone, findingTone } from '../../../report/summary.ts';
import { type Child, el, update } from '../dom.ts';
import { card, problem } from '../parts.ts';
import { remedy } from './commands.ts';
import { fileTags } from './files.ts';
import { Portion } from './portion.ts';

/** The commands of this many problems are shown without a click. */
const OPENED = 2;

export class FindingsCard {
  readonly element = el('div', { class: 'stack' });
  private readonly portion = new Portion('problem', 20, 200, () => this.draw());
  private report?: Report;

  show(report: Report): void {
    this.report = report;
    this.draw();
  }

  private draw(): void {
    if (!this.report) return;
    const problems = [...this.report.findings, ...this.report.files.filter(needsAttention).sort(byUrgency)];
    const notes = describeRecord(this.report).map((text) => problem('note', text, el('p', {}, text)));
    const list = el('ul', { class: 'problems' }, this.portion.of(problems).map(entry), notes);
    const title = problems.length > 0 ? 'Needs attention' : 'On the record';
    const count = el('span', { class: 'muted' }, problems.length > 1 && plural(problems.length, 'problem'));
    const body = el('div', { class: 'scroll' }, list, this.portion.more(problems.length));
    update(this.element, problems.length + notes.length > 0 && card('findings', title, count, body));
  }
}

function entry(it: FindingReport | FileReport, index: number): HTMLElement {
  const body = (words: Words | undefined, tags: Child): HTMLElement =>
    el('details', { open: index < OPENED }, el('summary', {}, words?.message, tags), words && remedy(words.remedy));
  return 'code' in it
    ? problem(findingTone(it), it.id, body(it, el('span', { class: 'tag' }, `${it.code} ${it.id}`)))
    : problem(fileTone(it), it.path, body(describeFile(it), fileTags(it)));
}

/** In place of something that the server could not give. */
export function failureList({ message, remedy: text }: Words): HTMLElement {
  return el('ul', { class: 'problems' }, problem('unsure', 'failure', el('p', {}, message), remedy(text)));
}
