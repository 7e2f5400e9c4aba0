/** What `doctor` adds to a verification: things worth mending that do not change the verdict. */

import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import { GIT_SETTINGS, PROJECT_KEY } from '../base/layout.ts';
import { plural, shellWord } from '../base/visible.ts';
import type { Checked, CheckedTrail } from '../check/check.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { hasHooks, hooksProblem } from '../git-hooks/install/hooks.ts';
import { MACHINE_KEY, signingKeyPath } from '../home/secrets.ts';
import { envelopeFor, identityFor } from '../identity/credentials.ts';
import type { Advice, Signing } from '../report/report.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { largeHome, manyLoose } from './growth.ts';
import { strandedEvents } from './stranded.ts';

type Adviser = (workspace: Workspace, basis: CheckedTrail, checked: Checked) => Advice[] | Promise<Advice[]>;

const ADVISERS: readonly Adviser[] = [
  keyModes,
  secret,
  gitSettings,
  gitHooks,
  nothingTracked,
  anchors,
  manyLoose,
  largeHome,
  strandedEvents,
];

export async function advise(workspace: Workspace, checked: Checked): Promise<Advice[]> {
  const { basis } = checked;
  if (!basis) return [];
  return (await Promise.all(ADVISERS.map((adviser) => adviser(workspace, basis, checked)))).flat();
}

export function signingInUse(workspace: Workspace, { basis }: Pick<Checked, 'basis'>): Signing | undefined {
  const envelope = basis && envelopeFor(workspace, basis.store);
  if (envelope?.role === 'agent') return { backend: 'key-file', where: 'MNEMA_SECRET' };
  const key = envelope?.role === 'member' ? { file: MACHINE_KEY } : (envelope ?? basis?.store.secrets.identity()?.key);
  if (!key) return undefined;
  if ('signer' in key) return { backend: 'signer', where: key.signer.address };
  if ('sshAgent' in key) return { backend: 'ssh-agent', where: workspace.env.SSH_AUTH_SOCK || 'SSH_AUTH_SOCK' };
  return { backend: 'key-file', where: signingKeyPath(workspace.home, key.file) };
}

function keyModes(_: Workspace, { store }: CheckedTrail): Advice[] {
  return store.secrets.exposed().map(({ path, folder }) => ({
    code: 'loose-mode',
    message: `the permissions of ${path} let other users in`,
    remedy: `chmod ${folder ? 700 : 600} ${shellWord(path)}`,
  }));
}

async function secret(workspace: Workspace, basis: CheckedTrail, { pending }: Checked): Promise<Advice[]> {
  if (basis.keys.length === 0) return [];
  const advice: Advice[] = [];
  try {
    const { signer, link } = await identityFor(workspace, basis.store, basis.trail);
    if (link) advice.push(...(await import('./signer.ts')).isolationAdvice(workspace, basis, link));
    await signer.probe?.();
    return advice;
  } catch (error) {
    const { code, remedy } = error instanceof MnemaError ? error : unwritableHome(error);
    const waiting = pending > 0 ? ` (${plural(pending, 'pending event')} will wait)` : '';
    return [
      ...advice,
      { code, message: `this machine cannot add to the trail: ${messageOf(error)}${waiting}`, remedy },
    ];
  }
}

function unwritableHome(error: unknown): Omit<Advice, 'message'> {
  if (!systemCode(error)) throw error;
  return { code: 'unwritable-home', remedy: 'Set MNEMA_HOME to a folder that can be written' };
}

function gitSettings({ repository, root }: Workspace): Advice[] {
  if (!repository) return [];
  const missing = Object.keys(GIT_SETTINGS).filter((path) => !existsInFolder(root, path));
  const advice = missing.map((path) => ({
    code: 'git-settings',
    message: `${path} is missing, so git may convert or leave out trail files`,
    remedy: 'Put it back: mnema doctor --fix',
  }));
  if (repository.ignored([PROJECT_KEY]).size === 0) return advice;
  return [
    ...advice,
    {
      code: 'trail-ignored',
      message: 'git ignores the trail, so no clone will have it',
      remedy: 'Find the rule: git check-ignore -v .mnema',
    },
  ];
}

/** A machine that only verifies, as in CI, has nothing to seal and needs none. */
function gitHooks({ repository }: Workspace, { keys }: CheckedTrail): Advice[] {
  const problem = repository && (keys.length > 0 || hasHooks(repository)) && hooksProblem(repository);
  return problem ? [{ code: 'hooks', ...problem }] : [];
}

async function anchors(workspace: Workspace, basis: CheckedTrail, { pending }: Checked): Promise<Advice[]> {
  if (basis.settings.config.anchors.length === 0) return [];
  return (await import('./anchors.ts')).anchorAdvice(workspace, basis, pending);
}

function nothingTracked(_: Workspace, __: CheckedTrail, { files, findings }: Checked): Advice[] {
  if (findings.length > 0 || files.some(({ path }) => !path.startsWith('.mnema/'))) return [];
  return [
    {
      code: 'nothing-tracked',
      message: 'no file matches the policy',
      remedy: 'Add patterns to .mnema/policy, then run: mnema record',
    },
  ];
}
