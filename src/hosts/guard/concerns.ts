/** What the guard makes of one trail's verification. The verdict is the verifier's, and nothing here changes it. */

import { sha256 } from '#crypto';
import { problemOf } from '../../base/errors.ts';
import { TRAIL } from '../../base/layout.ts';
import type { Checked } from '../../check/check.ts';
import type { Words } from '../../findings/finding.ts';
import { describeFinding } from '../../findings/table.ts';
import type { FlaggedLine } from '../../memory/flags/flags.ts';
import { type FileState, needsAttention } from '../../memory/state.ts';
import type { RelatedTrail } from '../../workspace/related-trails.ts';
import type { Workspace, WorkspaceOptions } from '../../workspace/workspace.ts';
import { seriousFlags } from './flags.ts';
import { type FileLoader, loadedTest } from './loaded.ts';
import { wasWrittenHere } from './own-writes.ts';
import { allowedVersions, versionKey } from './state.ts';
import { checkOnAnyBranch, guardedWorkspace, isUnsound, lastSoundSettings } from './verification.ts';

/** `block` keeps the prompt from the model, `doubt` warns the person and the model, and `notice` the person alone. */
export type ConcernLevel = 'block' | 'doubt' | 'notice';

export interface Concern {
  level: ConcernLevel;
  trail: RelatedTrail;
  /** Names what is wrong, in exactly its present form. */
  key: string;
  /** False where there are no bytes that `key` could stand for, so that it cannot be allowed. */
  exact: boolean;
  /** Set if it is about one file. */
  file?: FileState;
  /** Set if it is not, or if the file's state does not say what is wrong. */
  words?: Words;
  /** The file's unsigned lines that hide text, run a download or hold a secret. */
  flagged?: FlaggedLine[];
  /** The branch that the file was judged by, if this one is from before the trail. */
  branch?: string;
}

export interface GuardedTrail {
  trail: RelatedTrail;
  workspace: Workspace;
  /** Undefined if the check failed. */
  checked?: Checked;
  /** The trail's signed config says `"guard": "warn"`. */
  warnsOnly: boolean;
  /** Those that have been allowed are left out. */
  concerns: Concern[];
  allowed: ReadonlySet<string>;
}

/** Whether it blocks, or would under the default config. */
export function isGrave({ level, file }: Concern): boolean {
  return level !== 'notice' && file?.class !== 'normal';
}

/** In the user's trail, a normal file is either memory or something that a host replaces by itself, such as a plugin. */
export function isHostUpdate({ trail, file }: Pick<Concern, 'trail' | 'file'>): boolean {
  return trail.kind === 'user' && file?.class === 'normal' && !/\/(agent-)?memor(y|ies)\//.test(file.path);
}

/** It never throws: a check that fails is a reason to block. */
export async function guardTrail(
  trail: RelatedTrail,
  loader: FileLoader,
  options: WorkspaceOptions,
): Promise<GuardedTrail> {
  const workspace = guardedWorkspace(trail.root, options);
  const guarded: GuardedTrail = { trail, workspace, warnsOnly: false, concerns: [], allowed: new Set() };
  try {
    guarded.warnsOnly = lastSoundSettings(workspace)?.config.guard === 'warn';
    guarded.allowed = new Set(allowedVersions(workspace.home, trail.root).read());
    const { checked, branch } = await checkOnAnyBranch(workspace, trail);
    if (!checked) return guarded;
    if (checked.basis && !isUnsound(checked)) guarded.warnsOnly = checked.basis.settings.config.guard === 'warn';
    const isLoaded = await loadedTest(trail, checked.files, loader, workspace.env);
    const concerns = concernsOf(trail, checked, { isLoaded, branch, flags: await seriousFlags(workspace, checked) });
    for (const concern of concerns) {
      const { file } = concern;
      if (!checked.basis || file?.reason !== 'modified' || !/(^|\/)opencode\.jsonc?$/.test(file.path)) continue;
      const { hasOnlyGainedSchema } = await import('./added-schema.ts');
      if (hasOnlyGainedSchema(workspace, checked.basis, file)) concern.level = 'notice';
    }
    const { host = 'gemini', folder } = loader;
    if (host === 'gemini' && folder && trail.kind === 'project')
      concerns.push(...(await import('./system-prompt.ts')).strayPrompts(trail, folder, checked.files));
    guarded.concerns = concerns.filter(({ key }) => !guarded.allowed.has(key));
    guarded.checked = checked;
  } catch (error) {
    const { message, remedy } = problemOf(error, 'See what is wrong: mnema doctor');
    const words = { message: `the files could not be checked: ${message}`, remedy };
    guarded.concerns = [{ level: 'block', trail, key: versionKey(trail.root, TRAIL, message), exact: false, words }];
  }
  for (const concern of guarded.concerns) if (guarded.warnsOnly && concern.level === 'block') concern.level = 'doubt';
  return guarded;
}

function concernsOf(
  trail: RelatedTrail,
  checked: Checked,
  {
    isLoaded,
    branch,
    flags,
  }: { isLoaded: (file: FileState) => boolean; branch?: string; flags: Map<string, FlaggedLine[]> },
): Concern[] {
  const unsound = isUnsound(checked);
  const ofFindings = checked.findings.map((finding): Concern => {
    const key = versionKey(trail.root, TRAIL, sha256(JSON.stringify(finding)));
    return { level: unsound ? 'block' : 'notice', trail, key, exact: true, words: describeFinding(finding) };
  });
  const ofFiles = checked.files.flatMap((judged): Concern[] => {
    const flagged = flags.get(judged.path);
    const file: FileState = unsound ? { ...judged, state: 'unknown', reason: 'trail-broken' } : { ...judged };
    if (flagged && !unsound && file.state !== 'suspect' && file.class === 'normal') {
      file.state = 'unreviewed';
      file.reason = 'flagged';
    }
    const level = levelOf(file, checked, () => isLoaded(file) && !isHostUpdate({ trail, file }), branch !== undefined);
    const key = versionKey(trail.root, file.path, file.version);
    return level ? [{ level, trail, key, exact: file.version !== undefined, file, flagged, branch }] : [];
  });
  return [...ofFindings, ...ofFiles];
}

function levelOf(
  file: FileState,
  { basis }: Checked,
  isLoaded: () => boolean,
  isBeforeInit: boolean,
): ConcernLevel | undefined {
  const isCritical = file.class === 'critical';
  if (file.reason === 'trail-broken') return isCritical && isLoaded() ? 'block' : undefined;
  if (!needsAttention(file)) return undefined;
  if (file.reason === 'uncovered') return 'notice';
  if (isBeforeInit) {
    const wasSigned = file.version === null || file.history.signatures.some(({ digest }) => digest === file.version);
    return isCritical && !wasSigned && isLoaded() ? 'block' : undefined;
  }
  if (isCritical && file.state === 'unreviewed' && basis && wasWrittenHere(file, basis)) return 'notice';
  if (!isLoaded()) return 'notice';
  return isCritical ? 'block' : 'doubt';
}
