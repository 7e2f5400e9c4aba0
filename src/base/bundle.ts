/**
 * A bundle is a tree in one file. Its first line is `mnema-bundle 1` and its last is `end`. Between
 * them each entry is a line of JSON: `{"path","link"}` for a symbolic link, or `{"path","size"}`,
 * with `"executable":true` where that applies, followed by that many bytes and a line feed.
 *
 * The format vouches for nothing and has no member that the verifier does not judge. It is read in
 * place, so a bundle of any size takes little memory, and no path in it ever reaches a file system.
 */
import { hex } from '@scure/base';
import * as v from 'valibot';
import { exactText, LINE_FEED, utf8 } from './bytes.ts';
import { MnemaError } from './errors.ts';
import { parseAs } from './json.ts';
import { KEYS, TRAIL } from './layout.ts';
import { formatBytes, LIMITS } from './limits.ts';
import { Listing } from './listed-tree.ts';
import {
  type Entry,
  type FileContent,
  isSafePath,
  type Link,
  readOne,
  type Tree,
  type TreeInGit,
  type Unreadable,
} from './tree.ts';
import { plural } from './visible.ts';

const FIRST_LINE = 'mnema-bundle 1';
const LAST_LINE = 'end';
const ASK_AGAIN = 'Ask the sender for the file that `mnema audit export` writes';

/** A submodule is signed as its commit, which no file of the tree holds. This one lists each path with its commit. */
export const BUNDLED_SUBMODULES = `${TRAIL}/submodules.json`;
const Submodules = v.array(v.tuple([v.pipe(v.string(), v.check(isSafePath)), v.pipe(v.string(), v.hexadecimal())]));

const Header = v.union([
  v.strictObject({ path: v.string(), link: v.string() }),
  v.strictObject({
    path: v.string(),
    size: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
    executable: v.optional(v.literal(true)),
  }),
]);
type Header = v.InferOutput<typeof Header>;

export type BundleEntry = { path: string } & (FileContent | { link: string });

/** A file that is read in pieces. What `read` returns is only valid until it is called again. */
export interface ByteSource {
  size: number;
  read(offset: number, length: number): Uint8Array;
}

export function* encodeBundle(entries: Iterable<BundleEntry>): Generator<Uint8Array> {
  const line = (header: Header): Uint8Array => utf8(`${JSON.stringify(header)}\n`);
  yield utf8(`${FIRST_LINE}\n`);
  for (const entry of entries) {
    if ('link' in entry) yield line({ path: entry.path, link: entry.link });
    else {
      yield line({ path: entry.path, size: entry.bytes.length, executable: entry.executable || undefined });
      yield entry.bytes;
      yield Uint8Array.of(LINE_FEED);
    }
  }
  yield utf8(`${LAST_LINE}\n`);
}

export class BundleTree implements Tree {
  /** Where each file's bytes are. */
  readonly files = new Map<string, { offset: number; size: number; executable: boolean }>();
  /** Set if the bundle lists submodules. */
  readonly git?: TreeInGit;
  private readonly links = new Map<string, string>();
  private readonly listing = new Listing((path) => this.links.get(path) ?? '');
  private readonly source: ByteSource;
  private offset = 0;
  private indexBytes = 0;
  private keyBytes = 0;

  /** Reads the entries' lines, and refuses a bundle that could be understood in more than one way. */
  constructor(source: ByteSource) {
    this.source = source;
    checkFirstLine(this.nextLine(), source);
    for (let line = this.nextLine(); line !== LAST_LINE; line = this.nextLine()) {
      const header = parseAs(Header, line ?? '');
      if (!header) throw damaged(`it is cut short or unreadable near byte ${this.offset}`);
      this.add(header);
      this.checkLimits();
    }
    if (this.offset !== source.size) throw damaged('something follows its last line');
    if (this.files.has(BUNDLED_SUBMODULES)) this.git = this.withSubmodules();
  }

  list(folder: string): Entry[] {
    return this.listing.list(folder);
  }

  follow(path: string): Link {
    return this.listing.follow(path);
  }

