/** No verdict rests on this cache: it holds the sizes of the home's folders, for advice. */
import fs from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../../disk/atomic-file.ts';
import { KeyedCache } from './keyed-cache.ts';

/**
 * The bytes in each of these folders of a project's home, whose files lie one level down. A subfolder
 * is measured again only when a file has come or gone, so a file that has grown since is undercounted.
 */
export function folderSizes(projectFolder: string, folders: readonly string[]): number[] {
  const cache = new KeyedCache(join(projectFolder, 'cache', 'sizes'));
  const stat = (path: string): fs.Stats | undefined =>
    fs.statSync(join(projectFolder, path), { throwIfNoEntry: false });
  const sum = (folder: string, sizeOf: (path: string) => number): number =>
    listFolder(join(projectFolder, folder)).reduce((bytes, name) => bytes + sizeOf(`${folder}/${name}`), 0);
  const sizeOfSubfolder = (path: string): number => {
    const key = `${path} ${stat(path)?.ctimeMs}`;
    const size = cache.get(key) ?? String(sum(path, (file) => stat(file)?.size ?? 0));
    cache.set(key, size);
    return Number(size);
  };
  const sizes = folders.map((folder) => sum(folder, sizeOfSubfolder));
  cache.save();
  return sizes;
}
