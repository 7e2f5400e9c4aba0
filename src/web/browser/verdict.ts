/** The top of both pages: the verdict, the three layers, and what to do about each finding. */
import { plural } from '../../base/visible.ts';
import type { Words } from '../../findings/finding.ts';
import { LAYERS } from '../../findings/table.ts';
import { isDrift } from '../../memory/state.ts';
import { describeFile } from '../../report/file-wording.ts';
import type { Layer, Layers } from '../../report/layers.ts';
import type { Report } from '../../report/report.ts';
import {
  describeRecord,
  describeTrust,
  describeVerdict,
  fileTone,
  findingTone,
  type Tone,
  VERDICT_TONES,
} from '../../report/summary.ts';
import type { Verdict } from '../../verify/outcome.ts';
import { type Child, el, fill, whenChanged } from './dom.ts';
import { card, mark, remedy, status } from './parts.ts';

const VERDICTS: Record<Verdict, string> = {
  intact: 'Intact',
  drift: 'Drift',
  unknown: 'Could not check',
  broken: 'Broken',
};

const RESULTS: Record<Layer['result'], [Tone, string]> = {
  fine: ['good', 'Checked and fine'],
  failed: ['bad', 'Failed'],
  unchecked: ['unsure', 'Could not check'],
  off: ['note', 'Not set up'],
};

/** Past this many, findings and drifted files are counted and not listed. */
const MOST_FINDINGS = 200;
const MOST_FILES = 5;

interface Shown {
  /** `none` while there is no report to show. */
  verdict: Verdict | 'none';
  tone: Tone;
  word: string;
  sentence: string;
  next?: string;
  project?: [id: string, trust: string];
  layers?: Layers;
}

export class VerdictPanel {
  private readonly headline = el('div', { class: 'headline', role: 'status' });
  private readonly layers = el('ol', { class: 'layers', 'aria-label': 'The three layers' });
  readonly element = el('section', { id: 'verdict', 'aria-label': 'Verdict' }, this.headline, this.layers);

  showReport(report: Report, layers: Layers): void {
    const { verdict, project } = report;
    this.draw({
      verdict,
      tone: VERDICT_TONES[verdict],
      word: VERDICTS[verdict],
      sentence: describeVerdict(report),
      // Where an id is still to be given, showing the claimed one would invite copying it.
      project: project && report.trust ? [project, describeTrust(report)] : undefined,
      layers,
    });
  }

  /** For when there is no verdict. Every layer then reads as not checked. */
  showNone(word: string, words: Partial<Words>): void {
    this.draw({ verdict: 'none', tone: 'unsure', word, sentence: words.message ?? '', next: words.remedy });
  }

  showBusy(sentence: string): void {
    this.draw({ verdict: 'none', tone: 'note', word: 'Checking…', sentence });
  }

  private readonly draw = whenChanged(({ verdict, tone, word, sentence, next, project, layers }: Shown) => {
    this.element.className = `card ${tone}`;
    this.element.dataset.verdict = verdict;
    const words = el('div', {}, el('h2', {}, word), el('p', { class: 'sentence' }, sentence), next && remedy(next));
    const identity = project && el('p', { class: 'project' }, `Project, ${project[1]}`, el('code', {}, project[0]));
    fill(this.headline, mark(tone), words, identity);
    const absent: [Tone, string] = tone === 'note' ? ['note', 'Not checked yet'] : RESULTS.unchecked;
    fill(
      this.layers,
      LAYERS.map((name, index) => {
        const layer = layers?.[name];
        return el(
          'li',
          { class: 'layer', 'data-layer': name, 'data-result': layer?.result ?? 'unchecked' },
          el('h3', {}, `Layer ${index + 1} · ${name}`),
          status(...(layer ? RESULTS[layer.result] : absent)),
          layer && el('p', {}, layer.detail),
        );
      }),
    );
  });
}

export function problem(tone: Tone, words: Partial<Words>, tag?: string): HTMLElement {
  const message = el('p', {}, words.message, tag && el('span', { class: 'tag' }, tag));
  return el('li', {}, mark(tone), el('div', {}, message, words.remedy && remedy(words.remedy)));
}

/** In place of something that the server could not give. */
export function problemCard(words: Words): HTMLElement {
  return el('ul', { class: 'problems' }, problem('unsure', words));
}

/** The findings, the files that drifted or could not be read, and what stays on the record. */
export function findingsCard(report: Report): Child {
  const { findings } = report;
  const files = report.files.filter(
    (file) => isDrift(file) || (file.state === 'unknown' && file.reason !== 'trail-broken'),
  );
  const rest = (count: number, noun: string): Child =>
    count > 0 && problem('note', { message: `and ${plural(count, `more ${noun}`)}` });
  const needsAttention = findings.length + files.length > 0;
  const notes = describeRecord(report);
  if (!needsAttention && notes.length === 0) return undefined;
  const list = el(
    'ul',
    { class: 'problems' },
    findings.slice(0, MOST_FINDINGS).map((it) => problem(findingTone(it), it, `${it.code} ${it.id}`)),
    rest(findings.length - MOST_FINDINGS, 'finding'),
    files.slice(0, MOST_FILES).map((file) => problem(fileTone(file), describeFile(file) ?? {})),
    rest(files.length - MOST_FILES, 'file'),
    notes.map((message) => problem('note', { message })),
  );
  return card('findings', needsAttention ? 'Needs attention' : 'On the record', undefined, list);
}
