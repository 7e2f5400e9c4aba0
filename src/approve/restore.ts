/** Puts earlier versions of tracked files back, and signs them where they would not be `verified` otherwise. */
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { pathArgument, plural } from '../base/visible.ts';
import { eventId } from '../chain/event.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import type { FileState } from '../memory/state.ts';
import { parseVersion } from '../memory/version.ts';
import { fileHistory, RESTORE } from '../query/file-history.ts';
import { notTracked, openReader, stateOf, type TrailReader } from '../query/trail-reader.ts';
import { folderAt, leftItsLoggedVersion, versionsNamed } from '../query/version-names.ts';
import { refusal } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor } from '../write/seal.ts';
import { type Recorded, record } from './record.ts';
import { canLog, entryOf, type Plan, plan, type RestoredFile, writePlans } from './restore-file.ts';

export interface RestoreOptions {
  /** A version as version-names.ts names it. The default is the last signed one that has content. */
  to?: string;
  /** Why, for a signature. */
  message?: string;
}

export interface Restored extends Recorded {
  restored: RestoredFile[];
  /** Set on a machine with no secret, which puts files back but can neither log nor sign that. */
  unlogged?: true;
}

/** `paths` are files or folders. */
export async function restore(
  workspace: Workspace,
  paths: readonly string[],
  options: RestoreOptions = {},
): Promise<Restored> {
  const reader = await soundInquiry(workspace, paths);
  const byEntry = new Map(
    paths
      .flatMap((path) => targetsAt(reader, path, options.to))
      .map((it) => [entryOf({ ...it, file: stateOf(reader, it.path) }), it]),
  );
  const targets = [...byEntry.values()];
  const files = targets.map(({ path }) => path);
  // A link is mended by restoring the file that it leads to.
  const follows = ({ path, version }: Target): boolean => {
    const found = stateOf(reader, path)?.found;
    return (
      found?.link !== undefined && found.link === parseVersion(version ?? '').link && files.includes(found.source ?? '')
    );
  };
  const plans = targets.filter((it) => !follows(it)).map(({ path, version }) => plan(reader, path, version));
  if (!canLog(reader)) {
    const restored = await writePlans(reader, plans, { operation: RESTORE });
    return { restored, signed: [], needMember: [], moved: [], sealed: [], unlogged: true };
  }
  const { identity } = await sealerFor(workspace, reader.basis);
  const toSign = targets.filter(({ staysUnsigned }) => !staysUnsigned);
  for (const planned of plans)
    if (toSign.some(({ path }) => path === planned.path) && needsMember(reader, planned))
      requireMember(identity, 'sign another version of a critical file');
  const names = ({ path }: Target): string[] => [path, ...(stateOf(reader, path)?.aliases ?? [])];
  const exactly = new Map(toSign.flatMap((it) => names(it).map((name) => [name, it.version])));
  return carryOut(reader, plans, exactly, options.message);
}

async function soundInquiry(workspace: Workspace, paths?: readonly string[]): Promise<TrailReader> {
  const reader = await openReader(workspace, { paths });
  if (reader.findings.some(leavesFilesInDoubt)) throw refusal(reader.findings);
  return reader;
}

/** It refuses at once on a broken trail, and on a machine that cannot sign. */
export async function openReaderToSign(workspace: Workspace): Promise<{ reader: TrailReader; identity: Identity }> {
  const reader = await soundInquiry(workspace);
  return { reader, identity: (await sealerFor(workspace, reader.basis)).identity };
}

/** Whether a signature is needed that only a member can give. */
export function needsMember(
  { basis }: TrailReader,
  { path, file, after }: Pick<Plan, 'path' | 'file' | 'after'>,
): boolean {
  const signed = file?.live.length ? file.live.map(({ digest }) => digest) : [null];
  return basis.settings.policy.classOf(path) === 'critical' && signed.some((version) => version !== after);
}

