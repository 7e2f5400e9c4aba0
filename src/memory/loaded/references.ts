/** The files that one version of a file makes a host load or run. */
import { plainText } from '../../base/bytes.ts';
import { LIMITS } from '../../base/limits.ts';
import { childPath, isSafePath, parentPath, resolvePath } from '../../base/tree.ts';
import type { SignData } from '../../chain/sign-data.ts';
import { literalPattern } from '../patterns.ts';
import { commandsIn, includesIn, readSettingsFile } from './host-settings.ts';
import { hasCommands } from './referrers.ts';
import { HERE, PROJECT, targetsOf } from './scripts.ts';

export type References = Pick<SignData, 'imports' | 'runs' | 'includes'>;

/** Something that a host loads or runs, and that is not tracked. */
export interface Unfollowed {
  target: string;
  why: 'outside' | 'package' | 'manifest' | 'build-output' | 'variable' | 'unreadable';
}

export interface ReadReferences extends References {
  unfollowed: Unfollowed[];
}

export interface Referrer {
  path: string;
  /** Where the content is, if a link leads there. Hosts differ in which of the two they resolve an import from. */
  source?: string;
  /** Whether it is read for imports. Its name alone says whether it is read for commands. */
  imports: boolean;
}

/** How the tree names an absolute path, and whether `~` is its top. */
export interface PathContext {
  pathOf?(absolute: string): string | undefined;
  inHome?: boolean;
}

const MOST_REFERENCES = 10_000;
const MOST_INCLUDES = 100;

/** A plugin's manifest makes a host load these from the folder that the plugin is in. */
const PLUGIN_MANIFEST = /(?:^|\/)\.\w+-plugin\/plugin\.json$/i;
const PLUGIN_PARTS = '{skills,agents,commands,rules,output-styles,hooks/hooks.json,mcp.json,.lsp.json}';

const MANIFEST =
  /(?:^|\/)(?:package\.json|pyproject\.toml|Cargo\.toml|go\.(?:mod|sum)|requirements[\w-]*\.txt|Gemfile|pom\.xml|composer\.json|deno\.jsonc?|[\w.-]+(?:\.lockb?|-lock\.(?:json|yaml)))$/i;
const BUILD_OUTPUT = /(?:^|\/)(?:dist|build|target|out|\.next)\//i;

