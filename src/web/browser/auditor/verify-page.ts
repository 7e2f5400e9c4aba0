/** `verify.html`: checks a bundle in the browser. It stores nothing and sends nothing. */
import { plural } from '../../../base/visible.ts';
import type { Words } from '../../../findings/finding.ts';
import { tellReport } from '../../../report/auditor/sections.ts';
import type { BundleReport } from '../../../report/bundle-report.ts';
import { el, fill } from '../dom.ts';
import { drawVerdict, masthead, verdictHeadline } from '../parts.ts';
import type { BundleAnswer, BundleJob } from './bundle-worker.ts';
import { reportCards, saveButtons } from './report-cards.ts';

/** The build puts `bundle-worker.ts` here, since a page on disk cannot load a worker from another file. */
declare const BUNDLE_WORKER: string;

const workerUrl = URL.createObjectURL(new Blob([BUNDLE_WORKER], { type: 'text/javascript' }));
const chooser = el('input', { id: 'bundle', type: 'file' });
const chosen = el('strong');
const hint = el('span');
const dropZone = el('label', { class: 'drop' }, chooser, chosen, hint);
const trust = el('textarea', { id: 'trust', rows: 3, spellcheck: 'false', placeholder: '64 digits and letters' });
const verdict = el('section', { id: 'verdict', 'aria-label': 'Verdict', hidden: true });
const details = el('div', { class: 'stack' });
let file: File | undefined;
let worker: Worker | undefined;

/** Whatever was shown goes at once: it was about another file, or another id. */
function clear(): void {
  worker?.terminate();
  worker = undefined;
  fill(chosen, file?.name ?? 'Drop a bundle here');
  fill(hint, file ? 'Drop or choose another' : 'or choose the file');
  fill(details);
}

function check(): void {
  if (!file) return;
  clear();
  showBusy('Reading the bundle');
  const { name } = file;
  const started = new Worker(workerUrl);
  worker = started;
  started.addEventListener('message', ({ data }: MessageEvent<BundleAnswer>) => {
    if (worker !== started) return;
    if ('progress' in data)
      showBusy(`${data.progress[0].toLocaleString('en')} of ${plural(data.progress[1], 'record')}`);
    else if ('failure' in data) showFailure(data.failure);
    else showReport(data.report, name);
  });
  started.addEventListener('error', () => {
    const remedy = 'Try a current Firefox or Chrome, or the command: mnema audit verify --bundle <file> --trust <id>';
    if (worker === started) showFailure({ message: 'this browser could not run the verifier', remedy });
  });
  started.postMessage({ file, trust: trust.value.trim() || undefined } satisfies BundleJob);
}

function showBusy(sentence: string): void {
  verdict.hidden = false;
  drawVerdict(verdict, { verdict: 'none', tone: 'note', word: 'Checking…', sentence });
}

function showFailure({ message, remedy }: Words): void {
  const sentence = `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
  const next = el('p', { class: 'advice' }, `${remedy}.`);
  verdict.hidden = false;
  drawVerdict(verdict, { verdict: 'none', tone: 'unsure', word: 'Could not check', sentence }, { next });
}

function showReport(report: BundleReport, name: string): void {
  const told = tellReport(report);
  const headline = verdictHeadline(told.verdict, told.sentence);
  const word =
    told.verdict === 'drift' ? 'Not as signed' : told.verdict === 'broken' ? 'Not to be trusted' : headline.word;
  const next = el('p', { class: 'advice' }, told.advice);
  drawVerdict(verdict, { ...headline, word }, { next, below: saveButtons(report, told, name) });
  fill(details, reportCards(told));
}

/** A verdict on one of several files would be taken for a verdict on all. */
function choose([first, ...others]: readonly File[], hasFolder = false): void {
  // So that choosing the same file again, after it has changed, is a change.
  chooser.value = '';
  if (!first) return;
  file = hasFolder || others.length > 0 ? undefined : first;
  clear();
  if (others.length > 0) {
    const message = `${others.length + 1} files were dropped at once, and none was checked`;
    showFailure({ message, remedy: 'Drop one bundle at a time' });
  } else if (hasFolder)
    showFailure({
      message: 'that is a folder, and a bundle is one file',
      remedy: 'Open it, and drop the bundle itself',
    });
  else check();
}

chooser.addEventListener('change', () => choose([...(chooser.files ?? [])]));
trust.addEventListener('input', check);
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  const { files, items = [] } = event.dataTransfer ?? {};
  if (!files?.length) return;
  event.preventDefault();
  choose(
    [...files],
    [...items].some((item) => item.webkitGetAsEntry()?.isDirectory),
  );
});

const idField = el(
  'div',
  { class: 'field' },
  el('label', { for: 'trust' }, 'Project id'),
  trust,
  el('p', { class: 'muted' }, 'Get it from a member of the project, by another way than the bundle came.'),
);
clear();
fill(
  document.body,
  masthead('verify a bundle', el('span', { class: 'muted' }, 'Runs in this browser. Nothing is sent anywhere.')),
  el(
    'main',
    { class: 'stack' },
    el('section', { class: 'card inputs', 'aria-label': 'What to check' }, dropZone, idField),
    verdict,
    details,
  ),
);
