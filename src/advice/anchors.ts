/** What `doctor` can say about anchors without asking any network. */

import { plural } from '../base/visible.ts';
import type { Checked } from '../check/check.ts';
import { Providers } from '../check/load-anchors.ts';
import { StampQueue } from '../home/anchor-queue.ts';
import { providerId, providerLabel } from '../memory/providers.ts';
import type { Advice } from '../report/report.ts';
import { uncoveredEvents } from '../verify/anchors/coverage.ts';
import type { Workspace } from '../workspace/workspace.ts';

export function anchorAdvice(workspace: Workspace, basis: NonNullable<Checked['basis']>, pending: number): Advice[] {
  const providers = new Providers(workspace, basis);
  const stored = providers
    .receipts()
    .flatMap(({ statement, paths }) => (statement && paths.length > 1 ? { statement } : []));
  const anchors = [...providers.pins.read().anchors, ...stored];
  const queue = new StampQueue(basis.store).read();
  return basis.settings.config.anchors.flatMap((config): Advice[] => {
    const id = providerId(config);
    const own = anchors.filter(({ statement }) => statement.provider === id);
    const events = uncoveredEvents(basis.trail, own) + pending;
    const waiting = queue.filter(({ provider }) => provider === id);
    const [oldest] = waiting.toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since));
    const unanchored = {
      code: 'unanchored',
      message: `${plural(events, 'event')} not anchored yet with ${providerLabel(config)}, as far as this machine knows`,
      remedy: 'Push, if the branch is on a remote, then run: mnema anchor',
    };
    const queued = oldest && {
      code: 'anchor-queued',
      message: `${plural(waiting.length, 'stamp')} waiting for ${providerLabel(config)} since ${oldest.since}: ${oldest.problem ?? 'no answer yet'}`,
      remedy: 'It is tried again by itself, as at the next push. To try now: mnema anchor',
    };
    return [...(events > 0 ? [unanchored] : []), ...(queued ? [queued] : [])];
  });
}
