/** The trails that the server answers for: the one that it was started on, and those related to it. */
import { MnemaError } from '../base/errors.ts';
import { Monitor } from '../watch/monitor.ts';
import { type RelatedTrail, relatedTrails } from '../workspace/related-trails.ts';
import { Workspace } from '../workspace/workspace.ts';
import { answerers } from './answers.ts';

export interface ServedTrail {
  monitor: Monitor;
  answers: ReadonlyMap<string, (query: URLSearchParams) => Promise<object>>;
  /** The other trails that the page links to. */
  related(): RelatedTrail[];
}

const QUIET_MS = 40;

export class ServedTrails {
  private readonly first: Workspace;
  private readonly served = new Map<string, ServedTrail>();

  constructor(workspace: Workspace) {
    this.first = workspace;
  }

  at(root: string = this.first.root): ServedTrail {
    const trail = this.served.get(root) ?? this.open(root);
    this.served.set(root, trail);
    return trail;
  }

  private all(): RelatedTrail[] {
    return relatedTrails(this.first.root, this.first.options);
  }

  private open(root: string): ServedTrail {
    const { first } = this;
    if (root !== first.root && !this.all().some((trail) => trail.root === root))
      throw new MnemaError(
        'not-allowed',
        'that trail is not served here',
        'Open the address that `mnema serve` printed',
      );
    // An id that was given names the first trail's project, and no other.
    const options = { ...first.options, trust: undefined, env: { ...first.env, MNEMA_TRUST: undefined } };
    const monitor = new Monitor(root === first.root ? first : new Workspace(root, options), QUIET_MS);
    const related = (): RelatedTrail[] => this.all().filter((trail) => trail.root !== root);
    const everyTrail = (): Map<string, Monitor> =>
      new Map([first, ...this.all()].map((trail) => [trail.root, this.at(trail.root).monitor]));
    return { monitor, answers: new Map(Object.entries(answerers(monitor, everyTrail))), related };
  }
}
