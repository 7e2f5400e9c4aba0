/** Sets a host up, and undoes that. */

import fs from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '#crypto';
import { MnemaError } from '../../base/errors.ts';
import { readText } from '../../disk/atomic-file.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { existsInFolder } from '../../disk/safe-write.ts';
import { addLine, removeLine } from '../../git-hooks/install/hook-file.ts';
import { literalPattern } from '../../memory/patterns.ts';
import { companions } from '../../workspace/companions.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import { packageFile } from '../../workspace/package-files.ts';
import { userHome } from '../../workspace/related-trails.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Host, Setup, Site } from '../host.ts';
import { HOSTS, setupOf } from '../hosts.ts';
import { hasTrail } from '../trails.ts';
import { hookOf, thisProgram, writeLauncher } from './hook-command.ts';
import { canLog, changeOwnFile } from './own-change.ts';
import { foldersOutsideHome, SHARED_SKILL } from './places.ts';
import { installationIn, installationsOf, readReceipt, saveInstallation, saveReceipt } from './receipts.ts';
import { edited, readSettings } from './settings-file.ts';
import { coverUserFiles, ensureTrail, type StartedTrail } from './trails.ts';

/** The digest of the skill that release 0.1 wrote. */
const EARLIER_SKILL = 'fa723ee98d33a010d20e286211d33dd38f0b8ccdf608edb3d488fa1009048279';

export interface Installed {
  /** The first is that of the project, or of the host's workspace. */
  trails: StartedTrail[];
  settings: string;
  skill: string;
  /** A different file was there, and was left alone. */
  skillKept: boolean;
  /** This machine has no secret for the first trail, so the hooks guard it and log nothing. */
  unlogged: boolean;
}

/** The hosts whose program is on the PATH, or whose folder is in the user's home. */
export function hostsOnThisMachine(env: NodeJS.ProcessEnv): Host[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const isOnPath = (program: string): boolean =>
    folders.some((folder) => ['', '.exe', '.cmd'].some((ending) => fs.existsSync(join(folder, program + ending))));
  return HOSTS.filter(({ program, homeFolder }) => isOnPath(program) || fs.existsSync(join(userHome(env), homeFolder)));
}

/** With `noAsk`, the agent's writes to the folder's critical files need no consent. */
export async function installHost(host: Host, site: Site, { noAsk = false } = {}): Promise<Installed> {
  const { options } = site;
  const home = homeOf(options);
  const setup = await setupOf(host, site);
  const { folder, settings } = setup;
  requireConfined(setup, site);
  // Settings that cannot be edited stop the installation before it has changed anything.
  const before = readSettings(settings);
  if (isDanglingLink(settings))
    throw new MnemaError(
      'bad-input',
      `${settings} is a link to nothing`,
      'Create the file that it names, then run this again',
    );
  const original = withoutHooks(setup, before, home);
  const after = edited(before ?? '', (text) => setup.addHooks(text, hookOf(host, setup, site)));

  // The user's home is no project: the user's trail is all that it gets.
  const isHome = realPath(folder) === realPath(userHome(site.env));
  const first = isHome ? [] : [await ensureTrail(folder, setup.patterns, options)];
  const memory: StartedTrail[] = [];
  for (const it of setup.memory ?? []) memory.push(await ensureTrail(it.folder, it.patterns, options));
  const trails = [...first, ...memory, ...(await coverUserFiles(setup.userFiles ?? [], site))];
  const workspace = new Workspace(realPath(folder), options);
  const beside = memory.map((trail) => trail.workspace.root);
  if (beside.length > 0)
    await companions(home).change((it) => ({ ...it, beside: { ...it.beside, [workspace.root]: beside } }));

  const unlogged = !canLog(workspace);
  const skill = join(workspace.root, setup.skill);
  const skillKept = readSettings(skill) !== undefined && !isOwnSkill(skill);
  // A contributor could not sign it, and their commits would add drift.
  if (!skillKept && !unlogged) await changeOwnFile(skill, skillText(), workspace.root, options);

  writeLauncher(home);
  saveReceipt(home, settings, { installed: sha256(after), original });
  const everywhere = setup.patterns === undefined && (isHome || pathInside(folder, settings) === undefined);
  const outside = foldersOutsideHome(setup.userFiles ?? [], site.env).map((it) => it.folder);
  saveInstallation(workspace, host.name, {
    folder: workspace.root,
    outside,
    settings,
    everywhere,
    program: thisProgram(),
    noAsk,
    unlogged,
  });
  const exclusion = exclusionOf(settings, site);
  if (exclusion) addLine(exclusion.file, exclusion.lines);
  await changeOwnFile(settings, after, folder, options, { isAllOwn: original === null });
  return { trails, settings, skill, skillKept, unlogged };
}

