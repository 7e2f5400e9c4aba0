/** Puts earlier versions of tracked files back, and signs them where they would not be `verified` otherwise. */
import { MnemaError } from '../base/errors.ts';
import { pathArgument, plural } from '../base/visible.ts';
import { eventId } from '../chain/event.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import { parseVersion } from '../memory/version.ts';
import { EventLog } from '../query/event-log.ts';
import { fileHistory } from '../query/file-history.ts';
import { type Inquiry, inquire, notTracked, stateOf } from '../query/inquiry.ts';
import { sideOf } from '../query/version-names.ts';
import { refusal } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor } from '../write/seal.ts';
import { type Recorded, record } from './record.ts';
import { type Plan, plan, restoreFile } from './restore-file.ts';

export interface RestoreOptions {
  /** A version as sides.ts names it. The default is the last signed one that has content. */
  to?: string;
  /** Why, for a signature. */
  message?: string;
}

export interface RestoredFile extends Pick<Plan, 'path' | 'before' | 'after'> {
  /** The id of the logged write; `<id>^` names what it overwrote. Behind a tool call that is still open, it is logged later. */
  event?: string;
}

export interface Restored extends Recorded {
  restored: RestoredFile[];
}

/** `paths` are files, or folders in which each changed file that was once signed is restored. */
export async function restore(
  workspace: Workspace,
  paths: readonly string[],
  options: RestoreOptions = {},
): Promise<Restored> {
  const { inquiry, identity } = await inquireToSign(workspace, paths);
  const files = [...new Set(paths.flatMap((path) => filesAt(inquiry, path)))];
  const targets = files.map((path) => ({ path, version: target(inquiry, path, options.to) }));
  // A link is mended by restoring the file that it leads to.
  const follows = ({ path, version }: (typeof targets)[number]): boolean => {
    const found = stateOf(inquiry, path)?.found;
    return (
      found?.link !== undefined && found.link === parseVersion(version ?? '').link && files.includes(found.source ?? '')
    );
  };
  const plans = targets.filter((it) => !follows(it)).map(({ path, version }) => plan(inquiry, path, version));
  for (const planned of plans)
    if (needsMember(inquiry, planned)) requireMember(identity, 'sign another version of a critical file');
  return carryOut(inquiry, plans, new Map(targets.map(({ path, version }) => [path, version])), options.message);
}

/** It refuses at once on a broken trail, and on a machine that cannot sign. */
export async function inquireToSign(
  workspace: Workspace,
  paths?: readonly string[],
): Promise<{ inquiry: Inquiry; identity: Identity }> {
  const inquiry = await inquire(workspace, { paths });
  if (inquiry.findings.some(leavesFilesInDoubt)) throw refusal(inquiry.findings);
  return { inquiry, identity: (await sealerFor(workspace, inquiry.basis)).identity };
}

/** Whether a signature is needed that only a member can give. */
export function needsMember({ basis }: Inquiry, { path, file, after }: Pick<Plan, 'path' | 'file' | 'after'>): boolean {
  const signed = file?.live.length ? file.live.map(({ digest }) => digest) : [null];
  return basis.settings.policy.classOf(path) === 'critical' && signed.some((version) => version !== after);
}

/** Puts files back, then signs in one go each file of `exactly` that is at its version and needs it. */
export async function carryOut(
  inquiry: Inquiry,
  plans: readonly Plan[],
  exactly: ReadonlyMap<string, string | null>,
  message?: string,
): Promise<Restored> {
  const { workspace } = inquiry;
  const done: Plan[] = [];
  for (const planned of plans)
    if ((await restoreFile(inquiry, planned)) && planned.before !== planned.after) done.push(planned);
  // Before signing seals anything, the inquiry's look at the segments still serves.
  const log = await EventLog.open(workspace);
  const restored = done.map(({ path, before, after }): RestoredFile => {
    const [write] = log.events({ file: path, kinds: ['write'] });
    return { path, before, after, event: write?.data.before === before ? write.id : undefined };
  });

  const recorded = await record(workspace, { exactly, message }).catch((error: unknown) => {
    if (done.length === 0 || !(error instanceof MnemaError)) throw error;
    const problem = `${plural(done.length, 'file')} put back, but signing failed: ${error.message}`;
    throw new MnemaError(error.code, problem, error.remedy, error);
  });
  return { ...recorded, restored };
}

function filesAt(inquiry: Inquiry, path: string): string[] {
  const inside = inquiry.files.filter((file) => path === '' || file.path.startsWith(`${path}/`));
  if (inside.length > 0 && !stateOf(inquiry, path))
    return inside
      .filter(({ state, live }) => state !== 'verified' && live.some(({ digest }) => digest))
      .map((file) => file.path);
  if (!inquiry.basis.settings.policy.classOf(path)) throw notTracked(inquiry, path);
  return [path];
}

function target(inquiry: Inquiry, path: string, to: string | undefined): string | null {
  const refuse = (problem: string, remedy: string): never => {
    throw new MnemaError('usage', `${path} ${problem}`, remedy);
  };
  const again = `mnema restore ${pathArgument(path)} --to`;
  if (to !== undefined && to !== 'signed') {
    const { versions } = sideOf(inquiry, to, path);
    const version = to === 'none' ? null : versions.get(path);
    return version === undefined
      ? refuse(`has no version at ${to} that can be read`, `To remove it: ${again} none`)
      : version;
  }
  const file = stateOf(inquiry, path);
  const live = file?.live ?? [];
  if (new Set(live.map(({ digest }) => digest)).size > 1) {
    const rivals = live.map(({ id, signer }) => `${again} ${eventId({ mac: id })} (${signer})`);
    return refuse('has signatures of different versions, from two branches', `Choose one: ${rivals.join(', or ')}`);
  }
  if (live[0]?.digest) return live[0].digest;
  const history = fileHistory(inquiry.log, path);
  const last = history.findLast(({ replaces, after }) => replaces && after !== null)?.after;
  if (last && !file?.version) return last;
  if (!file && history.length === 0) throw notTracked(inquiry, path);
  return refuse('has no signed version to go back to', `Name an event (${again} <event>), or remove it: ${again} none`);
}
