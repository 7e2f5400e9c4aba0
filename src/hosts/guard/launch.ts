/** The guard before a program starts: `mnema run`. */

import { basename } from 'node:path';
import { ifHomeWritable } from '../../disk/state-file.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import type { WorkspaceOptions } from '../../workspace/workspace.ts';
import { HOSTS, setupOf } from '../hosts.ts';
import { installationsOf } from '../install/receipts.ts';
import { sessionTrails } from '../trails.ts';
import { guardTrails } from './check.ts';
import { isGrave } from './concerns.ts';
import { noteBlock, warnedVersions, withKeys } from './state.ts';
import { BLOCK_HEADING, forThePerson, warningHeading } from './words.ts';

export interface LaunchCheck {
  /** `broken` also if a check failed. Undefined if the program may start. */
  refusal?: 'broken' | 'drift';
  /** What to tell the person. */
  text?: string;
  /** The trails in which a review could lift the refusal. */
  reviewable: string[];
}

/** Where the program is a host that mnema knows, only the files that it loads can stop it. */
export async function checkLaunch(program: string, folder: string, options: WorkspaceOptions): Promise<LaunchCheck> {
  const host = HOSTS.find((it) => it.program === basename(program).replace(/\.(exe|cmd)$/i, ''));
  // A host that is not bound to a project loads from a workspace of its own, wherever it is started.
  const setup =
    host?.editsItself && (await setupOf(host, { current: folder, env: options.env ?? process.env, options }));
  const home = homeOf(options);
  const installations = (host ? [host] : HOSTS).flatMap(({ name }) => installationsOf(home, name));
  const memory = [...(setup?.named ?? []), ...installations.flatMap(({ outside = [] }) => outside)];
  const trails = sessionTrails({ folders: [folder], memory }, options);
  const concerns = (await guardTrails({ folders: [folder], memory, trails, host: host?.name, options })).flatMap(
    (it) => it.concerns,
  );
  const blockers = concerns.filter(({ level }) => level === 'block');
  if (blockers.length > 0) {
    for (const { root } of trails) noteBlock(home, root);
    const isBroken = blockers.some(({ file }) => !file || file.state === 'unknown');
    const reviewable = blockers.filter(({ branch }) => !isBroken && !branch).map(({ trail }) => trail.root);
    const text = forThePerson(BLOCK_HEADING, blockers, { folder, options });
    return { refusal: isBroken ? 'broken' : 'drift', text, reviewable: [...new Set(reviewable)] };
  }
  const heard = new Set(warnedVersions(home).read());
  const news = concerns.filter((concern) => !heard.has(concern.key) || isGrave(concern));
  await ifHomeWritable(() =>
    warnedVersions(home).change((all) =>
      withKeys(
        all,
        news.map(({ key }) => key),
      ),
    ),
  );
  return { text: news[0] && forThePerson(warningHeading(news), news, { folder, options }), reviewable: [] };
}