export interface Uninstalled {
  changed: string[];
  /** The other folders that were set up with the same settings file. While there are any, the hooks stay. */
  stillServed: string[];
}

/** The trails stay: they are the record. */
export async function uninstallHost(host: Host, site: Site): Promise<Uninstalled> {
  const { options } = site;
  const setup = await setupOf(host, site);
  const { settings } = setup;
  requireConfined(setup, site);
  const workspace = new Workspace(realPath(setup.folder), options);
  const { home, root } = workspace;
  const others = installationsOf(home, host.name).flatMap(({ folder, settings }) =>
    folder && folder !== root && settings && fs.existsSync(folder) ? [{ folder, settings }] : [],
  );
  const stillServed = others.filter((it) => realPath(it.settings) === realPath(settings)).map(({ folder }) => folder);
  const changed: string[] = [];
  if (stillServed.length === 0) {
    const before = readSettings(settings);
    const after = withoutHooks(setup, before, home);
    if (before !== undefined && after !== before) changed.push(settings);
    await changeOwnFile(settings, after, root, options);
    saveReceipt(home, settings, undefined);
    // All worktrees of a clone share their exclusions.
    const exclusion = after === null ? exclusionOf(settings, site) : undefined;
    if (exclusion && !others.some((it) => isDeepStrictEqual(exclusionOf(it.settings, site), exclusion)))
      removeLine(exclusion.file, exclusion.lines);
  }
  saveInstallation(workspace, host.name, undefined);
  const skill = join(root, setup.skill);
  const isShared =
    setup.skill === SHARED_SKILL && HOSTS.some((it) => it.everywhere && installationIn(workspace, it.name));
  if (isOwnSkill(skill) && !isShared && (!hasTrail(root) || canLog(workspace))) {
    changed.push(skill);
    await changeOwnFile(skill, null, root, options);
  }
  return { changed, stillServed };
}

function withoutHooks(setup: Setup, text: string | undefined, home: string): string | null {
  if (text === undefined) return null;
  const receipt = readReceipt(home, setup.settings);
  if (receipt?.installed === sha256(text)) return receipt.original;
  return text.trim() === '' ? text : edited(text, setup.removeHooks) || null;
}

function skillText(): string {
  return readText(packageFile('hooks/skill/SKILL.md')) ?? '';
}

function isOwnSkill(file: string): boolean {
  return [sha256(skillText()), EARLIER_SKILL].includes(sha256(readSettings(file)?.replaceAll('\r\n', '\n') ?? ''));
}

function isDanglingLink(path: string): boolean {
  return !fs.existsSync(path) && existsInFolder(dirname(path), basename(path));
}

/** A project's links may have come with a clone. Only the settings file itself may be one, as into a dotfiles folder. */
function requireConfined({ folder, patterns, settings, skill }: Setup, { options }: Site): void {
  if (patterns !== undefined) return;
  const leaves = (path: string): boolean => pathInside(folder, realPath(path)) === undefined || isDanglingLink(path);
  const isOwnLink = (path: string): boolean =>
    fs.existsSync(path) && !leaves(dirname(path)) && /\.json$/i.test(realPath(path));
  const inProject =
    pathInside(folder, settings) !== undefined && realPath(userHome(options.env ?? process.env)) !== folder;
  const path = [...(inProject && !isOwnLink(settings) ? [settings] : []), join(folder, skill)].find(leaves);
  if (path === undefined) return;
  throw new MnemaError(
    'bad-input',
    `${path} leads out of ${folder} through a link`,
    'Replace the link, then run this again',
  );
}

/** The settings name paths of this machine, so git is told to leave them out, in this clone only. */
function exclusionOf(settings: string, { options }: Site): { file: string; lines: string } | undefined {
  const folder = realPath(dirname(settings));
  const { repository } = new Workspace(folder, options);
  const path = repository && pathInside(repository.top, join(folder, basename(settings)));
  if (!path) return undefined;
  const file = join(realPath(repository.state().commonDir), 'info/exclude');
  return { file, lines: `# mnema agent install\n/${literalPattern(path)}\n` };
}
