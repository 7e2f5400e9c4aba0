import { listTrail } from '../verify/listing.ts';
import type { Survey } from './survey.ts';
import type { Workspace } from './workspace.ts';

/** Whether no segment has come or gone since a survey of this folder. Ask it `atRest`. */
export function hasSameSegments({ tree }: Workspace, { trail }: Survey): boolean {
  const names = new Set(listTrail(tree).segments);
  return names.size === trail.segments.length && trail.segments.every(({ name }) => names.has(name));
}