  *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    for (const path of paths) {
      const file = this.files.get(path);
      if (!file) yield [path, { unreadable: this.listing.typeOf(path) ? 'not-a-file' : 'missing' }];
      else if (file.size > limit) yield [path, { unreadable: 'too-large' }];
      else yield [path, { bytes: this.source.read(file.offset, file.size), executable: file.executable }];
    }
  }

  private withSubmodules(): TreeInGit {
    const bytes = readOne(this, BUNDLED_SUBMODULES, LIMITS.settingsBytes);
    const listed = parseAs(Submodules, (bytes && exactText(bytes)) ?? '');
    if (!listed) throw damaged('its list of submodules is unreadable');
    const submodules = new Map(listed);
    for (const path of submodules.keys()) this.checkPath(path);
    return { holds: () => false, submodules: () => submodules };
  }

  private nextLine(): string | undefined {
    const ahead = this.source.read(this.offset, Math.min(LIMITS.bundleLineBytes, this.source.size - this.offset));
    const end = ahead.indexOf(LINE_FEED);
    if (end === -1) return undefined;
    this.offset += end + 1;
    this.indexBytes += end + 1;
    return exactText(ahead.subarray(0, end));
  }

  private add(header: Header): void {
    const { path } = header;
    this.checkPath(path);
    this.listing.add(path, 'link' in header ? 'link' : 'file');
    if ('link' in header) {
      this.links.set(path, header.link);
      return;
    }
    const { size, executable = false } = header;
    const end = this.offset + size;
    if (end >= this.source.size || this.source.read(end, 1)[0] !== LINE_FEED)
      throw damaged(`${path} is cut short, or not as long as its entry says`);
    this.files.set(path, { offset: this.offset, size, executable });
    if (path.startsWith(`${KEYS}/`)) this.keyBytes += size;
    this.offset = end + 1;
  }

  private checkPath(path: string): void {
    const names = path.split('/');
    if (names.length > LIMITS.bundlePathDepth) throw pastLimit(`a path of more than ${LIMITS.bundlePathDepth} names`);
    if (!isSafePath(path)) throw damaged(`the path "${path}" is not one inside a trail's folder`);
    if (this.listing.typeOf(path)) throw damaged(`${path} stands in it twice`);
    for (let depth = names.length - 1; depth > 0; depth--) {
      const above = this.listing.typeOf(names.slice(0, depth).join('/'));
      if (above === 'folder') return;
      if (above) throw damaged(`${path} lies under something that is no folder`);
    }
  }

  private checkLimits(): void {
    const { bundleEntries, bundleLinks, bundleIndexBytes, allKeyBytes } = LIMITS;
    if (this.listing.size > bundleEntries) throw pastLimit(`more than ${plural(bundleEntries, 'file')} and folders`);
    if (this.links.size > bundleLinks) throw pastLimit(`more than ${plural(bundleLinks, 'link')}`);
    if (this.indexBytes > bundleIndexBytes) throw pastLimit(`more than ${formatBytes(bundleIndexBytes)} of names`);
    if (this.keyBytes > allKeyBytes) throw pastLimit(`more than ${formatBytes(allKeyBytes)} of keys`);
  }
}

/** Files that get mistaken for a bundle, by their first bytes in hexadecimal. */
const LOOKALIKES: [start: RegExp, what: string, remedy: string][] = [
  [/^$/, 'is empty', ASK_AGAIN],
  [/^1f8b/, 'is compressed with gzip', 'Unpack it (a double click, or gunzip), and check the file that comes out'],
  [/^504b0304/, 'is a zip archive', 'Unpack it, and check the bundle that comes out'],
  [/^(fffe|feff|efbbbf)/, 'was saved again as text, which changes its bytes', ASK_AGAIN],
  [/^232076/, "is git's kind of bundle", ASK_AGAIN],
];

function checkFirstLine(line: string | undefined, source: ByteSource): void {
  if (line === FIRST_LINE) return;
  if (line === `${FIRST_LINE}\r`) throw damaged('its line ends were converted on the way; send it as a binary file');
  if (/^mnema-bundle ([2-9]|[1-9]\d+)$/.test(line ?? ''))
    throw new MnemaError('unchecked', 'the bundle is of a newer format than this release reads', 'Upgrade mnema');
  const start = hex.encode(source.read(0, Math.min(4, source.size)));
  const [, what, remedy = ASK_AGAIN] = LOOKALIKES.find(([pattern]) => pattern.test(start)) ?? [];
  throw new MnemaError('bad-input', `this file is not a bundle${what ? `: it ${what}` : ''}`, remedy);
}

/** Nothing tells an accident from an edit that changed a length. */
function damaged(how: string): MnemaError {
  return new MnemaError('bad-input', `the bundle was altered or damaged: ${how}`, `Do not rely on it. ${ASK_AGAIN}`);
}

function pastLimit(what: string): MnemaError {
  return new MnemaError('limit', `the bundle has ${what}`, 'Verify a clone of the repository instead');
}
