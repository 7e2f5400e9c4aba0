/** Works out what a write's event says of its lines: which it touched, and the flags of those that are not signed. */
import { sha256 } from '#crypto';
import { AUDIT } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import type { FileChange } from '../chain/write-data.ts';
import type { WriteDetails } from '../chain/write-details.ts';
import { stampOf } from '../disk/change-stamp.ts';
import { flaggedSince, flagsOf, keepsFlaggedLines, type OwnSecrets, scanForFlags } from '../memory/flags/flags.ts';
import type { Flag } from '../memory/flags/names.ts';
import { lineEdits, linesOf, MOST_EDITS, positionsBefore } from '../memory/line-diff.ts';
import { contentDigest, parseVersion } from '../memory/version.ts';
import type { Settings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from '../write/redact.ts';
import type { SignedFiles } from './signed-files.ts';
import { ifAny, type Observations } from './state.ts';

/** A hook waits no longer than this for a diff. Past it, the event has no positions. */
const PATIENCE_MS = 200;
const MOST_REMEMBERED = 20;

export class LineFacts {
  private readonly workspace: Workspace;
  private readonly observations: Observations;
  private readonly settings: Settings;
  private readonly ownSecrets: OwnSecrets;
  /** The digest of the project's own patterns for secrets. */
  private readonly patterns: string;
  private trail?: Promise<SignedFiles | undefined>;

  constructor(workspace: Workspace, observations: Observations, settings: Settings) {
    this.workspace = workspace;
    this.observations = observations;
    this.settings = settings;
    const redactor = new Redactor(settings.config.redact);
    this.ownSecrets = (text) => redactor.ownSecretsIn(text);
    this.patterns = sha256(JSON.stringify(settings.config.redact));
  }

  async of(
    change: FileChange & { local?: boolean },
  ): Promise<Pick<WriteDetails, 'lines' | 'added_flags'> & { flags?: Flag[] }> {
    const { path, before, after, local } = change;
    const later = this.onDisk(path, after) ?? this.kept(path, after);
    // With `capture` off no version is kept, and searching git would slow every write.
    const earlier = this.settings.config.capture === 'off' ? this.kept(path, before) : await this.content(path, before);
    const [from, to] = [earlier, later].map((bytes) => bytes && linesOf(path, bytes));
    const isText = typeof from === 'object' && typeof to === 'object';
    const edits = isText ? lineEdits(from, to, PATIENCE_MS) : undefined;
    const lines = edits && edits.length <= MOST_EDITS ? edits : undefined;
    if (!later) return { lines };

    const stamp = local ? undefined : stampOf(this.workspace.root, AUDIT);
    const last = this.observations.flags?.find((it) => it.path === path && it.version === before);
    const holds = last && (last.stamp === undefined || last.stamp === stamp) && last.patterns === this.patterns;
    if (holds && isText && edits && keepsFlaggedLines(path, from, to, edits, this.ownSecrets)) {
      last.version = after;
      return { lines, flags: ifAny(last.flags) };
    }
    // Most files have no flagged line, and then the trail is not asked what is signed.
    const scan = scanForFlags(path, later, this.ownSecrets);
    const hasAny = scan.finds.length > 0;
    const flagged = hasAny ? flaggedSince(scan, await this.signedContents(path, local)) : [];
    const flags = flagsOf(flagged);
    const others = this.observations.flags?.filter((it) => it.path !== path).slice(1 - MOST_REMEMBERED) ?? [];
    const known = { path, version: after, flags, patterns: this.patterns, stamp: hasAny ? stamp : undefined };
    this.observations.flags = hasAny && !stamp ? others : [...others, known];
    const positionBefore = positionsBefore(edits ?? []);
    const added = flagsOf(flagged.filter(({ line }) => positionBefore(line - 1) === undefined));
    return { lines, flags: ifAny(flags), added_flags: ifAny(added) };
  }

  private async signedContents(path: string, local?: boolean): Promise<Uint8Array[]> {
    const trail = await this.signedFiles();
    return trail?.live(path, local).flatMap((version) => trail.versions.content(path, version) ?? []) ?? [];
  }

  private async content(path: string, version: string | null): Promise<Uint8Array | undefined> {
    return this.kept(path, version) ?? (await this.signedFiles())?.versions.content(path, version);
  }

  private kept(path: string, version: string | null): Uint8Array | undefined {
    const { digest } = parseVersion(version ?? '');
    return digest === undefined ? new Uint8Array() : this.workspace.store().content.read(path, digest);
  }

  private onDisk(path: string, version: string | null): Uint8Array | undefined {
    const source = this.observations.files.near([path]).find((file) => file.path === path)?.source ?? path;
    const bytes = readOne(this.workspace.tree, source, LIMITS.trackedFileBytes);
    return bytes && contentDigest(path, bytes) === parseVersion(version ?? '').digest ? bytes : undefined;
  }

  private signedFiles(): Promise<SignedFiles | undefined> {
    this.trail ??= import('./signed-files.ts').then(({ readSignedFiles }) => readSignedFiles(this.workspace));
    return this.trail;
  }
}
