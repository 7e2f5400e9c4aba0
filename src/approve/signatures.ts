/** Reads the files that are about to be signed, and says what their signatures hold. */

import { MnemaError } from '../base/errors.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { CheckedTrail } from '../check/check.ts';
import { settingsText } from '../check/settings.ts';
import type { Identity } from '../identity/credentials.ts';
import { parseConfig } from '../memory/config.ts';
import { liveSignatures } from '../memory/history.ts';
import type { Ledger } from '../memory/ledger.ts';
import type { FileClass } from '../memory/policy.ts';
import { parsePolicy } from '../memory/policy.ts';
import type { FoundFile } from '../memory/scan.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { narrowed, selection } from '../memory/selection.ts';
import type { FileEvidence, FileState } from '../memory/state.ts';
import { judgeFiles } from '../memory/state.ts';
import { parseVersion } from '../memory/version.ts';
import { fileEvidence } from '../verify/files.ts';
import { localPaths } from '../workspace/local-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from '../write/redact.ts';

/** The selected files as they are now, each read once. */
export interface FilesToSign {
  states: FileState[];
  evidence: FileEvidence;
  settings: Map<string, SettingsFile>;
  /** Whether a signature of the file would be for this working folder only. */
  isLocal(file: FileState): boolean;
}

export function readFilesToSign(
  workspace: Workspace,
  basis: CheckedTrail,
  paths: readonly string[] | undefined,
  exact: boolean,
  member: boolean,
): FilesToSign {
  const selected = selection(paths, exact);
  // A policy that is signed now decides what else is signed with it.
  const settings = member ? readSettings(workspace, selected) : new Map<string, SettingsFile>();
  const policyText = settings.get(POLICY)?.text;
  const policy = policyText === undefined ? basis.settings.policy : parsePolicy(policyText);
  const evidence = fileEvidence(basis, policy, basis.ledger);
  const tracked = listTracked(workspace.tree, narrowed(policy, paths)).filter(
    ({ path }) => selected(path) && !settings.has(path),
  );
  const found = readTracked(workspace.tree, tracked, (file, bytes) => keepIfNew(basis, file, bytes));
  const states = judgeFiles(evidence, [...found, ...[...settings.values()].map(({ file }) => file)], selected);
  const local = localPaths(workspace, found);
  return { states, evidence, settings, isLocal: (file) => (file.found ? local.has(file.path) : file.local) };
}

function keepIfNew(
  { store, ledger, settings }: CheckedTrail,
  { path, version = '', outside }: FoundFile,
  bytes: Uint8Array,
): void {
  const { digest } = parseVersion(version);
  if (!digest || outside || settings.config.capture === 'off') return;
  if (!ledger.history(path, 'normal').signatures.some((it) => it.digest === version)) store.content.add(digest, bytes);
}

/** For the team, and for this working folder only. */
export type Signatures = Record<'shared' | 'local', SignData[]>;

export function signatures(
  look: FilesToSign,
  files: readonly FileState[],
  { link }: Identity,
  message?: string,
): Signatures {
  const { ledger, local } = look.evidence;
  const sign = (from: Ledger | undefined, file: FileState, digest = file.version ?? null): SignData => ({
    path: file.path,
    digest,
    replaces: superseded(from, file),
    text: look.settings.get(file.path)?.text,
    message,
    unattended: link && file.class === 'normal' ? true : undefined,
  });
  const [ours, theirs] = [files.filter(look.isLocal), files.filter((file) => !look.isLocal(file))];
  // A file that has left the repository is signed as gone for the team, and as present for this folder.
  const leaving = ours.filter((file) => !file.local && file.live.some(({ digest }) => digest !== null));
  return {
    shared: [...theirs.map((file) => sign(ledger, file)), ...leaving.map((file) => sign(ledger, file, null))],
    local: ours.map((file) => sign(local?.ledger, file)),
  };
}

/** A member's signature also replaces those of agents, which would count if the file became a normal one. */
function superseded(ledger: Ledger | undefined, file: FileState): string[] {
  const live = (fileClass: FileClass): string[] =>
    liveSignatures(ledger?.history(file.path, fileClass).signatures ?? []).map(({ id }) => id);
  return [...new Set([...live('critical'), ...live('normal')])];
}

interface SettingsFile {
  file: FoundFile;
  text: string;
}

/** The policy and the config, if they are to be signed. One that could not be put in force is refused. */
function readSettings({ tree }: Workspace, selected: (path: string) => boolean): Map<string, SettingsFile> {
  const paths = [POLICY, CONFIG].filter(selected);
  const read = new Map<string, SettingsFile>();
  const tracked = paths.map((path) => ({ path, source: path, outside: false, nested: false }));
  readTracked(tree, tracked, (file, bytes) => {
    const text = bytes.length <= LIMITS.settingsBytes ? settingsText(file.path, bytes) : undefined;
    if (text !== undefined) read.set(file.path, { file, text });
  });
  for (const path of paths) {
    const text = read.get(path)?.text;
    if (text === undefined) {
      const problem = `${path} must be a regular file of UTF-8 text, of at most ${formatBytes(LIMITS.settingsBytes)}`;
      throw new MnemaError('bad-input', problem, `Save it as UTF-8, or put the signed one back: mnema restore ${path}`);
    }
    checkSettings(path, text);
  }
  return read;
}

export function checkSettings(path: string, text: string): void {
  if (path === POLICY) parsePolicy(text);
  else new Redactor(parseConfig(text, 'refuse').redact);
}
