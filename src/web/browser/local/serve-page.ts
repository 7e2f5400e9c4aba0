/** The page of `mnema serve`. It shows a verdict only while the server stands behind it. */

import type { Words } from '../../../findings/finding.ts';
import { isTrusted } from '../../../report/layers.ts';
import type { Notice, Snapshot } from '../../api.ts';
import { el, fill, update } from '../dom.ts';
import { masthead, timeText } from '../parts.ts';
import { ActivityCard } from './activity-chart.ts';
import { listen, type Trouble } from './client.ts';
import { setCommandFolder } from './commands.ts';
import { CoverageCard } from './coverage.ts';
import { EventsCard } from './events.ts';
import { PublishersCard, relatedLinks, testsCard } from './extras.ts';
import { FileDialog } from './file-dialog.ts';
import { FilesCard } from './files.ts';
import { FindingsCard } from './findings.ts';
import { GraphCard } from './graph.ts';
import { onLink } from './links.ts';
import { SessionDialog } from './session-dialog.ts';
import { VerdictPanel } from './verdict.ts';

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
const related = el('nav', { class: 'related', 'aria-label': 'Related trails' });
const verdict = new VerdictPanel();
const findings = new FindingsCard();
const fileDialog = new FileDialog();
const sessionDialog = new SessionDialog();
const files = new FilesCard();
const graph = new GraphCard();
const activity = new ActivityCard();
const events = new EventsCard();
const tests = el('div', { class: 'stack' });
const publishers = new PublishersCard();
const coverage = new CoverageCard();
const pictures = el('div', { class: 'stack' }, activity.element, graph.element);
const details = el(
  'div',
  { class: 'stack', hidden: true },
  findings.element,
  el('div', { class: 'columns' }, files.element, pictures),
  el('div', { class: 'beside' }, coverage.element, el('div', { class: 'stack' }, tests, publishers.element)),
  events.element,
);

let grace: ReturnType<typeof setTimeout> | undefined;
let latest: Snapshot | undefined;
/** The digest of the snapshot on show. A recheck that finds the same asks the server for nothing more. */
let shown: string | undefined;

function show(snapshot: Snapshot): void {
  const { report, layers, root, folder, branch, digest, checkedAt } = snapshot;
  update(pulse, `Live · checked at ${timeText(checkedAt, 'clock')}`);
  if (digest === shown) return;
  // These two read every tracked file again, so a new event alone does not ask for them.
  if (snapshot.filesDigest !== latest?.filesDigest) for (const card of [coverage, publishers]) card.refresh();
  [latest, shown] = [snapshot, digest];
  setCommandFolder(root);
  document.title = `${report.verdict} · ${folder} · mnema`;
  document.body.classList.toggle('doubtful', !isTrusted(report));
  details.hidden = false;
  update(subject, folder, branch && el('span', { class: 'tag' }, branch));
  update(related, relatedLinks(snapshot));
  update(tests, testsCard(snapshot));
  verdict.showReport(report, layers);
  findings.show(report);
  files.show(report.files);
  graph.show(snapshot.graph);
  fileDialog.follow(report.files);
  for (const card of [events, activity, sessionDialog]) card.refresh();
}

function doubt(): void {
  shown = undefined;
  document.title = 'mnema';
  document.body.classList.add('doubtful');
  update(pulse);
}

function showChecking(): void {
  doubt();
  verdict.showBusy('The trail and the tracked files are being verified.');
}

function showNone(word: string, words: Words): void {
  doubt();
  details.hidden = true;
  fileDialog.follow([]);
  sessionDialog.sheet.element.close();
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

onLink((destination) => {
  if ('span' in destination) events.showSpan(destination.span);
  else if ('session' in destination) sessionDialog.open(destination.session);
  else {
    const file = latest?.report.files.find(({ path }) => path === destination.file);
    if (file) fileDialog.open(file);
  }
});
// The address names the trail, and nothing that was shown of one may stay for another.
addEventListener('hashchange', () => location.reload());

fill(document.body, masthead(subject, [related, pulse]), el('main', { class: 'stack' }, verdict.element, details));
document.body.append(fileDialog.sheet.element, sessionDialog.sheet.element);
showChecking();
void listen(hear);
