/** The guard in a host's hooks: whether a session may go on, and what it has yet to be told. */

import { newGrants } from '../../advice/grants.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { ifHomeWritable } from '../../disk/state-file.ts';
import type { Words } from '../../findings/finding.ts';
import type { HookRun } from '../hook.ts';
import type { HookAnswer, HookContext } from '../host.ts';
import { runsEverywhere } from '../install/receipts.ts';
import { sessionTrails } from '../trails.ts';
import { guardTrails } from './check.ts';
import type { Concern, GuardedTrail } from './concerns.ts';
import { isGrave } from './concerns.ts';
import { touchedBy } from './mid-turn.ts';
import {
  forgetOldSessions,
  type HeldVersion,
  noteBlock,
  sessionState,
  versionKey,
  warnedVersions,
  withKeys,
} from './state.ts';
import type { PersonsPlace } from './words.ts';
import {
  AFTER_UNDOING,
  BLOCK_HEADING,
  forTheModel,
  forThePerson,
  PASS_ON,
  startAnew,
  warningHeading,
  withoutLines,
} from './words.ts';

/** Stands for a version that mnema could not read, as of a file that is too large. Its host may have, and nobody can approve it. */
const UNREAD = 'unread';

/** `unlogged` says why the latest changes could not be logged, if they could not. */
export async function guardSession(run: HookRun, unlogged?: string): Promise<HookAnswer> {
  const { host, event, home, options } = run;
  // A call may lead into a folder that has a trail of its own.
  const touched = event.type === 'call-start' ? touchedBy(event.call) : [];
  const folders: HookContext['folders'] = [...event.folders, ...touched];
  const trails = sessionTrails({ folders, memory: event.memory }, options);
  const guarded = await guardTrails({
    folders,
    memory: event.memory,
    trails,
    host: host.name,
    inAnyRepository: runsEverywhere(home, run.installedFor),
    options,
  });
  const blockers = guarded.flatMap(({ concerns }) => concerns.filter(({ level }) => level === 'block'));
  const held = await updateHeld(run, guarded, blockers);

  const isStart = event.type === 'session-start' || event.type === 'subagent-start';
  const canBlock = !isStart || (host.promptsGoThrough && event.type === 'session-start');
  if (canBlock && blockers.length + held.length > 0) {
    for (const { root } of trails) noteBlock(home, root);
    // The reason for a refused call goes to the model.
    const told = event.type === 'prompt' && !host.promptsGoThrough ? blockers : withoutLines(blockers);
    const lines = [forThePerson(BLOCK_HEADING, told, placeOf(run)), ...(held.length > 0 ? [AFTER_UNDOING] : [])];
    const block = blockers.length > 0 ? lines.join('\n') : startAnew(held.map(({ path }) => path));
    return { block, warning: host.promptsGoThrough && (await warningFor(run, guarded)) };
  }
  return isStart || event.type === 'prompt' ? { warning: await warningFor(run, guarded, unlogged) } : {};
}

/** Gives the versions that the session's host may have loaded, and that nobody has approved since. */
async function updateHeld(
  { host, event, home }: HookRun,
  guarded: readonly GuardedTrail[],
  blockers: readonly Concern[],
): Promise<HeldVersion[]> {
  if (event.session === undefined) return [];
  // Before a tool call, and before a skill loads, the block comes in time.
  const loaded = event.type === 'call-start' || event.type === 'load' ? [] : blockers;
  const added = loaded.flatMap(({ trail: { root }, file }) =>
    file && file.version !== null
      ? [{ root, path: file.path, version: file.version ?? UNREAD, since: Date.now() }]
      : [],
  );
  const state = sessionState(home, event.session);
  const update = (before: readonly HeldVersion[]): HeldVersion[] => {
    const isNew = (it: HeldVersion): boolean => !before.some((other) => keyOf(other) === keyOf(it));
    return [...before.filter((it) => !isApproved(it, guarded)), ...added.filter(isNew)];
  };
  const held = update(state.read().held);
  const stopped = (host.promptsGoThrough && blockers.length > 0) || undefined;
  await ifHomeWritable(() => state.change((session) => ({ ...session, held: update(session.held), stopped })));
  return held;
}

