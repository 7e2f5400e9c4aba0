/** How a command names files and trails, and finds those that were named, from wherever the person is. */
import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { EventLog } from '../query/event-log.ts';
import { relatedTrails } from '../workspace/related-trails.ts';
import { Remedies } from '../workspace/remedies.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { Context } from './context.ts';
import { err } from './terminal.ts';

/** The words for a trail and its files, in commands that work from the current folder. */
export interface TrailPlace {
  /** `mnema`, with `-C` or `--user` where the trail is not the nearest. */
  command: string;
  /** A file as an argument of that command. */
  argument(path: string): string;
  /** A file as a message names it. */
  name(path: string): string;
}

export function placeOf(root: string): TrailPlace {
  const remedies = new Remedies({ root });
  const { mnema: command } = remedies;
  const name = (path: string): string =>
    command === 'mnema' ? relative('.', join(root, path)) || '.' : join(root, path);
  return { command, argument: (path) => remedies.path(path), name };
}

/**
 * A file or a folder as the trail names it. Reports name files from the top of the trail, so an operand
 * that names nothing from the current folder, neither now nor in the trail, is tried from there.
 */
export async function namedPath(context: Context, workspace: Workspace, operand: string): Promise<string> {
  const path = context.pathIn(workspace, operand);
  const fromTop = workspace.pathOf(operand);
  const isThere = (it: string): boolean => !!fs.lstatSync(resolve(workspace.root, it), { throwIfNoEntry: false });
  if (!fromTop || fromTop === path || operand.startsWith('./') || isThere(path)) return path;
  const log = await EventLog.open(workspace);
  const isKnown = (it: string): boolean => !log.events({ paths: [it], kinds: ['write', 'sign'] }).next().done;
  return !isKnown(path) && (isThere(fromTop) || isKnown(fromTop)) ? fromTop : path;
}

/** The events of the nearest trail, then of the others that an agent in this folder works with. */
export async function openRelatedLogs(context: Context): Promise<EventLog[]> {
  const related = relatedTrails(context.folder, context.options);
  const own = related.length === 0 || related[0]?.kind === 'project' ? context.open() : undefined;
  const logs = own ? [await EventLog.open(own)] : [];
  for (const { root } of related.filter((it) => it.root !== own?.root)) {
    try {
      logs.push(await EventLog.open(new Workspace(root, { ...context.options, trust: undefined })));
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
      err.problem('unsure', {
        message: `the trail in ${root} is left out: ${error.message}`,
        remedy: `See why: ${placeOf(root).command} doctor`,
      });
    }
  }
  return logs;
}
