/** The one object that `verify`, `doctor` and `audit verify` print, and that the library returns. */

import type { Role } from '../auth/certificate.ts';
import type { Sort } from '../chain/segment.ts';
import type { Words } from '../findings/finding.ts';
import { type Finding, type FindingCode, findingId, type Witness } from '../findings/finding.ts';
import { describeFinding } from '../findings/table.ts';
import type { FileState } from '../memory/state.ts';
import { type AnchorSummary, type Outcome, type ProvenTime, type Verdict, verdictOf } from '../verify/outcome.ts';
import type { TestOutcome } from '../verify/test-outcomes.ts';
import type { JudgedSegment, JudgedTrail } from '../verify/trail.ts';
import type { TrustSource } from '../verify/trust.ts';

export interface Report {
  verdict: Verdict;
  project?: string;
  trust?: TrustSource;
  /** For how many of the attested segments this machine holds the HMAC key. */
  hmac: 'checked' | 'partly-checked' | 'not-checked';
  events: { attested: number; pending: number; orphans?: number };
  witnesses: Witness[];
  findings: FindingReport[];
  files: FileReport[];
  tests: TestOutcome[];
  /** Sealed here, and waiting for the branch that has their parents. */
  parked: string[];
  /** Not in this tree, and counting from git's history or from this machine's copy. */
  recovered: { segment: string; cause: 'reverted' | 'thrown-away'; commit?: string }[];
  accepted: { finding: string; code: string; reason: string; by: string; at: string }[];
  repairs: { paths: string[]; by: string; at: string }[];
  segments?: SegmentReport[];
  anchors?: AnchorSummary;
  advice?: Advice[];
  signing?: Signing;
}

/** Where this machine's key is. Only `doctor` says. */
export interface Signing {
  backend: 'key-file' | 'ssh-agent' | 'signer';
  /** The file or the variable that holds the key, or the address that answers for it. */
  where: string;
}

export interface FindingReport extends Words {
  id: string;
  code: FindingCode;
  where: string;
  witness?: Witness;
}

export interface FileReport
  extends Pick<
    FileState,
    | 'aliases'
    | 'loadedThrough'
    | 'attributes'
    | 'submodule'
    | 'path'
    | 'class'
    | 'state'
    | 'reason'
    | 'flags'
    | 'setAside'
  > {
  /** Set if logged writes left it at another version, which it can be restored to. */
  lastLogged?: string | null;
  signedBy?: string;
  signedAt?: string;
  /** It is signed for this working folder only. */
  local?: true;
}

export interface SegmentReport {
  name: string;
  status: JudgedSegment['status'];
  sort?: Sort;
  events?: number;
  root?: string;
  parents?: string[];
  key?: string;
  signer?: string;
  role?: Role;
  hmac?: 'checked' | 'not-checked';
  existedBy?: ProvenTime;
}

/** Something worth mending that does not change the verdict. */
export interface Advice extends Words {
  code: string;
}

export function toReport(outcome: Outcome): Report {
  const { trail, trust, witnesses, pending, orphans } = outcome;
  const attested = trail?.attested ?? [];
  const checked = attested.filter(({ macChecked }) => macChecked).length;
  return {
    verdict: verdictOf(outcome),
    project: trail?.keyring.project.id,
    trust,
    hmac: checked === 0 ? 'not-checked' : checked === attested.length ? 'checked' : 'partly-checked',
    events: {
      attested: attested.reduce((sum, { count, contents }) => sum + count - (contents.repeats ?? 0), 0),
      pending,
      orphans,
    },
    witnesses,
    anchors: outcome.anchors,
    findings: outcome.findings.map(findingReport),
    files: outcome.files.map(fileReport),
    tests: outcome.tests ?? [],
    parked: (trail?.segments ?? []).filter(({ status }) => status === 'parked').map(({ name }) => name),
    recovered: (outcome.recovered ?? []).map(({ name, cause, commit }) => ({ segment: name, cause, commit })),
    accepted: attested
      .filter(({ contents }) => contents.accepts)
      .flatMap(({ contents, certificate: { actor, role } }) =>
        ((role === 'member' && contents.accepts) || []).map(({ finding, code, reason, at }) => ({
          finding,
          code,
          reason,
          by: actor,
          at,
        })),
      ),
    repairs: attested
      .filter(({ contents }) => contents.repairs)
      .flatMap(({ contents, certificate }) =>
        (contents.repairs ?? []).map(({ paths, at }) => ({ paths, by: certificate.actor, at })),
      ),
  };
}

export function findingReport(finding: Finding): FindingReport {
  return {
    id: findingId(finding),
    code: finding.code,
    where: finding.where,
    witness: 'witness' in finding ? finding.witness : undefined,
    ...describeFinding(finding),
  };
}

export function fileReport(file: FileState): FileReport {
  const { path, class: fileClass, state, reason, flags, setAside, lastLogged, live, local } = file;
  const { aliases, loadedThrough, attributes, submodule } = file;
  const signature = live.at(-1);
  return {
    path,
    class: fileClass,
    state,
    reason,
    flags: flags?.length ? flags : undefined,
    setAside,
    lastLogged,
    signedBy: signature?.signer,
    signedAt: signature?.at,
    local: local || undefined,
    aliases,
    loadedThrough,
    attributes,
    submodule,
  };
}

/** Coverage, segment by segment. Only what was verified is told of each. */
export function segmentReports(trail: JudgedTrail | undefined, times?: Outcome['provenTimes']): SegmentReport[] {
  return (trail?.segments ?? []).map(({ name, status, sound, authentic }) => ({
    name,
    status,
    sort: authentic?.sort,
    events: authentic?.count,
    root: authentic?.root,
    parents: authentic?.parents,
    key: authentic?.key,
    signer: sound?.certificate.actor,
    role: sound?.certificate.role,
    hmac: sound && (sound.macChecked ? 'checked' : 'not-checked'),
    existedBy: sound && times?.get(sound.root),
  }));
}
