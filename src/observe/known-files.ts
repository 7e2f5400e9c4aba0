/** The last known version of each tracked file. A folder's are parsed only when a question is about that folder. */
import { groupBy } from '../base/collections.ts';
import { parseOwnJson } from '../base/json.ts';
import { leadsTo } from '../memory/selection.ts';

export interface Known {
  path: string;
  version: string | null;
  /** Where the content is, if a link leads there. */
  source?: string;
  /** Its inode, size and change time when it was read, if no later change can share them. */
  stamp?: string;
  /** Nothing in the trail explains this version, or one that it was made from. */
  stray?: boolean;
  /** Only git explains this version: it is a merge, or what is left after uncommitted writes were thrown away. */
  byGit?: boolean;
  local?: boolean;
}

export class KnownFiles {
  /** By folder: its files, or their JSON while nobody has asked for them. */
  private readonly folders = new Map<string, Known[] | string>();

  /** Each line is a folder and its files, both as JSON, with a tab between them. */
  constructor(lines: readonly string[]) {
    for (const line of lines) {
      const tab = line.indexOf('\t');
      const folder = parseOwnJson(line.slice(0, tab));
      if (typeof folder === 'string') this.folders.set(folder, line.slice(tab + 1));
    }
  }

  /** At least the files at, under and on the way to these paths. The default is all. */
  near(paths?: readonly string[]): Known[] {
    return this.foldersNear(paths).flatMap((folder) => this.filesIn(folder));
  }

  /** Puts `files` in the place of what `near` gives for these paths. */
  replace(paths: readonly string[] | undefined, files: readonly Known[]): void {
    for (const folder of this.foldersNear(paths)) this.folders.delete(folder);
    for (const [folder, its] of groupBy(files, folderOf)) this.folders.set(folder, its);
  }

  /** Where links lead to tracked files, a write to one path can change others. */
  hasLinks(): boolean {
    return [...this.folders.values()].some((files) =>
      typeof files === 'string' ? files.includes('"source":') : files.some(({ source }) => source !== undefined),
    );
  }

  lines(): string[] {
    return Array.from(
      this.folders,
      ([folder, files]) => `${JSON.stringify(folder)}\t${typeof files === 'string' ? files : JSON.stringify(files)}`,
    );
  }

  private foldersNear(paths: readonly string[] = ['']): string[] {
    return [...this.folders.keys()].filter(leadsTo(paths));
  }

  /** This machine wrote them, and they are too many to check against a schema on every hook. */
  private filesIn(folder: string): Known[] {
    const kept = this.folders.get(folder);
    const parsed = typeof kept === 'string' ? parseOwnJson(kept) : kept;
    const files: Known[] = Array.isArray(parsed) ? parsed : [];
    this.folders.set(folder, files);
    return files;
  }
}

function folderOf({ path }: Known): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}
