/** One session across the related trails, as `mnema session` tells it. */
import { MnemaError } from '../base/errors.ts';
import { EventLog } from '../query/event-log.ts';
import { tellSession } from '../query/session.ts';
import type { Monitor } from '../watch/monitor.ts';
import { loggedId } from '../write/redacted-ids.ts';
import type { SessionAnswer } from './api.ts';

/** `trails` are by their folders. The first is the one from which `undo` reaches all. */
export async function answerSession(trails: ReadonlyMap<string, Monitor>, start: string): Promise<SessionAnswer> {
  const logs: EventLog[] = [];
  const doubts: string[] = [];
  /** The files of each trail whose content may be served. */
  const servable = new Map<string, Set<string>>();
  for (const [root, monitor] of trails) {
    try {
      const { workspace, checked } = await monitor.current();
      logs.push(await EventLog.open(workspace));
      const files = checked.files.filter((file) => file.state !== 'unknown' && !file.found?.outside);
      servable.set(root, new Set(files.flatMap(({ path, aliases = [] }) => [path, ...aliases])));
      if (checked.findings.length > 0) doubts.push(`The trail in ${root} has findings, so this may not be all.`);
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
      doubts.push(`The trail in ${root} is left out: ${error.message}`);
    }
  }
  const story = tellSession(logs, logs[0] ? await loggedId(logs[0].workspace, start) : start);
  for (const step of story.steps) {
    if (step.kind !== 'write') continue;
    step.remaining = step.remaining.map((line) =>
      servable.get(step.root)?.has(line.path) ? line : { ...line, text: '(its text is not served)' },
    );
  }
  return { story, doubts, root: [...trails.keys()][0] ?? '' };
}