function keyOf({ root, path, version }: HeldVersion): string {
  return versionKey(root, path, version);
}

function isApproved(held: HeldVersion, guarded: readonly GuardedTrail[]): boolean {
  const found = guarded.find(({ trail }) => trail.root === held.root);
  if (!found) return false;
  if (found.warnsOnly || found.allowed.has(keyOf(held))) return true;
  if (found.concerns.some(({ level, key, file }) => level === 'block' && (!file || key === keyOf(held)))) return false;
  const file = found.checked?.files.find(({ path }) => path === held.path);
  // A signature from before the version was held is what a rolled-back file has.
  const isSignedSince = file?.history.signatures.some(
    ({ digest, at }) => digest === held.version && Date.parse(at) >= held.since,
  );
  return file?.version === held.version || !!isSignedSince;
}

/**
 * The person hears of each version once, and at the start of every session of what is, or would be, blocked.
 * A model knows only its own session, so it hears in each.
 */
async function warningFor(
  run: HookRun,
  guarded: readonly GuardedTrail[],
  unlogged?: string,
): Promise<HookAnswer['warning']> {
  const { event, home } = run;
  const [folder] = event.folders;
  const concerns = guarded.flatMap((it) => [
    ...it.concerns,
    ...(event.type === 'subagent-start' ? [] : newGrantsOf(it, folder)),
  ]);
  const [trail] = run.trails;
  if (unlogged && trail && concerns.every(({ file }) => file)) {
    const words = { message: `changes could not be logged: ${unlogged}`, remedy: 'See what is wrong: mnema doctor' };
    concerns.push({ level: 'notice', trail, key: versionKey(trail.root, '', unlogged), exact: false, words });
  }
  if (concerns.length === 0) return undefined;

  const [warned, session] = [warnedVersions(home), sessionState(home, event.session ?? '')];
  const [heard, told] = [new Set(warned.read()), new Set(event.type === 'prompt' ? session.read().told : [])];
  const isDue = (concern: Concern): boolean => !heard.has(concern.key) || (isGrave(concern) && !told.has(concern.key));
  const person = event.type === 'subagent-start' ? [] : concerns.filter(isDue);
  const model = concerns.filter((it) => it.level !== 'notice' && !told.has(it.key));

  const keys = (list: readonly Concern[]): string[] => list.map(({ key }) => key);
  await ifHomeWritable(async () => {
    if (event.type === 'session-start') forgetOldSessions(home);
    await warned.change((all) => withKeys(all, keys(person)));
    if (event.type !== 'subagent-start')
      await session.change((it) => ({ ...it, told: withKeys(it.told, keys(model)) }));
  });
  if (person.length + model.length === 0) return undefined;
  const relayed = withoutLines(run.host.showsNoMessages ? person.filter(({ level }) => level === 'notice') : []);
  const parts = [
    model[0] && forTheModel(model, placeOf(run)),
    relayed[0] && forThePerson(PASS_ON, relayed, placeOf(run)),
  ];
  return {
    person: person[0] && forThePerson(warningHeading(person), person, placeOf(run)),
    model: parts.filter(Boolean).join('\n') || undefined,
  };
}

/** Permissions that a host wrote into its own settings. Each is given only once. */
function newGrantsOf({ trail, workspace, checked }: GuardedTrail, folder: string): Concern[] {
  const grants = checked ? newGrants(workspace, checked, 'host', pathInside(trail.root, realPath(folder))) : [];
  const key = (words: Words): string => versionKey(trail.root, words.message, String(Date.now()));
  return grants.map((words) => ({ level: 'notice', trail, key: key(words), exact: false, words }));
}

/** A host with a workspace of its own does not work where the person's terminal is, so commands then name their trail. */
function placeOf({ host, event, home, options }: HookRun): PersonsPlace {
  return { folder: host.editsItself ? home : event.folders[0], options };
}
