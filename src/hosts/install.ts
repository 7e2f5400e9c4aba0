/** Sets a host up, and undoes that. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { sha256 } from '#crypto';
import { fittingPolicy, init } from '../approve/init.ts';
import { record } from '../approve/record.ts';
import { MnemaError, systemCode } from '../base/errors.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { readText, removeFile } from '../disk/atomic-file.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { addLine, removeLine } from '../git-hooks/install/hook-file.ts';
import { appendKey } from '../identity/credentials.ts';
import { literalPattern } from '../memory/policy.ts';
import { formatVersion } from '../memory/version.ts';
import { realFolder } from '../workspace/find-trail.ts';
import { packageFile } from '../workspace/package-files.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { hookCommand } from './hook-command.ts';
import type { Home, Setup, Site } from './host.ts';
import type { Host } from './hosts.ts';
import { readReceipt, removeReceipt, saveReceipt } from './receipts.ts';
import { edited, readSettings, writeSettings } from './settings-file.ts';

export interface Installed {
  trails: { workspace: Workspace; started: boolean }[];
  settings: string;
  skill: string;
  /** A different file was there, and was left alone. */
  skillKept: boolean;
}

export async function installHost(host: Host, site: Site): Promise<Installed> {
  const setup = await host.setup(site);
  requireConfined(setup);
  const { home } = new Workspace(site.current, site.options);
  const folders = setup.trails.slice(setup.inProject ? 1 : 0).map(({ folder }) => realPath(folder));
  const hook = hookCommand(host.name, home, folders);
  // Settings that cannot be edited stop the installation before it has changed anything.
  const before = readSettings(setup.settings);
  const original = withoutHooks(setup, before, home);
  const after = edited(original ?? '', (text) => setup.addHooks(text, hook));

  const [first, ...others] = setup.trails;
  const main = await ensureTrail(first, site.options);
  const trails = [main];
  for (const other of others) trails.push(await ensureTrail(other, site.options));

  const skill = realPath(join(main.workspace.root, setup.skill));
  const skillKept = (readSettings(skill) ?? skillText()) !== skillText();
  if (!skillKept) await changeSkill(main.workspace, setup.skill, skillText());

  saveReceipt(main.workspace, host.name, setup, { hook, installed: sha256(after), original });
  if (after !== before) writeSettings(setup.settings, after);
  if (setup.inProject) changeExclusion(main.workspace, setup, addLine);
  return { trails, settings: setup.settings, skill, skillKept };
}

/** Gives the files that it changed. The trails stay: they are the record. */
export async function uninstallHost(host: Host, site: Site): Promise<string[]> {
  const setup = await host.setup(site);
  requireConfined(setup);
  const workspace = new Workspace(realPath(setup.trails[0].folder), site.options);
  const changed: string[] = [];
  const before = readSettings(setup.settings);
  const after = withoutHooks(setup, before, workspace.home);
  if (before !== undefined && after !== before) {
    if (after === null) removeWithFolders(setup.settings, workspace.root);
    else writeSettings(setup.settings, after);
    changed.push(setup.settings);
  }
  removeReceipt(workspace, host.name, setup);
  if (setup.inProject) changeExclusion(workspace, setup, removeLine);
  if (readSettings(join(workspace.root, setup.skill)) === skillText()) {
    changed.push(join(workspace.root, setup.skill));
    await changeSkill(workspace, setup.skill, null);
  }
  return changed;
}

function withoutHooks(setup: Setup, text: string | undefined, home: string): string | null {
  if (text === undefined) return null;
  const receipt = readReceipt(home, setup);
  if (receipt?.installed === sha256(text)) return receipt.original;
  return text.trim() === '' ? text : edited(text, setup.removeHooks);
}

function hasTrail({ root }: Workspace): boolean {
  return existsInFolder(root, PROJECT_KEY);
}

async function ensureTrail({ folder, patterns }: Home, options: WorkspaceOptions): Promise<Installed['trails'][0]> {
  fs.mkdirSync(folder, { recursive: true });
  const workspace = new Workspace(realFolder(folder), options);
  const started = !hasTrail(workspace);
  if (started) await init(workspace, { policy: fittingPolicy(workspace, patterns) });
  // Hooks that cannot write would block the agent.
  appendKey(workspace);
  return { workspace: workspace, started };
}

function skillText(): string {
  return readText(packageFile('hooks/skill/SKILL.md')) ?? '';
}

/** The skill is the one file whose content mnema knows, so it is the one that an installation signs. */
async function changeSkill(workspace: Workspace, path: string, text: string | null): Promise<void> {
  const file = realPath(join(workspace.root, path));
  if (text === null) removeWithFolders(file, workspace.root);
  else {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
  if (!hasTrail(workspace)) return;
  const { policy } = await settingsInForce(workspace);
  const version = text && formatVersion({ digest: sha256(text), executable: false });
  const names = [path, pathInside(workspace.root, file) ?? path].filter((name) => policy.classOf(name));
  try {
    await record(workspace, {
      exactly: new Map(names.map((name) => [name, version])),
      message: "mnema's own skill",
    });
  } catch (error) {
    // An agent's key, or a signer, may refuse to sign it. It then shows as drift, for a member to sign.
    if (!(error instanceof MnemaError) || !['not-allowed', 'declined'].includes(error.code)) throw error;
  }
}

function removeWithFolders(file: string, root: string): void {
  removeFile(file);
  try {
    for (let folder = dirname(file); pathInside(root, folder); folder = dirname(folder)) fs.rmdirSync(folder);
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(systemCode(error) ?? '')) throw error;
  }
}

function requireConfined({ inProject, settings, skill, trails: [{ folder }] }: Setup): void {
  const leaves = (path: string): boolean =>
    pathInside(folder, realPath(path)) === undefined ||
    (!fs.existsSync(path) && existsInFolder(dirname(path), basename(path)));
  const path = inProject ? [settings, join(folder, skill)].find(leaves) : undefined;
  if (path === undefined) return;
  throw new MnemaError(
    'bad-input',
    `${path} leads out of ${folder} through a link`,
    'Replace the link, then run this again',
  );
}

/** The settings name paths of this machine, so git is told to leave them out, in this clone only. */
function changeExclusion(
  { repository }: Workspace,
  { settings }: Setup,
  change: (file: string, line: string) => void,
): void {
  const path = repository && pathInside(repository.top, settings);
  if (path)
    change(join(repository.state().commonDir, 'info/exclude'), `# mnema agent install\n/${literalPattern(path)}\n`);
}
