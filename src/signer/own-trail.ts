/** The signer's record of its requests and decisions: a trail like any other, in a folder of its home. */
import { init } from '../approve/init.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Writer } from '../write/writer.ts';
import { RateLimit } from './rate-limit.ts';
import type { Refusal } from './refusal.ts';

const LONGEST_TEXT = 500;
const MOST_PATHS = 50;
/** Refusals past this rate are recorded as a count, so that nobody can fill the disk with them. */
const REFUSALS_PER_SECOND = 20;
const COUNT_EVERY_MS = 1000;

/** What is known of a request so far. It never holds the content of a file. */
export interface SignerEntry {
  route: string;
  project?: string;
  nonce?: string;
  namespace?: string;
  root?: string;
  events?: number;
  paths?: string[];
  /** The fingerprint of the key that is to be certified. */
  key?: string;
}

export type SignerDecision = 'signed' | 'asked' | 'approved' | 'wants-evidence' | 'answered';

export class OwnTrail {
  private readonly writer: Writer;
  private readonly rateLimit = new RateLimit(REFUSALS_PER_SECOND);
  private uncounted = 0;
  private timer?: NodeJS.Timeout;

  private constructor(writer: Writer) {
    this.writer = writer;
  }

  static async open(workspace: Workspace): Promise<OwnTrail> {
    if (!workspace.claimedProject()) await init(workspace);
    return new OwnTrail(await Writer.open(workspace));
  }

  /** Resolves once the decision is on disk. No signature leaves before that. */
  decided(entry: SignerEntry, decision: SignerDecision): Promise<void> {
    return this.append({ decision, ...shortened(entry) });
  }

  async refused(entry: SignerEntry, { reason, message }: Refusal): Promise<void> {
    if (this.rateLimit.take())
      return this.append({ decision: 'refused', reason, why: shorten(message), ...shortened(entry) });
    this.uncounted++;
    this.timer ??= setTimeout(() => this.count().catch(() => {}), COUNT_EVERY_MS);
  }

  async close(): Promise<void> {
    await this.count();
    await this.writer.seal();
  }

  /** A count that cannot be written is kept for the next. */
  private async count(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const requests = this.uncounted;
    if (requests === 0) return;
    this.uncounted = 0;
    await this.append({ decision: 'refused', reason: 'flood', requests }).catch((error: unknown) => {
      this.uncounted += requests;
      throw error;
    });
  }

  private async append(data: Record<string, unknown>): Promise<void> {
    await this.writer.append({ kind: 'request', data });
  }
}

function shorten(text: string): string {
  return text.slice(0, LONGEST_TEXT);
}

function shortened({ route, namespace, paths, ...rest }: SignerEntry): SignerEntry {
  return {
    route: shorten(route),
    namespace: namespace && shorten(namespace),
    paths: paths?.slice(0, MOST_PATHS).map(shorten),
    ...rest,
  };
}
