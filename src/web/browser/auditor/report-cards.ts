/** A bundle's report on the page. Every row is drawn, so that a print has them all. */
import type { ReportSection, ToldProblem, ToldReport } from '../../../report/auditor/sections.ts';
import { reportText } from '../../../report/auditor/text.ts';
import type { BundleReport } from '../../../report/bundle-report.ts';
import { button, type Child, el } from '../dom.ts';
import { card, mark, problem, table } from '../parts.ts';

export function reportCards({ problems, sections }: ToldReport): Child {
  return [
    problems.length > 0 &&
      card('findings', 'What is wrong', undefined, el('ul', { class: 'problems' }, problems.map(entry))),
    sections.map(sectionCard),
  ];
}

function entry({ tone, message, remedy, detail }: ToldProblem): HTMLElement {
  const forEngineers = detail && el('small', { class: 'detail' }, `For an engineer: ${detail}`);
  return problem(tone, message, el('p', {}, message), el('p', { class: 'muted' }, remedy), forEngineers);
}

function sectionCard({ id, title, note, headings, rows }: ReportSection): HTMLElement {
  const drawn = rows.map(({ tone, cells }) =>
    el(
      'tr',
      { 'data-tone': tone },
      cells.map((text, column) => {
        const content = /^[0-9a-f]{64}$/.test(text) ? el('code', { class: 'digest' }, text) : text;
        return el('td', {}, tone && column === 0 ? el('span', { class: 'marked' }, mark(tone), content) : content);
      }),
    ),
  );
  const body = headings ? table(headings, drawn) : el('table', { class: 'facts' }, el('tbody', {}, drawn));
  return card(id, title, undefined, note && el('p', { class: 'caption' }, note), body);
}

export function saveButtons(report: BundleReport, told: ToldReport, bundleName: string): HTMLElement {
  const save = (ending: string, text: string): void => {
    const href = URL.createObjectURL(new Blob([text], { type: 'text/plain;charset=utf-8' }));
    el('a', { href, download: `${bundleName}.report.${ending}` }).click();
  };
  return el(
    'div',
    { class: 'actions' },
    button({ class: 'action' }, () => print(), 'Print, or save as PDF'),
    button({ class: 'action' }, () => save('txt', reportText(told)), 'Save the report'),
    button({ class: 'action' }, () => save('json', `${JSON.stringify(report, null, 2)}\n`), 'Save it as JSON'),
  );
}
