/** Gathers the signatures and logged writes of every file, from the segments that count and from the journal. */

import type { Step } from '../memory/history.ts';
import { Ledger } from '../memory/ledger.ts';
import type { WriteStep } from './contents.ts';
import type { SoundSegment } from './segment.ts';
import { addSignatures } from './signed.ts';
import type { JudgedTrail } from './trail.ts';

export function buildLedger({ attested, graph, waiting }: JudgedTrail, pending: readonly WriteStep[] = []): Ledger {
  const segments = waiting.size > 0 ? attested.filter(({ root }) => !waiting.has(root)) : attested;
  const inFull = (path: string): Step[] => {
    const own = (steps: readonly WriteStep[] = []): WriteStep[] => steps.filter((step) => step[0] === path);
    const sealed = segments.flatMap((segment) => {
      const { steps, stepsInFull } = segment.contents;
      return own(steps).length > 0 ? own(stepsInFull?.() ?? steps).map((step) => stepOf(step, segment)) : [];
    });
    return [...sealed, ...own(pending).map((step) => stepOf(step))];
  };
  const hasRuns = segments.some(({ contents }) => contents.stepsInFull);
  const ledger = new Ledger((later, earlier) => graph.reaches(later, earlier), hasRuns ? inFull : undefined);
  segments.forEach((segment) => {
    addSignatures(ledger, segment);
    segment.contents.steps?.forEach((step) => {
      ledger.addStep(step[0], stepOf(step, segment));
    });
  });
  for (const step of pending) ledger.addStep(step[0], stepOf(step));
  return ledger;
}

function stepOf({ 1: before, 2: after, 3: marks }: WriteStep, segment?: SoundSegment): Step {
  const step = { before, after, segment: segment?.root, mayRestart: segment?.format === 1 };
  return marks ? { ...step, ...marks } : step;
}
