/**
 * The attributes that a tree's own `.gitattributes` files give its paths. Git reads them in a scratch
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

/** `exists` tells cheaply whether the tree has a path. Files that git does not convert are left out. */
export function attributesIn(
  repository: Repository,
  tree: Tree,
  exists: (path: string) => boolean,
  paths: readonly string[],
): Map<string, string[]> {
  const folders = new Set(['']);
  for (const path of paths)
    for (let folder = parentPath(path); !folders.has(folder); folder = parentPath(folder)) folders.add(folder);
  const names = Array.from(folders, (folder) => childPath(folder, ATTRIBUTES_FILE)).filter(exists);
  const files = new Map<string, Uint8Array>();
  const unknown = (): Map<string, string[]> => new Map(paths.map((path) => [path, UNKNOWN]));
  for (const [name, file] of tree.read(names, LIMITS.hostSettingsBytes)) {
    if (!isUnreadable(file)) files.set(name, new Uint8Array(file.bytes));
    else if (file.unreadable === 'too-large' || file.unreadable === 'denied') return unknown();
  }
  if (![...files.values()].some((bytes) => MAY_CONVERT.test(plainText(bytes)))) return new Map();
  if ([...files.keys()].some((name) => !isSafePath(name.replaceAll('\\', '/')))) return unknown();
  try {
    return askInScratch(repository, files, paths.filter(isSafePath));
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
