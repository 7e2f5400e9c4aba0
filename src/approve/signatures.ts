/** Reads the files that are about to be signed, and says what their signatures hold. */

import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { CONFIG, isSettings, POLICY } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { isUnreadable, type Tree } from '../base/tree.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { CheckedTrail } from '../check/check.ts';
import { settingsText } from '../check/settings.ts';
import type { Identity } from '../identity/credentials.ts';
import { foldAliases } from '../memory/aliases.ts';
import { parseConfig } from '../memory/config.ts';
import { flagsOf } from '../memory/flags/flags.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import { liveSignatures } from '../memory/history.ts';
import { judgeTree } from '../memory/judge-tree.ts';
import type { Ledger } from '../memory/ledger.ts';
import { signedReferences, withReferences } from '../memory/loaded/follow.ts';
import type { FileClass, Policy } from '../memory/policy.ts';
import { parsePolicy } from '../memory/policy.ts';
import type { FoundFile } from '../memory/scan.ts';
import { listTracked, type Passed, readTracked } from '../memory/scan.ts';
import { narrowed, selection } from '../memory/selection.ts';
import { type FileEvidence, type FileState, hasStashedSignature, inClones, isSignedByAgent } from '../memory/state.ts';
import { parseVersion } from '../memory/version.ts';
import { unsignedFlags } from '../query/unsigned-flags.ts';
import { fileEvidence } from '../verify/files.ts';
import { foundingPolicy } from '../verify/signed.ts';
import { localPaths } from '../workspace/local-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from '../write/redact.ts';
import { DetailsOfSignatures, type SignatureDetails } from './signature-details.ts';

/** The selected files as they are now, each read once. */
export interface FilesToSign {
  states: FileState[];
  /** Files that a tool loads, and that cannot be signed until the policy tracks them. */
  uncovered: string[];
  evidence: FileEvidence;
  settings: Map<string, SettingsFile>;
  /** Whether a signature of the file would be for this working folder only. */
  isLocal(file: FileState): boolean;
  /** Whether the file lacks a signature, or has one that says less than a new one would. So is a named file whose signature is of stashed text. */
  isDue(file: FileState): boolean;
  /** Whether it is a normal file with flagged lines that no member has signed, so that it is drift until one does. */
  isFlagged(file: FileState): boolean;
  /** Whether this machine signs as a member. */
  member: boolean;
  /** What a signature of the file holds beside its version. */
  detailsOf(file: FileState): SignatureDetails;
}

/** `basis` is that of the working folder, or of a commit. */
export function readFilesToSign(
  workspace: Workspace,
  basis: CheckedTrail,
  paths: readonly string[] | undefined,
  exact: boolean,
  member: boolean,
): FilesToSign {
  const tree = basis.folder ? workspace.tree : basis.tree;
  const selected = selection(paths, exact);
  // A policy that is signed now decides what else is signed with it.
  const settings = member ? readSettings(tree, selected) : new Map<string, SettingsFile>();
  const evidence = fileEvidence(basis, policyToSignBy(basis, settings.get(POLICY)?.text), basis.ledger);
  const keep = (file: FoundFile, bytes: Uint8Array): unknown => selected(file.path) && keepIfNew(basis, file, bytes);
  const { files, found } = judgeTree(tree, evidence, {
    keep,
    paths: paths && !mayHaveOtherNames(tree, evidence.policy, paths) ? paths : undefined,
  });
  requireAsRead(files, settings);

  const rows = foldAliases(files, ({ state }) => state !== 'verified', selected).filter(({ path }) => selected(path));
  const isUntracked = ({ path, reason }: FileState): boolean => reason === 'uncovered' && !found.policy.classOf(path);
  const states = rows.filter((file) => !isUntracked(file));
  const named = states.flatMap((file) => [file, ...(file.twins ?? [])]);
  const present = named.flatMap((file) => file.found ?? []);
  const local = basis.folder
    ? localPaths(workspace, present, inClones(named), found.passed.linksToFolders)
    : new Set<string>();
  const isLocal = (file: FileState): boolean => (file.found ? local.has(file.path) : file.local);
  const details = new DetailsOfSignatures(
    workspace,
    basis,
    found,
    states.filter((file) => file.state !== 'verified' || hasStashedSignature(file)),
  );
  const flagged = once(() => flaggedPaths(workspace, basis, named));
  const isFlagged = ({ path }: FileState): boolean => flagged().has(path);
  return {
    states,
    uncovered: rows.filter(isUntracked).map(({ path }) => path),
    evidence: { ...evidence, policy: found.policy },
    settings,
    isLocal,
    isDue: (file) =>
      file.state !== 'verified' ||
      (hasStashedSignature(file) && !exact && !!paths?.includes(file.path)) ||
      isLocal(file) !== file.local ||
      (member && (details.lacksList(file) || isFlagged(file))),
    isFlagged,
    member,
    detailsOf: (file) => details.of(file, isLocal(file)),
  };
}

