/** The history witness: an authentic segment that any ancestor commit holds must still be here. */
import { join } from 'node:path';
import * as v from 'valibot';
import { openAttestation } from '../auth/attestation.ts';
import { type Certificate, openCertificate } from '../auth/certificate.ts';
import { Keyring } from '../auth/keyring.ts';
import { type Project, parseProject } from '../auth/project.ts';
import { openRotation, type Rotation } from '../auth/rotation.ts';
import { exactText } from '../base/bytes.ts';
import { groupBy } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import { NAME_DIGITS, PROJECT_KEY, rootOfName, segmentOfPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable } from '../base/tree.ts';
import { commitFiles, type GitFiles } from '../git/git-tree.ts';
import { findLosses, Loss, subjectOf } from '../git/history.ts';
import { blobId, readBlobs } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { ifWritable, readText, writeFile } from '../store/files.ts';
import type { Cause, Finding } from '../verify/findings.ts';
import type { TrailListing } from '../verify/listing.ts';
import { type Removal, removedSubject } from '../verify/removal.ts';
import { authenticate } from '../verify/segment.ts';
import type { JudgedTrail } from '../verify/trail.ts';

const REMEMBERED_TIPS = 32;

/** The losses in all commits that these tips reach. They are facts about commits, whatever branch is checked out. */
const Walked = v.object({ tips: v.array(v.string()), losses: v.array(Loss) });

/** A trail file that a tip or one of its ancestors holds. `commit` took it away; without one, a tip still has it. */
export interface PastFile {
  path: string;
  oid: string;
  commit?: string;
}

/** The trail files in the ancestry of some commits. */
export class History {
  private readonly repository: Repository;
  private readonly tips: readonly string[];
  private readonly candidates: PastFile[];
  private readonly reached = new Map<string, boolean>();
  /** Whether git lacked an object that was asked for. */
  incomplete = false;

  /** `cacheFolder` is the clone's, or undefined to walk everything again. */
  constructor(repository: Repository, tips: ReadonlyMap<string, GitFiles>, cacheFolder: string | undefined) {
    this.repository = repository;
    this.tips = [...tips.keys()];
    const held = [...tips.values()].flatMap((files) => [...files].map(([path, { oid }]) => ({ path, oid })));
    this.candidates = [...held, ...this.losses(repository.state().shallow ? undefined : cacheFolder)];
  }

  /** Asking git whether a commit is an ancestor costs a process, so callers narrow the files first. */
  files(wanted: (file: PastFile) => boolean): PastFile[] {
    return this.candidates.filter((file) => wanted(file) && (file.commit === undefined || this.reaches(file.commit)));
  }

  texts(wanted: (file: PastFile) => boolean, limit: number): [PastFile, string][] {
    const files = this.files(wanted);
    const blobs = readBlobs(
      this.repository,
      files.map(({ oid }) => oid),
      limit,
    );
    return files.flatMap((file): [PastFile, string][] => {
      const blob = blobs.next().value;
      if (!isUnreadable(blob)) return [[file, exactText(blob) ?? '']];
      this.incomplete ||= blob.unreadable !== 'too-large';
      return [];
    });
  }

  /** The projects, other than the one given, that had a trail here. A `project.pub` that certified nobody is only damage. */
  projects(except?: Project): Project[] {
    const other = ({ path, oid }: PastFile): boolean =>
      path === PROJECT_KEY && (!except || oid !== blobId(except.text, oid));
    const projects = this.texts(other, LIMITS.certificateBytes).flatMap(([, text]) => parseProject(text) ?? []);
    if (projects.length === 0) return [];
    const certified = new Set(this.certificates().map(({ project, issuer }) => `${project}:${issuer}`));
    return projects.filter(({ id, key }) => certified.has(`${id}:${key.fingerprint}`));
  }

  /**
   * The rotations that the trail no longer holds. They stay in force: a revoked member could
   * otherwise take one out, and be a member again who accepts that loss.
   */
  lostRotations({ keyFiles }: TrailListing): Rotation[] {
    const lost = ({ path, oid }: PastFile): boolean => {
      if (!path.endsWith('.rotation')) return false;
      const held = keyFiles.get(path);
      return !held || isUnreadable(held) || blobId(held, oid) !== oid;
    };
    return this.texts(lost, LIMITS.keyFileBytes).flatMap(([, text]) => openRotation(text) ?? []);
  }

