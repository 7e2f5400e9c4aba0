/** Finds the content of a file's versions. Wherever it comes from, it is checked against the version's digest. */

import { posix } from 'node:path';
import { utf8 } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { isSettings } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, type Entry, isSafePath, isUnreadable, readOne, type Tree } from '../base/tree.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { blobsAt } from '../git/file-blobs.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { type FlaggedLine, flagLines } from '../memory/flags/flags.ts';
import { type Lines, linesOf, type NoLines } from '../memory/line-diff.ts';
import { withoutRewrittenKeys } from '../memory/loaded/rewritten.ts';
import { contentDigest, isSubmoduleVersion, parseVersion } from '../memory/version.ts';
import type { Settings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { isForgottenVersion } from '../write/forgotten.ts';
import { Redactor } from '../write/redact.ts';

/** How much of what git has handed over is held, so that it need not be asked again. */
const HELD_BYTES = 48 * 1024 * 1024;

/** Git's blobs at one path, by their digests. */
type Blobs = Map<string, { id: string; bytes?: Uint8Array }>;

export class Versions {
  private readonly workspace: Workspace;
  private readonly loaded: LoadedTrail & { settings?: Settings };
  /** The working folder, or the commit that was loaded. */
  private readonly tree: Tree;
  private readonly inGit = new Map<string, Blobs>();
  private readonly folders = new Map<string, Map<string, Entry>>();
  private readonly proposed = new Map<string, Uint8Array>();
  private held = 0;

  constructor(workspace: Workspace, loaded: LoadedTrail) {
    this.workspace = workspace;
    this.loaded = loaded;
    this.tree = loaded.folder ? workspace.tree : loaded.tree;
  }

  /** Empty for a file that is absent or a link to nothing; undefined if neither this machine nor git has it. */
  content(path: string, version: string | null): Uint8Array | undefined {
    if (isSubmoduleVersion(version)) return utf8(`Subproject commit ${version?.slice(1)}\n`);
    const { digest, link } = parseVersion(version ?? '');
    if (digest === undefined) return new Uint8Array();
    const checked = (bytes: Uint8Array | undefined): Uint8Array | undefined =>
      bytes && contentDigest(path, bytes) === digest ? bytes : undefined;
    return (
      this.proposed.get(digest) ??
      this.kept(path, digest) ??
      checked(this.signedText(path, version)) ??
      checked(this.fromGit(path, link, digest, false)) ??
      checked(this.working(path)) ??
      checked(withoutRewrittenKeys(path, this.working(path))) ??
      checked(this.fromGit(path, link, digest, true))
    );
  }

  /** As `content`, but with the very line ends that the working file has, if it is at that version. */
  asOnDisk(path: string, version: string | null): Uint8Array | undefined {
    const bytes = version === null ? undefined : this.working(path);
    return bytes && contentDigest(path, bytes) === parseVersion(version ?? '').digest
      ? bytes
      : this.content(path, version);
  }

  /** Makes a version known that is not written yet. */
  propose(path: string, bytes: Uint8Array): void {
    this.proposed.set(contentDigest(path, bytes), bytes);
  }

  lines(path: string, version: string | null): Lines | NoLines {
    const bytes = this.content(path, version);
    return bytes ? linesOf(path, bytes) : 'unavailable';
  }

  /** The lines of a version that have a flag which they have in none of the `earlier` ones. */
  flags(path: string, version: string, earlier: readonly (string | null)[]): FlaggedLine[] {
    const bytes = this.content(path, version);
    const contents = (): Uint8Array[] => earlier.flatMap((it) => this.content(path, it) ?? []);
    return bytes ? flagLines(path, bytes, contents, (text) => this.redactor().ownSecretsIn(text)) : [];
  }

  private readonly redactor = once(() => new Redactor(this.loaded.settings?.config.redact ?? []));

  /** Asking whether a version was forgotten can read all later segments, so that comes last. */
  private kept(path: string, digest: string): Uint8Array | undefined {
    const bytes = this.loaded.store.content.read(path, digest);
    return bytes && !isForgottenVersion(this.loaded, digest) ? bytes : undefined;
  }

  private signedText(path: string, version: string | null): Uint8Array | undefined {
    if (!isSettings(path)) return undefined;
    const signs = this.loaded.trail.attested.flatMap(({ contents }) => contents.signs ?? []);
    const text = signs.find((sign) => sign.path === path && sign.digest === version)?.text;
    return text === undefined ? undefined : utf8(text);
  }

  /** What an agent would read at the path now. Its name on disk may be in either Unicode form. */
  working(path: string): Uint8Array | undefined {
    const { tree } = this;
    let source = '';
    for (const name of path.split('/')) {
      const entry = this.entriesOf(source).get(name);
      if (!entry) return undefined;
      source = childPath(source, entry.name);
      if (entry.type === 'link') source = tree.follow(source).end?.path ?? source;
    }
    return readOne(tree, source, LIMITS.trackedFileBytes);
  }

  private entriesOf(folder: string): Map<string, Entry> {
    let byName = this.folders.get(folder);
    if (!byName) {
      const entries = this.tree.list(folder);
      byName = new Map(isUnreadable(entries) ? [] : entries.map((entry) => [entry.name.normalize('NFC'), entry]));
      this.folders.set(folder, byName);
    }
    return byName;
  }

  /** Git is searched once for each path, and only if `search` allows. A link's content is at its target. */
  private fromGit(path: string, link: string | undefined, digest: string, search: boolean): Uint8Array | undefined {
    const { repository } = this.workspace;
    const source = link === undefined ? path : posix.join(posix.dirname(path), link);
    if (!repository || !isSafePath(source)) return undefined;
    const key = `${path}\0${source}`;
    if (search && !this.inGit.has(key)) this.inGit.set(key, this.searchGit(repository, path, source));
    const found = this.inGit.get(key)?.get(digest);
    if (!found || found.bytes) return found?.bytes;
    const [blob] = readBlobs(repository, [found.id], LIMITS.trackedFileBytes);
    return blob && !isUnreadable(blob) ? blob : undefined;
  }

  private searchGit(repository: Repository, path: string, source: string): Blobs {
    const ids = blobsAt(repository, source);
    const blobs = readBlobs(repository, ids, LIMITS.trackedFileBytes);
    const found: Blobs = new Map();
    for (const id of ids) {
      const blob = blobs.next().value;
      if (isUnreadable(blob)) continue;
      this.held += blob.length;
      found.set(contentDigest(path, blob), { id, bytes: this.held <= HELD_BYTES ? blob : undefined });
    }
    return found;
  }
}
