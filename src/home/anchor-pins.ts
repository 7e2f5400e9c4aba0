/** What this machine has seen of a project's anchors. No rewrite of the trail or its config takes any of it back. */

import * as v from 'valibot';
import { groupBy } from '../base/collections.ts';
import { pathIn } from '../disk/path-in.ts';
import { StateFile } from '../disk/state-file.ts';
import { distinctProviders, ProviderConfig } from '../memory/providers.ts';
import { rootsOf } from '../verify/anchors/coverage.ts';
import { PinnedAnchor } from '../verify/anchors/evidence.ts';
import { changesRoot } from '../verify/anchors/known-providers.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import { anchorFolder } from './anchor-files.ts';
import type { ProjectStore } from './project-store.ts';

const Pins = v.object({
  providers: v.array(ProviderConfig),
  anchors: v.array(PinnedAnchor),
  /** The subjects of accepted findings that someone on this machine has confirmed. */
  confirmed: v.array(v.string()),
});

export class AnchorPins {
  private readonly file: StateFile<typeof Pins>;

  constructor(store: ProjectStore) {
    this.file = new StateFile(pathIn(anchorFolder(store), 'pins.json'), Pins, {
      providers: [],
      anchors: [],
      confirmed: [],
    });
  }

  read(): v.InferOutput<typeof Pins> {
    return this.file.read();
  }

  /** On first use a provider is pinned. Another root for a pinned address is pinned only when a person names it. */
  addProviders(configs: readonly ProviderConfig[], how: 'first-use' | 'named'): Promise<void> {
    return this.file.change((pins) => {
      const added = configs.filter((config) => how === 'named' || !changesRoot(config, pins.providers));
      return { ...pins, providers: distinctProviders([...pins.providers, ...added]) };
    });
  }

  confirm(subjects: readonly string[]): Promise<void> {
    return this.file.change((pins) => ({ ...pins, confirmed: [...new Set([...pins.confirmed, ...subjects])] }));
  }

  /**
   * Keeps the newest anchors of each provider and branch. One gives way only to another that covers
   * all its heads, and only if `mayDrop` agrees. So anchoring a rewritten trail replaces nothing.
   */
  addAnchors(
    { graph }: JudgedTrail,
    seen: readonly PinnedAnchor[],
    mayDrop: (pinned: PinnedAnchor) => boolean,
  ): Promise<void> {
    return this.file.change((pins) => {
      const kept = new Set(pins.anchors.filter((anchor) => !mayDrop(anchor)).map(({ id }) => id));
      const all = new Map(
        [...seen, ...pins.anchors].map(({ id, statement }) => [statement.provider + id, { id, statement }]),
      );
      const lines = groupBy(all.values(), ({ statement: it }) =>
        [it.provider, it.remote, it.branch, it.birth, it.pushed].join(' '),
      );
      const anchors = [...lines.values()].flatMap((line) => {
        const covered = new Set<string>();
        return line
          .sort((a, b) => furthest(b) - furthest(a))
          .filter((anchor) => {
            const adds = rootsOf(anchor).some((root) => !covered.has(root));
            if (adds && line.length > 1) for (const root of graph.ancestry(rootsOf(anchor))) covered.add(root);
            return adds || kept.has(anchor.id);
          });
      });
      return { ...pins, anchors };
    });
  }
}

function furthest({ statement }: PinnedAnchor): number {
  return statement.heads.reduce((most, head) => Math.max(most, Number.parseInt(head, 10)), 0);
}