export function readReferences(file: Referrer, bytes: Uint8Array, around: PathContext): ReadReferences {
  const { path, source = path } = file;
  const unfollowed: Unfollowed[] = [];
  const project = projectOf(path);
  /** The paths that a name stands for, from each of these folders. */
  const resolve = (name: string, folders: readonly string[]): string[] => {
    const skip = (why: Unfollowed['why']): [] => {
      unfollowed.push({ target: name.replace(PROJECT, '.').replace(HERE, '.'), why });
      return [];
    };
    const paths = locate(
      name,
      folders,
      { project, here: /SKILL\.md$/i.test(path) ? parentPath(path) : project },
      around,
    );
    if (/[$`]/.test(name) && paths.length > 0) return skip('variable');
    if (paths.length === 0) return skip('outside');
    if (paths.some((it) => MANIFEST.test(it))) return skip('manifest');
    if (paths.every((it) => isBuildOutput(it, project))) return skip('build-output');
    return paths.filter(isSafePath).map((it) => it.normalize('NFC'));
  };
  const unique = (paths: string[]): string[] => [...new Set(paths)].sort();

  /** Past a limit the first ones are followed, and the file is listed as not understood. */
  const upTo = <Item>(most: number, items: readonly Item[] | undefined): readonly Item[] => {
    if (!items || items.length > most) unfollowed.push({ target: path, why: 'unreadable' });
    return items?.slice(0, most) ?? [];
  };

  const found: ReadReferences = { unfollowed };
  if (file.imports) {
    const fromProject = /(?:^|\/)\.(?:cursor|kiro)\//i.test(path) ? [project] : [];
    const folders = [parentPath(path), ...(source.startsWith('/') ? [] : [parentPath(source)]), ...fromProject];
    const names = bytes.length <= LIMITS.comparedBytes ? importsIn(plainText(bytes)) : undefined;
    found.imports = unique(upTo(MOST_REFERENCES, names).flatMap((name) => resolve(name, folders)));
  }
  if (hasCommands(path)) {
    const settings = readSettingsFile(path, bytes);
    const commands = upTo(MOST_REFERENCES, settings === undefined ? undefined : commandsIn(settings));
    const targets = upTo(MOST_REFERENCES, commands.flatMap(targetsOf));
    // Cursor has run a project's hooks from `.cursor/`, and runs them from the project now.
    const folders = /\.cursor\/hooks\.json$/i.test(path) ? [project, parentPath(path)] : [project];
    found.runs = unique(targets.flatMap(({ script }) => (script === undefined ? [] : resolve(script, folders))));
    unfollowed.push(
      ...targets.flatMap(({ fetched }): Unfollowed[] => (fetched ? [{ target: fetched, why: 'package' }] : [])),
    );
    const bases = [project, parentPath(path)].map(literalPattern);
    const includes = unique(upTo(MOST_INCLUDES, includesIn(settings)).flatMap((name) => resolve(name, bases)));
    // In a tool's own folder, all of a plugin is tracked as it is.
    if (PLUGIN_MANIFEST.test(path) && !/(?:^|\/)\./.test(project))
      includes.push(childPath(literalPattern(project), PLUGIN_PARTS));
    if (includes.length > 0) found.includes = includes;
  }
  return found;
}

/** The folders above a project do not count: one in `packages/build/` has scripts of its own. */
function isBuildOutput(path: string, project: string): boolean {
  const inProject = path.startsWith(`${project}/`) ? path.slice(project.length) : path;
  return BUILD_OUTPUT.test(inProject) && !/\.md$/i.test(path);
}

/** The folder that a host works in when it loads the file: the one that holds the tool's own folder, or the plugin. */
function projectOf(path: string): string {
  const names = path
    .replace(/(^|\/)hooks\/hooks\.json$/i, '$1hooks.json')
    .split('/')
    .slice(0, -1);
  const tools = path.endsWith('.mcp.json') ? -1 : names.findLastIndex((name) => name.startsWith('.'));
  return (tools === -1 ? names : names.slice(0, tools)).join('/');
}

function locate(
  name: string,
  folders: readonly string[],
  { project, here }: Record<'project' | 'here', string>,
  { pathOf, inHome }: PathContext,
): string[] {
  const [, home, rest = ''] = /^(~|\$HOME)\/(.*)/s.exec(name) ?? [];
  if (home) return inHome ? [resolvePath('', rest) ?? []].flat() : [];
  if (/^(?:\/|[a-z]:\/|[a-z]+:\/\/)/i.test(name)) return [pathOf?.(name) ?? []].flat();
  const base = { [PROJECT]: project, [HERE]: here }[name.charAt(0)];
  if (base !== undefined) return [resolvePath(base, `.${name.slice(1)}`) ?? []].flat();
  return folders.flatMap((folder) => resolvePath(folder, name) ?? []);
}

/**
 * `@path` outside code, and Kiro's `#[[file:path]]`. An e-mail address has a letter before its `@`.
 * Hosts differ on whether punctuation ends a path, so a name is taken with it and without it.
 */
function importsIn(markdown: string): string[] {
  if (!markdown.includes('@') && !markdown.includes('#[[')) return [];
  const prose = withoutFences(markdown).replace(/(?<![`\\])(`{1,3})[^`\n]{1,1000}\1(?!`)/g, ' ');
  const names = Array.from(prose.matchAll(/(?<![\p{L}\p{N}/@\\])@((?:\\ |[^\s\\]){1,1000})/gu), ([, word = '']) =>
    word.replace(/#.*/s, '').replaceAll('\\ ', ' '),
  );
  const trimmed = names.map((name) => name.replace(/[*)\]>,;|"'].*/s, '').replace(/[.:!?_]{1,5}$/, ''));
  const ofKiro = Array.from(markdown.matchAll(/#\[\[file:([^\]\n]{1,1000})\]\]/g), ([, name = '']) => name.trim());
  return [...new Set([...names, ...trimmed, ...ofKiro])].filter((name) => /^[\p{L}\p{N}._~/-]/u.test(name));
}

/** A fence that is never closed hides nothing, and one in a list or in indented code ends where its indentation does. */
function withoutFences(markdown: string): string {
  const prose: string[] = [];
  let open: { marks: string; indent: number; lines: string[] } | undefined;
  for (const line of markdown.split(/\r\n?|\n/)) {
    const [, marks, rest = ''] = /^[ \t]{0,16}(```+|~~~+)(.*)/.exec(line) ?? [];
    const indent = line.search(/\S/);
    if (open && marks?.startsWith(open.marks) && rest.trim() === '' && (open.indent < 4 || indent >= open.indent - 3))
      open = undefined;
    else if (open && (indent === -1 || indent >= open.indent)) open.lines.push(line);
    else if (marks && !(marks.startsWith('`') && rest.includes('`'))) open = { marks, indent, lines: [] };
    else {
      open = undefined;
      prose.push(line);
    }
  }
  return [...prose, ...(open?.lines ?? [])].join('\n');
}
