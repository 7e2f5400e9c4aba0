/** Decides what a request takes: nothing more, evidence, or a person's yes. All that is not named here is refused. */
import { COMMIT_NAMESPACE, readAnchorCommit } from '../anchor/anchor-commit.ts';
import { attestationNamespace } from '../auth/attestation.ts';
import { CERTIFICATE_NAMESPACE, type Certificate, certificateBody, readGrant } from '../auth/certificate.ts';
import { type Signer, seedSigner } from '../auth/signer.ts';
import { statementLine } from '../auth/statement.ts';
import { exactText } from '../base/bytes.ts';
import { parseJson } from '../base/json.ts';
import { RECORD_VERSION } from '../base/layout.ts';
import { hmacKey } from '../chain/event.ts';
import { Sort } from '../chain/segment.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { SignRequest } from '../identity/signer-protocol.ts';
import { Ledger } from '../memory/ledger.ts';
import { addSignatures } from '../verify/signed.ts';
import { checkEvidence } from './check-evidence.ts';
import type { SignerEntry } from './own-trail.ts';
import { PolicyCopy } from './policy-copy.ts';
import { certificateQuestion, type Question, segmentQuestion } from './question.ts';
import { ELSEWHERE, Refusal } from './refusal.ts';
import { type CheckedSegment, checkSegment } from './segment.ts';

/** A project that the signer serves, with the machine key that it signs with. */
export interface Served {
  store: ProjectStore;
  certificate: Certificate;
  signer: Signer;
}

export interface Ruling {
  signer: Signer;
  /** Set if it takes a person. */
  question?: () => Question;
  onApproved?: () => void;
}

/** `entry` is filled in with what the request turns out to be. */
export function judge(request: SignRequest, served: Served, entry: SignerEntry): Ruling | 'wants-evidence' {
  const { namespace } = request;
  if (Sort.options.some((sort) => attestationNamespace(sort) === namespace))
    return judgeSegment(request, served, entry);
  const text = exactText(request.message) ?? '';
  if (namespace === CERTIFICATE_NAMESPACE) return judgeCertificate(text, served, entry);
  const anchor = namespace === COMMIT_NAMESPACE ? readAnchorCommit(text)?.statement : undefined;
  // An anchor of this format only ever adds to what a trail must contain.
  if (anchor?.v === RECORD_VERSION && anchor.project === served.store.project) return { signer: served.signer };
  throw new Refusal('unsignable', 'it signs only trail files, anchors and the keys of agents', ELSEWHERE);
}

function judgeSegment(request: SignRequest, served: Served, entry: SignerEntry): Ruling | 'wants-evidence' {
  const { store, signer } = served;
  const hmacs = store.secrets.hmacKeys().map(hmacKey);
  const segment = checkSegment(request, store.project, signer.key.fingerprint, hmacs);
  const { signs = [], revokes, accepts, links } = segment.contents;
  Object.assign(entry, { root: segment.root, events: segment.count });
  if (segment.sort === 'activity') return { signer };
  entry.paths = signs.map(({ path }) => path);

  const copy = new PolicyCopy(store);
  const evidence = request.evidence.size > 0 ? checkEvidence(request.evidence, store, hmacs) : undefined;
  if (evidence) copy.learn(evidence.ledger);
  // Verifiers count `unattended` signatures as an agent's, so a stale policy here cannot approve a critical file.
  const policy = copy.inForce();
  const isRoutine = ({ path, unattended }: SignData): boolean => !!unattended && policy.classOf(path) === 'normal';
  const others = signs.filter((sign) => !isRoutine(sign));
  if (others.length === 0 && !revokes && !accepts && !links) return { signer };
  if (!evidence) return 'wants-evidence';
  return {
    signer,
    question: () => segmentQuestion(store.project, segment, others, evidence),
    onApproved: () => segment.sort === 'authority' && copy.learn(ledgerOf(segment, served)),
  };
}

function ledgerOf({ root, contents }: CheckedSegment, { certificate }: Served): Ledger {
  const ledger = new Ledger(() => false);
  addSignatures(ledger, { root, certificate, contents });
  return ledger;
}

/** A member's key on the caller's side would be the end of the isolation, so no answer can grant one. */
function judgeCertificate(text: string, { store }: Served, entry: SignerEntry): Ruling {
  const grant = readGrant(parseJson(text));
  entry.key = grant?.key.fingerprint;
  const projectKey = store.secrets.projectKeys().at(-1);
  if (
    !projectKey ||
    grant?.role !== 'agent' ||
    grant.project !== store.project ||
    statementLine(certificateBody(grant)) !== text
  )
    throw new Refusal('unsignable', "it certifies only agents' keys, for its own project", ELSEWHERE);
  return {
    signer: seedSigner(projectKey),
    question: () => certificateQuestion(grant),
  };
}
