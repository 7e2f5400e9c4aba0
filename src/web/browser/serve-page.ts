/** The page of `mnema serve`. It shows a verdict only while the server stands behind it. */

import type { Words } from '../../findings/finding.ts';
import { isTrusted } from '../../report/layers.ts';
import type { Report } from '../../report/report.ts';
import type { Notice, Snapshot } from '../api.ts';
import { ActivityCard } from './activity-chart.ts';
import { ask, listen, oneAtATime, type Trouble } from './client.ts';
import { el, fill, whenChanged } from './dom.ts';
import { EventsCard } from './events.ts';
import { FileDialog } from './file-dialog.ts';
import { FilesCard } from './files.ts';
import { GraphCard } from './graph.ts';
import { masthead } from './parts.ts';
import { findingsCard, VerdictPanel } from './verdict.ts';

/** How long a verdict stays up after a change, so that a busy trail does not make the page flicker. */
const GRACE_MS = 1000;
const RESTART = 'Open the address that it prints when you run: mnema serve';

const TROUBLES: Record<Exclude<Trouble['type'], 'hidden'>, [string, Words]> = {
  gone: ['Not connected', { message: 'The server has gone away, so nothing is being checked.', remedy: RESTART }],
  silent: ['No answer', { message: 'The server is busy with a long check, or has stopped.', remedy: '' }],
  refused: ['No access', { message: "This address lacks the running server's token.", remedy: RESTART }],
};

const subject = el('span');
const pulse = el('span', { class: 'muted pulse' });
const verdict = new VerdictPanel();
const findings = el('div', { class: 'stack' });
const dialog = new FileDialog();
const files = new FilesCard((file) => dialog.open(file));
const graph = new GraphCard();
const activity = new ActivityCard();
const events = new EventsCard();
const pictures = el('div', { class: 'stack' }, activity.element, graph.element);
const columns = el('div', { class: 'columns' }, files.element, pictures);
const details = el('div', { class: 'stack', hidden: true }, findings, columns, events.element);

let grace: ReturnType<typeof setTimeout> | undefined;
/** The digest of the snapshot on show. A recheck that finds the same asks the server for nothing more. */
let shown: string | undefined;

const drawFindings = whenChanged((report: Report) => fill(findings, findingsCard(report)));
const refreshActivity = oneAtATime(async () => {
  const answer = await ask('activity');
  activity.show('bars' in answer ? answer : undefined);
});

function show(snapshot: Snapshot): void {
  const { report, layers, segments, folder, branch, digest, checkedAt } = snapshot;
  fill(pulse, `Live · checked at ${new Date(checkedAt).toLocaleTimeString(undefined, { hourCycle: 'h23' })}`);
  if (digest === shown) return;
  shown = digest;
  document.title = `${report.verdict} · ${folder} · mnema`;
  document.body.classList.toggle('doubtful', !isTrusted(report));
  details.hidden = false;
  fill(subject, folder, branch && el('span', { class: 'tag' }, branch));
  verdict.showReport(report, layers);
  // The pictures show the counts, which change with every event.
  drawFindings({ ...report, events: { attested: 0, pending: 0 } });
  files.show(report.files);
  graph.show({ segments, pending: report.events.pending, findings: report.findings });
  events.refresh();
  refreshActivity();
  dialog.update(report.files);
}

function doubt(): void {
  shown = undefined;
  document.title = 'mnema';
  document.body.classList.add('doubtful');
  fill(pulse);
}

function showChecking(): void {
  doubt();
  verdict.showBusy('The trail and the tracked files are being verified.');
}

function showNone(word: string, words: Words): void {
  doubt();
  details.hidden = true;
  dialog.update([]);
  verdict.showNone(word, words);
}

function hear(notice: Notice | Trouble): void {
  if (notice.type === 'heartbeat') return;
  if (notice.type === 'checking') {
    shown = undefined;
    grace ??= setTimeout(showChecking, GRACE_MS);
    return;
  }
  clearTimeout(grace);
  grace = undefined;
  if (notice.type === 'snapshot') show(notice.snapshot);
  else if (notice.type === 'hidden') showChecking();
  else if (notice.type === 'failure') showNone('Could not check', notice.failure);
  else showNone(...TROUBLES[notice.type]);
}

fill(document.body, masthead(subject, pulse), el('main', { class: 'stack' }, verdict.element, details), dialog.element);
showChecking();
void listen(hear);
