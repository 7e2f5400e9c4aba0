/** What a report says of each of the three layers. */

import { plural } from '../base/visible.ts';
import type { FindingCode } from '../findings/finding.ts';
import { COMPARED_WITH } from '../findings/segment-words.ts';
import type { LayerName } from '../findings/table.ts';
import { FINDINGS, isBreak } from '../findings/table.ts';
import type { FindingReport, Report } from './report.ts';
import { HMAC } from './summary.ts';

export interface Layer {
  /** `off` is for what was never set up. */
  result: 'fine' | 'failed' | 'unchecked' | 'off';
  detail: string;
}

export type Layers = Record<LayerName, Layer>;

const DISTRUST: readonly FindingCode[] = ['project-mismatch', 'project-replaced', 'unnamed-project'];

/** Whether the trail is known to be the project's. If not, nothing in it is shown as fine. */
export function isTrusted({ findings }: Report): boolean {
  return !findings.some(({ code }) => DISTRUST.includes(code));
}

/** The chain, where no finding speaks against it. */
function chainAtBest(report: Report): Layer {
  const { findings, events, witnesses } = report;
  if (!isTrusted(report)) return { result: 'unchecked', detail: "The events link up, but they may be anyone's" };
  if (findings.some(({ code }) => code === 'bad-attestation'))
    return { result: 'unchecked', detail: 'A trail file whose signature fails is not judged further' };
  const compared = witnesses
    .filter((it) => it === 'history' || it === 'pins')
    .map((it) => COMPARED_WITH[it])
    .join(' and ');
  return {
    result: 'fine',
    detail: `${plural(events.attested, 'event')} linked${compared && `, and compared with ${compared}`}`,
  };
}

function authenticityAtBest({ events, hmac }: Report): Layer {
  if (events.attested === 0) return { result: 'unchecked', detail: 'There is no signed event to check' };
  return { result: 'fine', detail: `Signed by certified keys; ${HMAC[hmac]}` };
}

function concerns({ code, witness }: FindingReport, layer: LayerName): boolean {
  return witness === 'anchors' ? layer === 'anchors' : FINDINGS[code].layers.includes(layer);
}

/** `anchors` is what holds for that layer unless a finding speaks against it. */
export function layersOf(report: Report, anchors: Layer): Layers {
  const judge = (layer: LayerName, otherwise: Layer): Layer => {
    const findings = report.findings.filter((finding) => concerns(finding, layer));
    if (findings.length === 0) return otherwise;
    const codes = [...new Set(findings.map(({ code }) => code))].join(', ');
    return {
      result: findings.some(isBreak) ? 'failed' : 'unchecked',
      detail: `${plural(findings.length, 'finding')}: ${codes}`,
    };
  };
  return {
    chain: judge('chain', chainAtBest(report)),
    authenticity: judge('authenticity', authenticityAtBest(report)),
    anchors: judge('anchors', anchors),
  };
}
