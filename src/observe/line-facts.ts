/** Works out what a write's event says of its lines: which it touched, and the flags of those that are not signed. */
import { AUDIT } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import type { FileChange } from '../chain/write-data.ts';
import type { WriteDetails } from '../chain/write-details.ts';
import { type FlaggedLine, flagLines, flagsOf, type OwnSecrets } from '../memory/flags/flags.ts';
import type { Flag } from '../memory/flags/names.ts';
import { lineEdits, linesOf, positionsBefore } from '../memory/line-diff.ts';
import { contentDigest, parseVersion } from '../memory/version.ts';
import type { Settings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from '../write/redact.ts';
import { stampOf } from './folder-index.ts';
import type { SignedFiles } from './signed-files.ts';
import type { Observations } from './state.ts';

/** A hook waits no longer than this for a diff, and an event holds no more positions. Past either it has none. */
const PATIENCE_MS = 200;
const MOST_EDITS = 2000;

export class LineFacts {
  private readonly workspace: Workspace;
  private readonly observations: Observations;
  private readonly settings: Settings;
  private trail?: Promise<SignedFiles>;

  constructor(workspace: Workspace, observations: Observations, settings: Settings) {
    this.workspace = workspace;
    this.observations = observations;
    this.settings = settings;
  }

  async of(
    change: FileChange & { local?: boolean },
  ): Promise<Pick<WriteDetails, 'lines' | 'added_flags'> & { flags?: Flag[] }> {
    const { path, before, after, local } = change;
    const later = this.atHand(path, after);
    // With `capture` off no version is kept, and searching git would slow every write.
    const earlier =
      this.settings.config.capture === 'off' ? this.atHand(path, before) : await this.content(path, before);
    const [from, to] = [earlier, later].map((bytes) => bytes && linesOf(path, bytes));
    const lines = typeof from === 'object' && typeof to === 'object' ? lineEdits(from, to, PATIENCE_MS) : undefined;
    const flagged = later ? await this.unsignedLines(path, later, local) : [];
    const positionBefore = positionsBefore(lines ?? []);
    const [flags, added] = [flagged, flagged.filter(({ line }) => positionBefore(line - 1) === undefined)].map(
      (some) => (some.length > 0 ? flagsOf(some) : undefined),
    );
    return { lines: lines && lines.length <= MOST_EDITS ? lines : undefined, flags, added_flags: added };
  }

  /** Most files have no flagged line, and then the trail is not asked what is signed. */
  private async unsignedLines(path: string, bytes: Uint8Array, local?: boolean): Promise<FlaggedLine[]> {
    const redactor = new Redactor(this.settings.config.redact);
    const own: OwnSecrets = (text) => redactor.ownSecretsIn(text);
    const flagged = flagLines(path, bytes, () => [], own);
    if (flagged.length === 0) return [];
    const signed: Uint8Array[] = [];
    for (const version of await this.signedVersions(path, local))
      signed.push((await this.content(path, version)) ?? new Uint8Array());
    return flagLines(path, bytes, () => signed, own);
  }

  private async signedVersions(path: string, local?: boolean): Promise<(string | null)[]> {
    const { workspace, observations } = this;
    const stamp = local ? undefined : stampOf(workspace.root, AUDIT);
    const known = stamp && observations.signed?.stamp === stamp ? observations.signed.versions : [];
    const remembered = known.find(([name]) => name === path)?.[1];
    if (remembered) return remembered;
    const versions = (await this.signedFiles()).live(path, local);
    if (stamp) observations.signed = { stamp, versions: [...known, [path, versions]] };
    return versions;
  }

  private async content(path: string, version: string | null): Promise<Uint8Array | undefined> {
    return this.atHand(path, version) ?? (await this.signedFiles()).versions.content(path, version);
  }

  /** From the machine's home or the working folder, for which the trail need not be loaded. */
  private atHand(path: string, version: string | null): Uint8Array | undefined {
    const { digest } = parseVersion(version ?? '');
    if (digest === undefined) return new Uint8Array();
    const kept = this.workspace.store().content.read(path, digest);
    if (kept) return kept;
    const source = this.observations.files.near([path]).find((file) => file.path === path)?.source ?? path;
    const bytes = readOne(this.workspace.tree, source, LIMITS.trackedFileBytes);
    return bytes && contentDigest(path, bytes) === digest ? bytes : undefined;
  }

  private signedFiles(): Promise<SignedFiles> {
    this.trail ??= import('./signed-files.ts').then(({ readSignedFiles }) => readSignedFiles(this.workspace));
    return this.trail;
  }
}
