/** What git does to a file between its blob and a working folder: filters, `ident`, encodings and line ends. */
import { plainText } from '../base/bytes.ts';
import type { Tree } from '../base/tree.ts';
import { type FoundFile, readTracked } from './scan.ts';
import { isScript } from './version.ts';

/** By path, the attributes that alter what a file is checked out as. Most files have none, and are left out. */
export function convertingAttributes(tree: Tree, files: readonly FoundFile[]): Map<string, string[]> {
  const inGit = files.filter(
    ({ source, outside, nested, problem }) => source !== undefined && !outside && !nested && !problem,
  );
  const bySource = tree.git?.attributes?.(inGit.map(({ source = '' }) => source));
  const converting = new Map<string, string[]>();
  if (!bySource?.size) return converting;
  const dependOnContent: FoundFile[] = [];
  for (const file of inGit) {
    const attributes = bySource.get(file.source ?? '');
    if (attributes?.every((it) => it === 'ident' || it === 'eol=crlf')) dependOnContent.push(file);
    else if (attributes) converting.set(file.path, attributes);
  }
  // `ident` alters only a file that has its keyword, and CRLF alters only a script's version.
  readTracked(tree, dependOnContent, ({ path, source = '' }, bytes) => {
    const alters = (attribute: string): boolean =>
      attribute === 'ident' ? /\$Id[$:]/.test(plainText(bytes)) : isScript(path, bytes);
    const attributes = bySource.get(source)?.filter(alters);
    if (attributes?.length) converting.set(path, attributes);
  });
  return converting;
}

/** Keeps `versionWithLf` only on the scripts that git itself writes with CRLF here. On any other, CRLF is a change. */
export function withOwnLineEnds(tree: Tree, files: FoundFile[]): FoundFile[] {
  const scripts = files.flatMap(({ source, versionWithLf, outside }) =>
    versionWithLf && source && !outside ? source : [],
  );
  const written = scripts.length > 0 ? tree.git?.writesCrlf?.(scripts) : undefined;
  return files.map((file) =>
    file.versionWithLf && !written?.has(file.source ?? '') ? { ...file, versionWithLf: undefined } : file,
  );
}
