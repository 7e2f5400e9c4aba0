/** Where sound bytes for a trail file can be found again: the machine's home, and git's objects. */
import { type Certificate, certificateFiles, type KeyFile, openCertificate } from '../auth/certificate.ts';
import { Keyring } from '../auth/keyring.ts';
import { openRotation, rotationPath } from '../auth/rotation.ts';
import { exactText } from '../base/bytes.ts';
import { addTo, groupBy, once } from '../base/collections.ts';
import { archiveOfPath, attestationPath, NAME_DIGITS, rootOfName, segmentOfPath, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, readOne } from '../base/tree.ts';
import { archivedPaths, unpackArchive } from '../chain/archive.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { archivedNames } from '../git/archives.ts';
import { everyTrailBlob } from '../git/history.ts';
import { readBlobs } from '../git/objects.ts';
import type { PastFile } from '../verify/evidence.ts';
import { inspect } from '../verify/inspect.ts';
import { listStored } from '../verify/listing.ts';
import { checkSegment } from '../verify/segment.ts';
import type { Workspace } from '../workspace/workspace.ts';

export type RecoveredFile = [path: string, bytes: Uint8Array | string];

/** Nothing is offered because of where it was found: only because it verifies. */
export class RecoverySources {
  private readonly workspace: Workspace;
  private readonly loaded: LoadedTrail;

  constructor(workspace: Workspace, loaded: LoadedTrail) {
    this.workspace = workspace;
    this.loaded = loaded;
  }

  /** A segment and its attestation, with the key files that they need, given its name or its root. */
  segment(nameOrRoot: string): RecoveredFile[] {
    const { store, keys } = this.loaded;
    for (const name of this.names().get(rootOfName(nameOrRoot).slice(0, NAME_DIGITS)) ?? []) {
      for (const attestation of this.versions(attestationPath(name), store.copies.attestation(name))) {
        for (const segment of this.versions(segmentPath(name), store.copies.segment(name))) {
          const { sound } = checkSegment(name, inspect({ segment, attestation }, keys), this.keyring());
          if (sound)
            return [
              ...this.filesOf(sound.certificate),
              [segmentPath(name), segment],
              [attestationPath(name), attestation],
            ];
        }
      }
    }
    return [];
  }

  /** The archive that belongs at a path: bytes that fit its name. */
  archive(path: string): RecoveredFile[] {
    for (const bytes of this.versions(path, undefined))
      if (typeof unpackArchive(bytes, archiveOfPath(path) ?? '') === 'object') return [[path, bytes]];
    return [];
  }

  /** An archive that HEAD or an ancestor holds and the folder lacks, if it has a segment with one of these roots. */
  *archivesWith(roots: readonly string[]): Generator<RecoveredFile> {
    const { repository, root } = this.workspace;
    if (!repository || roots.length === 0) return;
    const wanted = new Set(roots.map((it) => it.slice(0, NAME_DIGITS)));
    const isAbsent = ({ path }: PastFile): boolean => archiveOfPath(path) !== undefined && !existsInFolder(root, path);
    for (const file of this.loaded.history?.files(isAbsent) ?? []) {
      if ([...archivedNames(repository, file)].some((name) => wanted.has(rootOfName(name))))
        yield* this.archive(file.path);
    }
  }

  /** The key file that belongs at a path, with its other half. */
  keyFile(path: string): RecoveredFile[] {
    const { certificates, endorsed } = this.keyring();
    const rotations = [...endorsed.values()].map(({ id, text }): KeyFile[] => [[rotationPath(id), text]]);
    return (
      [...rotations, ...certificates.map((it) => this.filesOf(it))].find((files) =>
        files.some(([it]) => it === path),
      ) ?? []
    );
  }

  certificatesOf(key: string): RecoveredFile[] {
    return this.keyring()
      .certificatesOf(key)
      .flatMap((certificate) => this.filesOf(certificate));
  }

  private filesOf(certificate: Certificate): KeyFile[] {
    return certificateFiles(certificate, this.keyring().project);
  }

  private *versions(path: string, copy: Uint8Array | undefined): Generator<Uint8Array> {
    const { tree, repository } = this.workspace;
    if (copy) yield copy;
    const present = readOne(tree, path, LIMITS.archiveBytes);
    if (present) yield present;
    for (const blob of repository
      ? readBlobs(
          repository,
          (this.blobs().get(path) ?? []).map(({ oid }) => oid),
          LIMITS.archiveBytes,
        )
      : []) {
      if (!isUnreadable(blob)) yield blob;
    }
    if (segmentOfPath(path)) yield* this.archived().get(path) ?? [];
  }

  /** The files in every archive of the folder, and of git. */
  private readonly archived: () => Map<string, Uint8Array[]> = once(() => {
    const files = new Map<string, Uint8Array[]>();
    const inGit = [...this.blobs().keys()].filter((path) => archiveOfPath(path) !== undefined);
    for (const path of new Set([...listStored(this.workspace.tree).archives, ...inGit])) {
      for (const bytes of this.versions(path, undefined)) {
        const segments = unpackArchive(bytes, archiveOfPath(path) ?? '');
        if (typeof segments === 'string') continue;
        for (const [inner, content] of archivedPaths(segments)) addTo(files, inner, content);
        break;
      }
    }
    return files;
  });

  private readonly blobs: () => Map<string, { oid: string }[]> = once(() => {
    const { repository } = this.workspace;
    return groupBy(repository ? everyTrailBlob(repository) : [], ({ path }) => path);
  });

  private readonly names: () => Map<string, string[]> = once(() => {
    const inGit = [...this.blobs().keys(), ...this.archived().keys()].flatMap((path) => segmentOfPath(path) ?? []);
    return groupBy(new Set([...this.loaded.store.copies.names(), ...inGit]), rootOfName);
  });

  /** The trail's keyring, with every certificate and rotation that can be found anywhere. */
  private readonly keyring: () => Keyring = once(() => {
    const { store, trail } = this.loaded;
    const texts = (ending: string): string[] =>
      [...this.blobs().keys()]
        .filter((path) => path.endsWith(ending))
        .flatMap((path) => [...this.versions(path, undefined)].map((it) => exactText(it) ?? ''));
    const { project, endorsed, rotations, certificates } = trail.keyring;
    const found = texts('.rotation').flatMap((text) => openRotation(text) ?? []);
    const keyring = new Keyring(
      project,
      [...endorsed.values(), ...found],
      rotations.map(({ id }) => id),
    );
    const inGit = texts('.cert').flatMap((text) => openCertificate(text) ?? []);
    for (const certificate of [...certificates, ...store.knowledge.certificates(), ...inGit]) keyring.add(certificate);
    return keyring;
  });
}
