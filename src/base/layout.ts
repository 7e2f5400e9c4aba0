/** Where things stand in a trail's folder. */
export const TRAIL = '.mnema';
export const POLICY = `${TRAIL}/policy`;
export const CONFIG = `${TRAIL}/config.json`;
export const KEYS = `${TRAIL}/keys`;
export const PROJECT_KEY = `${KEYS}/project.pub`;
export const AUDIT = `${TRAIL}/audit`;
export const ATTEST = `${AUDIT}/attest`;
export const ANCHORS = `${AUDIT}/anchors`;
export const ARCHIVES = `${AUDIT}/archive`;

/** The format that this release writes, and the newest that it reads. An attestation's `v` states it. */
export const FORMAT = 2;

/** The `v` of events, certificates, rotations, envelopes and anchor statements, whose form no format has changed. */
export const RECORD_VERSION = 1;

/** Files that tell git how to treat the trail, with the text that `init` gives them. */
export const GIT_SETTINGS: Readonly<Record<string, string>> = {
  [`${TRAIL}/.gitattributes`]: '* -text -filter -ident -working-tree-encoding\naudit/** linguist-generated=true\n',
  [`${TRAIL}/.gitignore`]: '# No ignore rule from elsewhere applies to the trail.\n!*\n*.tmp\n.DS_Store\nThumbs.db\n',
};

/** How many hex digits of a digest go into a file's name. */
export const NAME_DIGITS = 16;

export function segmentName(to: number, root: string): string {
  return `${to}-${root.slice(0, NAME_DIGITS)}`;
}

export function segmentPath(name: string): string {
  return `${AUDIT}/${name}.jsonl`;
}

export function attestationPath(name: string): string {
  return `${ATTEST}/${name}.att`;
}

/** The segment that a path belongs to, as its segment file or as its attestation. */
export function segmentOfPath(path: string): string | undefined {
  const match = /^\.mnema\/audit\/(?:([^/]+)\.jsonl|attest\/([^/]+)\.att)$/.exec(path);
  return match?.[1] ?? match?.[2];
}

const ARCHIVE_ENDING = '.tar.gz';

export function archivePath(digest: string): string {
  return `${ARCHIVES}/${digest}${ARCHIVE_ENDING}`;
}

/** The digest that an archive's name claims; undefined for the path of any other file. */
export function archiveOfPath(path: string): string | undefined {
  if (!path.endsWith(ARCHIVE_ENDING) || !path.startsWith(`${ARCHIVES}/`)) return undefined;
  const digest = path.slice(ARCHIVES.length + 1, -ARCHIVE_ENDING.length);
  return digest.includes('/') ? undefined : digest;
}

/** The start of the root that a segment's name claims. */
export function rootOfName(name: string): string {
  return name.slice(name.indexOf('-') + 1);
}

export function isSettings(path: string): boolean {
  return path === POLICY || path === CONFIG;
}

/** With the project key, these make a trail's first commit. */
export const SETTINGS_FILES: readonly string[] = [POLICY, CONFIG, ...Object.keys(GIT_SETTINGS)];
