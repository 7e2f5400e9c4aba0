/**
 * lefthook writes its hooks anew whenever its config changes, and skips a job when it sees no changed
 * files. So mnema is no job: it is the `rc` of the local config, which every generated hook sources.
 */
import fs from 'node:fs';
import { join, relative } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { packageFile } from '../../workspace/package-files.ts';
import { addLine, hasLine, readRaw, removeLine, writeRaw } from './hook-file.ts';

const RC = '"$(git rev-parse --git-common-dir)/mnema/lefthook.sh"';
const NEW_CONFIG = 'lefthook-local.yml';
const EXCLUSION = `# For mnema's hooks:\n/${NEW_CONFIG}\n`;
/** Goes before the local config's own `rc`, which mnema's sources in its place. */
const SET_ASIDE = '# sourced by mnema: ';

/** As lefthook itself writes it for this `rc`. */
export const LEFTHOOK_LINE: string = `[ -f ${RC} ] && . ${RC}\n`;

function configs(top: string, name: 'lefthook' | 'lefthook-local'): string[] {
  return [name, `.${name}`, `.config/${name}`]
    .flatMap((stem) => ['yml', 'yaml', 'toml', 'json', 'jsonc'].map((ending) => join(top, `${stem}.${ending}`)))
    .filter((path) => fs.existsSync(path));
}

function setting(config: string): string {
  return `rc${config.endsWith('.toml') ? ' =' : ':'} '${RC}'\n`;
}

export function usesLefthook(top: string): boolean {
  return configs(top, 'lefthook').length + configs(top, 'lefthook-local').length > 0;
}

export function isLefthooks(hook: string): boolean {
  return hasLine(hook, 'call_lefthook');
}

/** `folder` is mnema's, in the git directory. */
export async function joinLefthook(top: string, folder: string): Promise<void> {
  const [local = join(top, NEW_CONFIG)] = configs(top, 'lefthook-local');
  if (/\.jsonc?$/.test(local)) {
    throw new MnemaError(
      'bad-input',
      `mnema cannot add itself to ${relative(top, local)}`,
      'Write that file as YAML or TOML, then run: mnema hooks install',
    );
  }
  const former = await formerRc([local, ...configs(top, 'lefthook')]);
  const script = fs.readFileSync(packageFile('hooks/lefthook.sh'), 'latin1');
  writeRaw(join(folder, 'lefthook.sh'), former ? `${script}[ ! -f ${former} ] || . ${former}\n` : script);
  addLine(join(folder, NEW_CONFIG), setting(NEW_CONFIG));
  addLine(join(folder, '../info/exclude'), EXCLUSION);
  if (hasLine(local, setting(local))) return;
  const text = readRaw(local);
  if (text !== undefined) writeRaw(local, text.replace(/^(?=rc\s*[:=])/m, SET_ASIDE));
  addLine(local, setting(local));
}

export function leaveLefthook(tops: readonly string[], folder: string): void {
  removeLine(join(folder, '../info/exclude'), EXCLUSION);
  for (const local of tops.flatMap((top) => configs(top, 'lefthook-local'))) {
    removeLine(local, setting(local));
    const text = readRaw(local);
    if (text?.includes(SET_ASIDE)) writeRaw(local, text.replace(SET_ASIDE, ''));
  }
}

/** The first `rc` in these configs that is not mnema's. In all three formats its value reads as YAML. */
async function formerRc(paths: readonly string[]): Promise<string | undefined> {
  const pattern = new RegExp(`^(?:${SET_ASIDE}rc|rc|\\s*"rc")\\s*[:=](.*?),?$`, 'gm');
  const [written] = paths
    .flatMap((path) => [...(readRaw(path) ?? '').matchAll(pattern)])
    .flatMap(([, value = '']) => (value.includes(RC) ? [] : [value]));
  if (written === undefined) return undefined;
  const value: unknown = (await import('yaml')).parseDocument(written).toJS();
  return typeof value === 'string' ? value : undefined;
}
