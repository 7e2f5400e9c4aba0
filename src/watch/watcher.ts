/** Notices a change to anything that a verdict rests on. It only says when to look: it decides nothing. */
import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { systemCode } from '../base/errors.ts';
import { ANCHORS, ARCHIVES, ATTEST, AUDIT, KEYS, TRAIL } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import { pathInside } from '../disk/disk-tree.ts';
import { anchorFolder } from '../home/anchor-files.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Policy } from '../memory/policy.ts';
import { listTracked } from '../memory/scan.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Whether a change to this name in a folder can matter. */
type Matters = (name: string) => boolean;

const unlessPassing: Matters = (name) => !/\.(lock|tmp)$/.test(name);

/**
 * It watches folders and no files, and does no comparing of sizes or times: an edit that
 * puts those back is noticed like any other. A folder is watched before it is read, so nothing falls between.
 */
export class Watcher {
  /** False if the system refused a watcher, so that changes can go unnoticed. */
  complete = true;
  private readonly watchers: fs.FSWatcher[] = [];
  private readonly onChange: () => void;

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  close(): void {
    for (const watcher of this.watchers) watcher.close();
  }

  watchTrail({ root, home }: Workspace): void {
    this.watch(root, (name) => name === TRAIL || name === '.git');
    for (const folder of [TRAIL, KEYS, AUDIT, ATTEST, ANCHORS, ARCHIVES]) this.watch(join(root, folder), unlessPassing);
    this.watch(home, (name) => name === 'projects' || name === 'places');
    for (const folder of ['projects', 'places']) this.watch(join(home, folder), unlessPassing);
  }

  watchGit({ repository }: Workspace): void {
    if (!repository) return;
    const { gitDir, commonDir } = repository.state();
    const matters: Matters = (name) => /^(HEAD|index|config|shallow|packed-refs|refs|reftable)$/.test(name);
    for (const folder of new Set([gitDir, commonDir])) {
      this.watch(folder, matters);
      for (const refs of ['refs', 'reftable']) this.watchAllUnder(join(folder, refs));
    }
  }

  /** The secrets, the known revocations, and the working folder's journal, pins and local signatures. */
  watchStore(store: ProjectStore): void {
    const { folder, stateFolder } = store;
    for (const own of [folder, anchorFolder(store)]) this.watch(own, unlessPassing);
    for (const under of [join(folder, 'known'), join(folder, 'clones'), stateFolder]) this.watchAllUnder(under);
  }

  /** Every folder that the scan enters, or that holds the end of a link or one of the `judged` files. */
  watchTracked({ root, tree }: Workspace, policy: Policy, judged: readonly string[]): void {
    const named = new Set(judged);
    const watched = new Set<string>();
    /** Links, and where they lead: what is there is tracked under another name than its own. */
    const linked = new Set<string>();
    const matters = (path: string): boolean => {
      const inside = pathInside(root, path)?.normalize('NFC');
      const isTracked = inside !== undefined && (named.has(inside) || policy.classOf(inside) !== undefined);
      return (
        isTracked ||
        basename(path) === '.gitattributes' ||
        watched.has(path) ||
        isAtOrUnder(linked, path) ||
        isFolderOrLink(path)
      );
    };
    const watchFolder = (folder: string): void => {
      if (!watched.has(folder)) this.watch(folder, (name) => matters(join(folder, name)));
      watched.add(folder);
    };
    const watching: Tree = {
      git: tree.git,
      read: (paths, limit) => tree.read(paths, limit),
      list(folder) {
        watchFolder(resolve(root, folder));
        return tree.list(folder);
      },
      follow(path) {
        const link = tree.follow(path);
        const own = resolve(root, path);
        const end = link.end && resolve(root, link.end.path);
        for (const step of [own, resolve(dirname(own), link.target), end ?? own]) {
          linked.add(step);
          watchFolder(dirname(step));
        }
        return link;
      },
    };
    // A file can be tracked because another refers to it, wherever it lies.
    for (const path of judged) watchFolder(dirname(resolve(root, path)));
    listTracked(watching, policy);
  }

  private watchAllUnder(folder: string): void {
    this.watch(folder, unlessPassing);
    const entries = ifPresent(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
    for (const entry of entries) if (entry.isDirectory()) this.watchAllUnder(join(folder, entry.name));
  }

  private watch(folder: string, matters: Matters): void {
    try {
      // A folder that is itself moved or deleted is reported under its own name.
      const watcher = fs.watch(folder, (_, name) => {
        if (name === null || name === basename(folder) || matters(name)) this.onChange();
      });
      this.watchers.push(watcher.on('error', this.onChange));
    } catch (error) {
      // One that is not there yet is noticed in its parent.
      if (systemCode(error) !== 'ENOENT' && systemCode(error) !== 'ENOTDIR') this.complete = false;
    }
  }
}

function isAtOrUnder(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || (dirname(path) !== path && isAtOrUnder(paths, dirname(path)));
}

function isFolderOrLink(path: string): boolean {
  try {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    return !!stats && !stats.isFile();
  } catch {
    return true;
  }
}