/** The flags are found in the content, since a change that no hook logged has none in the trail. */
function flaggedPaths(workspace: Workspace, basis: CheckedTrail, files: readonly FileState[]): Set<string> {
  if (!basis.settings.config.flagsAreDrift) return new Set();
  const unvouched = files.filter((it) => it.class === 'normal' && (it.state !== 'verified' || isSignedByAgent(it)));
  const flagged = [...unsignedFlags(workspace, basis, unvouched)];
  return new Set(flagged.flatMap(([path, lines]) => (flagsOf(lines).some(isSeriousFlag) ? path : [])));
}

/** Whether a link to a folder may lead to these paths: one that git holds, or one in a hidden folder at the top. */
function mayHaveOtherNames(tree: Tree, policy: Policy, paths: readonly string[]): boolean {
  const top = tree.list('');
  if (isUnreadable(top) || tree.git?.hasLinks?.() !== false) return true;
  const hidden = top.flatMap(({ name }) => (name.startsWith('.') ? name : []));
  const passed: Passed = { litter: [], linksToFolders: [] };
  listTracked(tree, narrowed(policy, [...paths, ...hidden]), passed);
  return passed.linksToFolders.length > 0;
}

function policyToSignBy({ settings, ledger }: CheckedTrail, text: string | undefined): Policy {
  if (text === undefined) return settings.policy;
  const policy = parsePolicy(text, foundingPolicy(ledger));
  return withReferences(policy, signedReferences(policy, ledger));
}

/** The text that a signature of the policy or the config carries must be that of the version which it signs. */
function requireAsRead(files: readonly FileState[], settings: ReadonlyMap<string, SettingsFile>): void {
  const moved = files.find(
    ({ path, found }) => settings.has(path) && settings.get(path)?.file.version !== found?.version,
  );
  if (moved) throw new MnemaError('bad-input', `${moved.path} changed while it was read`, 'Run this again');
}

function keepIfNew(
  { store, ledger, settings }: CheckedTrail,
  { path, version = '', outside }: FoundFile,
  bytes: Uint8Array,
): void {
  const { digest } = parseVersion(version);
  if (!digest || outside || isSettings(path) || settings.config.capture === 'off') return;
  if (!ledger.history(path, 'normal').signatures.some((it) => it.digest === version))
    store.content.add(digest, bytes, path);
}

/** For the team, and for this working folder only. */
export type Signatures = Record<'shared' | 'local', SignData[]>;

/** A file that several names reach is signed under each. */
export function signatures(
  toSign: FilesToSign,
  chosen: readonly FileState[],
  { link }: Identity,
  message?: string,
): Signatures {
  const { ledger, local } = toSign.evidence;
  const isRoutine = (file: FileState): boolean => file.class === 'normal' && !(toSign.member && toSign.isFlagged(file));
  const sign = (from: Ledger | undefined, file: FileState, details: SignatureDetails): SignData => ({
    path: file.path,
    replaces: superseded(from, file),
    text: toSign.settings.get(file.path)?.text,
    message,
    unattended: link && isRoutine(file) ? true : undefined,
    ...details,
  });
  const files = chosen.flatMap((file) => [file, ...(file.twins ?? [])]);
  const [ours, theirs] = [files.filter(toSign.isLocal), files.filter((file) => !toSign.isLocal(file))];
  // A file that has left the repository is signed as gone for the team, and as present for this folder.
  const leaving = ours.filter((file) => !file.local && file.live.some(({ digest }) => digest !== null));
  return {
    shared: [
      ...theirs.map((file) => sign(ledger, file, toSign.detailsOf(file))),
      ...leaving.map((file) => sign(ledger, file, { digest: null })),
    ],
    local: ours.map((file) => sign(local?.ledger, file, toSign.detailsOf(file))),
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
function readSettings(tree: Tree, selected: (path: string) => boolean): Map<string, SettingsFile> {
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