  /** Segments that were authentic, and that the trail lacks. */
  removals(trail: JudgedTrail): Removal[] {
    const lead = removedSubject('');
    const accepted = [...trail.accepted].filter((subject) => subject.startsWith(lead));
    const excused = new Set(accepted.map((subject) => subject.slice(lead.length, lead.length + NAME_DIGITS)));
    const lacking = ({ path }: PastFile): boolean => {
      const name = path.endsWith('.att') && segmentOfPath(path);
      return !!name && !trail.holds(name) && !excused.has(rootOfName(name));
    };
    const attestations = this.texts(lacking, LIMITS.attestationBytes);
    if (attestations.length === 0) return [];

    // Whoever removes a segment can remove its key as well.
    const { project, endorsed, rotations: inForce, certificates } = trail.keyring;
    const keyring = new Keyring(
      project,
      [...endorsed.values()],
      inForce.map(({ id }) => id),
    );
    for (const certificate of [...certificates, ...this.certificates()]) keyring.add(certificate);

    return [...groupBy(attestations, ([{ commit }]) => commit)].flatMap(([commit, lost]) => {
      const cause: Cause = commit ? { commit, subject: subjectOf(this.repository, commit) } : 'working-folder';
      return lost.flatMap(([{ path }, text]): Removal[] => {
        const name = segmentOfPath(path) ?? '';
        const { root, key } =
          authenticate(name, openAttestation(text) ?? { invalid: true }, keyring)?.attestation ?? {};
        return root && key && !trail.revocations.cuts(key, root) ? [{ root, name, witness: 'history', cause }] : [];
      });
    });
  }

  private certificates(): Certificate[] {
    return this.texts(({ path }) => path.endsWith('.cert'), LIMITS.certificateBytes).flatMap(
      ([, text]) => openCertificate(text) ?? [],
    );
  }

  private reaches(commit: string): boolean {
    const reached = this.reached.get(commit) ?? this.tips.some((tip) => this.repository.isAncestor(commit, tip));
    this.reached.set(commit, reached);
    return reached;
  }

  private losses(cacheFolder: string | undefined): Loss[] {
    const path = cacheFolder && join(cacheFolder, 'history.json');
    const walked = (path ? parseAs(Walked, readText(path) ?? '') : undefined) ?? { tips: [], losses: [] };
    const unseen = this.tips.filter((tip) => !walked.tips.includes(tip));
    if (unseen.length === 0) return walked.losses;
    const all = [...findLosses(this.repository, unseen, walked.tips), ...walked.losses];
    const losses = [...new Map(all.map((loss) => [`${loss.commit} ${loss.oid} ${loss.path}`, loss])).values()];
    const tips = [...unseen, ...walked.tips].slice(0, REMEMBERED_TIPS);
    if (path) ifWritable(() => writeFile(path, JSON.stringify({ tips, losses }), { durable: false }));
    return losses;
  }
}

/** Each commit with its trail files. */
export function trailFilesAt(repository: Repository, commits: readonly string[]): Map<string, GitFiles> {
  return new Map(commits.map((commit) => [commit, commitFiles(repository, commit, TRAIL)]));
}

/** What the history has to say about a trail. `named` is whether a person gave the project's id. */
export function askHistory(
  history: History,
  trail: JudgedTrail,
  named: boolean,
): { removals: Removal[]; findings: Finding[] } {
  const { project } = trail.keyring;
  const findings: Finding[] = [];
  const [former] = named ? [] : history.projects(project);
  if (former)
    findings.push({
      code: 'project-replaced',
      former: former.id,
      actual: project.id,
      where: PROJECT_KEY,
      subjects: [],
    });
  const removals = history.removals(trail);
  if (history.incomplete)
    findings.push({
      code: 'witness-unavailable',
      witness: 'history',
      why: 'no-objects',
      where: 'history',
      subjects: [],
    });
  return { removals, findings };
}
