import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { segmentsAt } from '../git/history.ts';
import { describeFinding } from '../report/wording.ts';
import { type Finding, isBreak } from '../verify/findings.ts';
import { readProject } from '../verify/keys.ts';
import { listTrail } from '../verify/listing.ts';
import { trailFindings } from '../verify/trail.ts';
import { type Survey, survey } from './survey.ts';
import type { Workspace } from './workspace.ts';

/** A survey of the working folder, with what is wrong as far as it can tell. */
export interface Glance extends Survey {
  findings: Finding[];
}

/**
 * The keys, heads and settings of the working folder, without reading a segment that was sound
 * before and without asking witnesses. It can tell that a trail is broken, never that it is intact.
 * With `content` it reads every segment after all. Run it `atRest`.
 */
export function glance(workspace: Workspace, trust?: string, cache: 'name' | 'content' = 'name'): Glance {
  const listing = listTrail(workspace.tree);
  const project = readProject(listing);
  if (!('id' in project)) throw refusal([project]);
  const { repository } = workspace;
  const committed = once(() => repository && segmentsAt(repository, 'HEAD'));
  const mayPark = (name: string): boolean =>
    workspace.storeOf(project.id).copies.has(name) && committed()?.has(name) === false;
  const surveyed = survey(workspace, workspace.tree, listing, project, { cache, trust, mayPark });
  const { finding } = surveyed.trust;
  return { ...surveyed, findings: [...(finding ? [finding] : []), ...trailFindings(surveyed.trail)] };
}

/** The error of an operation that will not build on these findings. */
export function refusal(findings: readonly Finding[]): MnemaError {
  const first = findings.find(isBreak) ?? findings[0];
  if (!first) throw new Error('there is no finding to refuse for');
  const { message, remedy } = describeFinding(first);
  const more = findings.length > 1 ? ` (mnema doctor lists ${findings.length - 1} more)` : '';
  return isBreak(first)
    ? new MnemaError('broken-trail', `the trail is broken: ${message}${more}`, remedy)
    : new MnemaError('unchecked', `the trail could not be checked: ${message}${more}`, remedy);
}
