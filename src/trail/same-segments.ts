import { listTrail } from '../verify/listing.ts';
import { type Glance, glance } from './glance.ts';
import type { Survey } from './survey.ts';
import type { Workspace } from './workspace.ts';

/** Whether no segment has come or gone since a survey of this folder. Ask it `atRest`. */
export function hasSameSegments({ tree }: Workspace, { trail }: Survey): boolean {
  const names = new Set(listTrail(tree).segments);
  return names.size === trail.segments.length && trail.segments.every(({ name }) => names.has(name));
}

/** A glance, unless one that the same command took earlier still serves. Run it `atRest`. */
export function glanceAgain(workspace: Workspace, earlier: Glance | undefined, trust?: string): Glance {
  return earlier && hasSameSegments(workspace, earlier) ? earlier : glance(workspace, trust);
}
