/** Judges one segment by itself: its bytes, its attestation, and the key behind that. */
import { type Attestation, attests } from '../auth/attestation.ts';
import type { Certificate } from '../auth/certificate.ts';
import type { Keyring } from '../auth/keyring.ts';
import { attestationPath, NAME_DIGITS, rootOfName, segmentName, segmentPath } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import type { Segment } from '../chain/segment.ts';
import { type Finding, unreadableFinding } from '../findings/finding.ts';
import type { Contents } from './contents.ts';
import type { Inspection } from './inspect.ts';

/** A segment whose bytes are the ones that a certified key attested. */
export interface SoundSegment extends Segment {
  name: string;
  to: number;
  /** The format that its attestation states. */
  format: number;
  certificate: Certificate;
  contents: Contents;
  inspection: Inspection;
}

export interface SegmentCheck {
  name: string;
  inspection: Inspection;
  /** Set if a key that counts signed the attestation, whatever became of the segment. */
  authentic?: Attestation;
  /** Whether there is a segment file, sound or not. */
  present: boolean;
  sound?: SoundSegment;
  finding?: Finding;
  /** What other segments say can still change it. */
  status: 'attested' | 'unattested' | 'broken' | 'missing';
}

/** What an acceptance of these exact bytes names. */
export function segmentSubject({ name, inspection }: Pick<SegmentCheck, 'name' | 'inspection'>): string {
  return `segment:${name}:${inspection.digest}`;
}

/** The name in what `segmentSubject` gave. */
export function segmentInSubject(subject: string): string {
  return subject.split(':').slice(1, -2).join(':');
}

/** Where a finding on a segment is, and what accepting it would cover. */
export function placeOf(segment: Pick<SegmentCheck, 'name' | 'inspection'>): Pick<Finding, 'where' | 'subjects'> {
  return { where: segmentPath(segment.name), subjects: [segmentSubject(segment)] };
}

/** The attestation, if it belongs under this name and a key that counts for it signed it. */
export function authenticate(
  name: string,
  attestation: Inspection['attestation'],
  keyring: Keyring,
): { attestation: Attestation; certificate: Certificate } | undefined {
  if (!('root' in attestation) || !belongs(name, attestation, keyring)) return undefined;
  const certificate = keyring.certificateFor(attestation.key, attestation.root);
  return certificate && { attestation, certificate };
}

function belongs(name: string, { project, sort, to, root }: Attestation, keyring: Keyring): boolean {
  return project === keyring.project.id && sort !== 'local' && name === segmentName(to, root);
}

export function checkSegment(name: string, inspection: Inspection, keyring: Keyring): SegmentCheck {
  const { attestation, segment, contents } = inspection;
  const signed = authenticate(name, attestation, keyring);
  const present = !(segment && isUnreadable(segment) && segment.unreadable === 'missing');
  // The links witness reports a segment that has left its attestation behind.
  const finding = !present && signed ? undefined : findFault(name, inspection, present, !!signed, keyring);
  let sound: SoundSegment | undefined;
  if (!finding && signed && contents && segment && 'root' in segment) {
    const { sort, key, hmac, parents, root, count, macChecked } = segment;
    const {
      certificate,
      attestation: { to, v: format },
    } = signed;
    sound = { sort, key, hmac, parents, root, count, macChecked, name, to, format, certificate, contents, inspection };
  }
  const status = sound ? 'attested' : !finding ? 'missing' : finding.code === 'unattested' ? 'unattested' : 'broken';
  return { name, inspection, authentic: signed?.attestation, present, sound, finding, status };
}

function findFault(
  name: string,
  inspection: Inspection,
  present: boolean,
  authentic: boolean,
  keyring: Keyring,
): Finding | undefined {
  const { attestation, segment, contents } = inspection;
  const at = (): Pick<Finding, 'where' | 'subjects'> => placeOf({ name, inspection });
  if (isUnreadable(attestation) && attestation.unreadable !== 'missing') {
    return unreadableFinding(attestationPath(name), attestation);
  }
  if ('invalid' in attestation || !present) return { code: 'bad-attestation', ...at(), where: attestationPath(name) };
  if ('newer' in attestation) {
    if (!keyring.certificateFor(attestation.key)) return keyFinding(attestation.key, keyring, at());
    return { code: 'newer-format', format: attestation.newer, where: segmentPath(name), subjects: [] };
  }
  if (!segment || isUnreadable(segment))
    return unreadableFinding(segmentPath(name), segment ?? { unreadable: 'missing' });
  if ('fault' in segment) {
    return segment.fault === 'mac'
      ? { code: 'bad-mac', line: segment.line, ...at() }
      : { code: 'altered', fault: segment, ...at() };
  }
  if ('root' in attestation && !attests(attestation, segment)) return { code: 'altered', fault: 'root', ...at() };
  if (!authentic && !keyring.certificateFor(segment.key, segment.root)) return keyFinding(segment.key, keyring, at());
  if (!keyring.knowsHmac(segment.hmac)) return { code: 'altered', fault: 'hmac-key', ...at() };
  if (isUnreadable(attestation) && rootOfName(name) === segment.root.slice(0, NAME_DIGITS))
    return { code: 'unattested', ...at() };
  return authentic && contents ? undefined : { code: 'altered', fault: 'name', ...at() };
}

export function keyFinding(key: string, keyring: Keyring, at: Pick<Finding, 'where' | 'subjects'>): Finding {
  const [certificate] = keyring.certificatesOf(key);
  return { code: certificate ? 'revoked-key' : 'untrusted-key', key, actor: certificate?.actor, segments: 1, ...at };
}
