/** The top of the local page: the verdict and the three layers. */
import type { Words } from '../../../findings/finding.ts';
import { LAYERS } from '../../../findings/table.ts';
import type { Layer, Layers } from '../../../report/layers.ts';
import type { Report } from '../../../report/report.ts';
import { describeTrust, describeVerdict, type Tone } from '../../../report/summary.ts';
import { type Child, el } from '../dom.ts';
import { drawVerdict, type Headline, status, verdictHeadline } from '../parts.ts';
import { remedy } from './commands.ts';

const RESULTS: Record<Layer['result'], [Tone, string]> = {
  fine: ['good', 'Checked and fine'],
  failed: ['bad', 'Failed'],
  unchecked: ['unsure', 'Could not check'],
  off: ['note', 'Not set up'],
};

export class VerdictPanel {
  readonly element = el('section', { id: 'verdict', 'aria-label': 'Verdict' });
  /** The id and how it is trusted. It stays up during a check, since someone may be copying it. */
  private project?: [id: string, trust: string];

  showReport(report: Report, layers: Layers): void {
    this.project = report.project && report.trust ? [report.project, describeTrust(report)] : undefined;
    this.draw(verdictHeadline(report.verdict, describeVerdict(report)), layers);
  }

  /** For when there is no verdict. Every layer then reads as not checked. */
  showNone(word: string, words: Words): void {
    this.project = undefined;
    this.draw({ verdict: 'none', tone: 'unsure', word, sentence: words.message }, undefined, remedy(words.remedy));
  }

  showBusy(sentence: string): void {
    this.draw({ verdict: 'none', tone: 'note', word: 'Checking…', sentence });
  }

  private draw(headline: Headline, layers?: Layers, next?: Child): void {
    const { project } = this;
    const aside = project && el('p', { class: 'project' }, `Project, ${project[1]}`, el('code', {}, project[0]));
    const absent: [Tone, string] = headline.tone === 'note' ? ['note', 'Not checked yet'] : RESULTS.unchecked;
    const items = LAYERS.map((name, index) => {
      const layer = layers?.[name];
      return el(
        'li',
        { class: 'layer', 'data-layer': name, 'data-result': layer?.result ?? 'unchecked' },
        el('h3', {}, `Layer ${index + 1} · ${name}`),
        status(...(layer ? RESULTS[layer.result] : absent)),
        el('p', {}, layer?.detail),
      );
    });
    const below = el('ol', { class: 'layers', 'aria-label': 'The three layers' }, items);
    drawVerdict(this.element, headline, { next, aside, below });
  }
}