/** Puts files back, then signs in one go each file of `exactly` that is at its version and needs it. */
export async function carryOut(
  reader: TrailReader,
  plans: readonly Plan[],
  exactly: ReadonlyMap<string, string | null>,
  message?: string,
): Promise<Restored> {
  const { workspace } = reader;
  const restored = await writePlans(reader, plans, { operation: RESTORE });
  const recorded = await record(workspace, { exactly, message }).catch((error: unknown) => {
    if (restored.length === 0 || !(error instanceof MnemaError)) throw error;
    const problem = `${plural(restored.length, 'file')} put back, but signing failed: ${error.message}`;
    throw new MnemaError(error.code, problem, error.remedy, error);
  });
  return { ...recorded, restored };
}

interface Target {
  path: string;
  version: string | null;
  /** It goes back to where its logged writes left it, which is no approval of them. */
  staysUnsigned?: boolean;
}

function targetsAt(reader: TrailReader, path: string, to: string | undefined): Target[] {
  const isLogged = (file: FileState): boolean =>
    to === 'logged' ? file.lastLogged !== undefined : to === undefined && leftItsLoggedVersion(file);
  const targetOf = (name: string): Target => {
    const file = stateOf(reader, name);
    return file && isLogged(file)
      ? { path: name, version: file.lastLogged ?? null, staysUnsigned: true }
      : { path: name, version: versionOf(reader, name, to) };
  };
  if (stateOf(reader, path)?.version) return [targetOf(path)];

  const inside = reader.files.filter((file) => path === '' || file.path.startsWith(`${path}/`));
  const then = to === undefined ? undefined : folderAt(reader, to, path);
  if (then && then.size > 0) {
    const differs = ([name, version]: [string, string | null]): boolean =>
      version !== (stateOf(reader, name)?.version ?? null) && !(version === null && isSettings(name));
    // A write's event can name any path. An untracked file comes back only as a member signed it: it may be an import.
    const isOurs = ([name, version]: [string, string | null]): boolean =>
      !!stateOf(reader, name) ||
      !!reader.basis.settings.policy.classOf(name) ||
      reader.basis.ledger
        .history(name, 'critical')
        .signatures.some(({ role, digest }) => role === 'member' && digest === version);
    return [...then]
      .filter(differs)
      .filter(isOurs)
      .map(([name, version]) => ({ path: name, version }));
  }
  if (inside.length > 0) {
    const hasWayBack = (file: FileState): boolean =>
      isLogged(file) || (to !== 'logged' && file.state !== 'verified' && file.live.some(({ digest }) => digest));
    return inside.filter(hasWayBack).map((file) => targetOf(file.path));
  }
  if (!stateOf(reader, path) && !reader.basis.settings.policy.classOf(path)) throw notTracked(reader, path);
  return [targetOf(path)];
}

function versionOf(reader: TrailReader, path: string, to: string | undefined): string | null {
  const refuse = (problem: string, remedy: string): never => {
    throw new MnemaError('usage', `${path} ${problem}`, remedy);
  };
  const again = `mnema restore ${pathArgument(path)} --to`;
  if (to !== undefined && to !== 'signed') {
    const { versions } = versionsNamed(reader, to, path);
    const version = to === 'none' ? null : versions.get(path);
    return version === undefined
      ? refuse(`has no version at ${to} that can be read`, `To remove it: ${again} none`)
      : version;
  }
  const file = stateOf(reader, path);
  const live = file?.live ?? [];
  if (new Set(live.map(({ digest }) => digest)).size > 1) {
    const rivals = live.map(({ id, signer }) => `As ${signer} signed it: ${again} ${eventId({ mac: id })}`);
    return refuse('has signatures of different versions, from two branches', rivals.join('\n'));
  }
  if (live[0]?.digest) return live[0].digest;
  const history = fileHistory(reader.log, path);
  const last = history.findLast(({ replaces, after }) => replaces && after !== null)?.after;
  if (last && !file?.version) return last;
  if (!file && history.length === 0) throw notTracked(reader, path);
  const write = history.at(-1)?.event.id;
  const undo = write && file?.state === 'unreviewed' ? `Take out its last write: mnema undo ${write}\n` : '';
  return refuse('has no signed version to go back to', `${undo}Remove it: ${again} none`);
}
