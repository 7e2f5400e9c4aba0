/**
 * The attributes that the `.gitattributes` files in and above a tree give its paths. Git reads them in a scratch
 * repository that holds nothing else, so the answer is the same for a folder and a commit, on any machine.
 */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { plainText } from '../base/bytes.ts';
import { addTo } from '../base/collections.ts';
import { systemCode } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, isSafePath, isUnreadable, parentPath, type Tree } from '../base/tree.ts';
import type { Repository } from './repository.ts';

export const ATTRIBUTES_FILE = '.gitattributes';

const MAY_CONVERT = /(?<![-!])(?:filter=|ident|working-tree-encoding=|eol=crlf)/;
/** What a file has whose attributes could not be read. No signature made elsewhere has it. */
const UNKNOWN = ['unreadable'];

export interface AttributeSources {
  tree: Tree;
  /** Tells cheaply whether the tree has a path. */
  exists(path: string): boolean;
  /** Reads files above the trail's folder, by their paths from the top of the repository. */
  above: Tree['read'];
}

/** The attribute files that can bear on these paths. */
function attributeFilesOf(paths: readonly string[]): string[] {
  const folders = new Set(['']);
  for (const path of paths)
    for (let folder = parentPath(path); !folders.has(folder); folder = parentPath(folder)) folders.add(folder);
  return Array.from(folders, (folder) => childPath(folder, ATTRIBUTES_FILE));
}

/** Each by its path from the top of the repository. */
function* readAttributeFiles(
  { prefix }: Repository,
  { tree, exists, above }: AttributeSources,
  paths: readonly string[],
): ReturnType<Tree['read']> {
  if (prefix !== '') yield* above(attributeFilesOf([prefix.slice(0, -1)]), LIMITS.hostSettingsBytes);
  for (const [name, file] of tree.read(attributeFilesOf(paths).filter(exists), LIMITS.hostSettingsBytes))
    yield [prefix + name, file];
}

/** Files that git does not convert are left out. */
export function attributesIn(
  repository: Repository,
  sources: AttributeSources,
  paths: readonly string[],
): Map<string, string[]> {
  const { prefix } = repository;
  const files = new Map<string, Uint8Array>();
  const unknown = (): Map<string, string[]> => new Map(paths.map((path) => [path, UNKNOWN]));
  for (const [name, file] of readAttributeFiles(repository, sources, paths)) {
    if (!isUnreadable(file)) files.set(name, new Uint8Array(file.bytes));
    else if (file.unreadable === 'too-large' || file.unreadable === 'denied') return unknown();
  }
  if (![...files.values()].some((bytes) => MAY_CONVERT.test(plainText(bytes)))) return new Map();
  if ([...files.keys()].some((name) => !isSafePath(name.replaceAll('\\', '/')))) return unknown();
  try {
    const fromTop = askInScratch(
      repository,
      files,
      paths.filter(isSafePath).map((path) => prefix + path),
    );
    return new Map(Array.from(fromTop, ([path, attributes]) => [path.slice(prefix.length), attributes]));
  } catch (error) {
    if (systemCode(error)) return unknown();
    throw error;
  }
}

function askInScratch(
  repository: Repository,
  files: ReadonlyMap<string, Uint8Array>,
  paths: readonly string[],
): Map<string, string[]> {
  const scratch = fs.mkdtempSync(join(tmpdir(), 'mnema-attributes-'));
  try {
    for (const folder of ['objects', 'refs']) fs.mkdirSync(join(scratch, '.git', folder), { recursive: true });
    for (const [name, content] of [...files, ['.git/HEAD', 'ref: refs/heads/main\n'] as const]) {
      fs.mkdirSync(dirname(join(scratch, name)), { recursive: true });
      fs.writeFileSync(join(scratch, name), content, { flag: 'wx' });
    }
    const options = [
      '-C',
      scratch,
      '--git-dir=.git',
      '--work-tree=.',
      '-c',
      'core.attributesFile=.git/none',
      '-c',
      'core.ignoreCase=false',
    ];
    return converting(checkAttributes(repository, paths, options, { GIT_ATTR_NOSYSTEM: '1' }));
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** By path, the attributes that bear on conversion, each as `name=value`, or `name` or `-name`. Paths are from where git runs. */
export function checkAttributes(
  repository: Repository,
  paths: readonly string[],
  options: readonly string[] = [],
  env?: NodeJS.ProcessEnv,
): Map<string, string[]> {
  const args = [...options, 'check-attr', '-z', '--stdin', 'eol', 'filter', 'ident', 'text', 'working-tree-encoding'];
  const fields = repository
    .run(args, { input: [...new Set(paths)].map((path) => `${path}\0`).join(''), env })
    .toString()
    .split('\0');
  const attributes = new Map<string, string[]>();
  for (let index = 0; index + 2 < fields.length; index += 3) {
    const [path = '', name = '', value] = fields.slice(index, index + 3);
    if (value !== 'unspecified')
      addTo(attributes, path, value === 'set' ? name : value === 'unset' ? `-${name}` : `${name}=${value}`);
  }
  return attributes;
}

/** Only the attributes that can make a file differ from its blob by more than LF and CRLF in plain text. */
export function converting(attributes: ReadonlyMap<string, string[]>): Map<string, string[]> {
  const kept = Array.from(attributes, ([path, all]): [string, string[]] => [
    path,
    all.filter((it) =>
      it === 'eol=crlf' ? !all.includes('-text') : /^(?:filter=|ident$|working-tree-encoding=(?!utf-?8$))/i.test(it),
    ),
  ]);
  return new Map(kept.filter(([, some]) => some.length > 0));
}
