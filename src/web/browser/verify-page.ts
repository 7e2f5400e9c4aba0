/** `verify.html`: checks a bundle in the browser. It stores nothing and sends nothing. */
import { plural } from '../../base/visible.ts';
import type { BundleReport } from '../../report/bundle-report.ts';
import { isTrusted, layersOf } from '../../report/layers.ts';
import type { BundleAnswer, BundleJob } from './bundle-worker.ts';
import { el, fill } from './dom.ts';
import { FilesCard } from './files.ts';
import { GraphCard } from './graph.ts';
import { card, masthead, time } from './parts.ts';
import { findingsCard, problem, VerdictPanel } from './verdict.ts';

/** The build puts `bundle-worker.ts` here, since a page on disk cannot load a worker from another file. */
declare const BUNDLE_WORKER: string;

const workerUrl = URL.createObjectURL(new Blob([BUNDLE_WORKER], { type: 'text/javascript' }));
const chooser = el('input', { id: 'bundle', type: 'file' });
const chosen = el('strong', {}, 'Drop a bundle here');
const hint = el('span', {}, 'or choose the file');
const dropZone = el('label', { class: 'drop' }, chooser, chosen, hint);
const trust = el('textarea', { id: 'trust', rows: 2, spellcheck: 'false', placeholder: '64 hexadecimal digits' });
const verdict = new VerdictPanel();
const details = el('div', { class: 'stack' });
let file: File | undefined;
let worker: Worker | undefined;

/** Whatever was shown goes at once: it was about another file, or another id. */
function check(): void {
  worker?.terminate();
  if (!file) return;
  fill(chosen, file.name);
  fill(hint, 'Drop or choose another');
  fill(details);
  verdict.element.hidden = false;
  verdict.showBusy('Reading the bundle');
  const started = new Worker(workerUrl);
  worker = started;
  started.addEventListener('message', ({ data }: MessageEvent<BundleAnswer>) => worker === started && show(data));
  started.addEventListener('error', () => {
    const remedy = 'Check it on the command line: mnema audit verify --bundle <file> --trust <id>';
    if (worker === started) show({ failure: { message: 'this browser could not run the verifier', remedy } });
  });
  started.postMessage({ file, trust: trust.value.trim() || undefined } satisfies BundleJob);
}

function show(answer: BundleAnswer): void {
  if ('progress' in answer) verdict.showBusy(`${answer.progress[0]} of ${plural(answer.progress[1], 'segment')}`);
  else if ('failure' in answer) verdict.showNone('Could not check', answer.failure);
  else showReport(answer.report);
}

function showReport(report: BundleReport): void {
  const { notChecked, newest, segments } = report;
  verdict.showReport(
    report,
    layersOf(report, { result: 'unchecked', detail: 'Neither receipts nor remote anchors are read here' }),
  );
  details.classList.toggle('doubtful', !isTrusted(report));
  const gaps = notChecked.map((gap) => problem('unsure', gap));
  const age = newest && el('span', { class: 'muted' }, 'The newest attested event claims ', time(newest));
  const [files, graph] = [new FilesCard(), new GraphCard()];
  fill(
    details,
    findingsCard(report),
    card('not-checked', 'Not checked', age, el('ul', { class: 'problems' }, gaps)),
    el('div', { class: 'columns' }, files.element, graph.element),
  );
  files.show(report.files);
  graph.show({ segments, pending: 0, findings: report.findings });
}

function choose(files: FileList | null | undefined): void {
  file = files?.[0] ?? file;
  // So that choosing the same file again, after it has changed, is a change.
  chooser.value = '';
  check();
}

chooser.addEventListener('change', () => choose(chooser.files));
trust.addEventListener('input', check);
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  choose(event.dataTransfer.files);
});

const idField = el(
  'div',
  { class: 'field' },
  el('label', { for: 'trust' }, 'Project id'),
  trust,
  el('p', { class: 'muted' }, 'Get it from a member of the project, by another way than the bundle came.'),
);
verdict.element.hidden = true;
fill(
  document.body,
  masthead('verify a bundle', el('span', { class: 'muted' }, 'Runs in this browser. Nothing is sent anywhere.')),
  el(
    'main',
    { class: 'stack' },
    el('section', { class: 'card inputs', 'aria-label': 'What to check' }, dropZone, idField),
    verdict.element,
    details,
  ),
);
