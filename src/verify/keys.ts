import { sha256 } from '#crypto';
import { certificateFiles, openCertificate } from '../auth/certificate.ts';
import { Keyring } from '../auth/keyring.ts';
import { type Project, parseProject } from '../auth/project.ts';
import { openRotation, type Rotation, rotationPath } from '../auth/rotation.ts';
import { exactText } from '../base/bytes.ts';
import { KEYS, PROJECT_KEY } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import { type Finding, unreadableFinding } from '../findings/finding.ts';
import type { TrailListing } from './listing.ts';

export function readProject({ keyFiles }: Pick<TrailListing, 'keyFiles'>): Project | Finding {
  const file = keyFiles.get(PROJECT_KEY) ?? { unreadable: 'missing' };
  if (isUnreadable(file) && file.unreadable === 'denied') return unreadableFinding(PROJECT_KEY, file);
  const project = isUnreadable(file) ? undefined : parseProject(exactText(file) ?? '');
  const fault = isUnreadable(file) && file.unreadable === 'missing' ? 'missing' : 'invalid';
  return project ?? { code: 'bad-project', fault, where: PROJECT_KEY, subjects: [] };
}

/** Builds the keyring. Every key file must be, to the byte, what the project key's signatures imply. */
export function checkKeys(
  project: Project,
  { keyFiles }: Pick<TrailListing, 'keyFiles'>,
  known: { rotations: readonly Rotation[]; chosen: readonly string[] },
): { keyring: Keyring; findings: Finding[] } {
  const findings: Finding[] = [];
  const texts = new Map<string, string>();
  for (const [path, file] of keyFiles) {
    if (path === PROJECT_KEY) continue;
    if (isUnreadable(file)) findings.push(unreadableFinding(path, file));
    else texts.set(path, exactText(file) ?? '');
  }
  const ending = (suffix: string): [string, string][] => [...texts].filter(([path]) => path.endsWith(suffix));

  const rotations = ending('.rotation').flatMap(([, text]) => openRotation(text) ?? []);
  const keyring = new Keyring(project, [...known.rotations, ...rotations], known.chosen);
  const expected = new Map<string, string>();
  for (const { id, text } of rotations) if (keyring.endorsed.has(id)) expected.set(rotationPath(id), text);
  for (const [path, text] of ending('.cert')) {
    const certificate = openCertificate(text);
    if (!certificate) continue;
    const [cert, pub] = certificateFiles(certificate, project);
    if (cert[0] === path && keyring.add(certificate)) expected.set(...cert).set(...pub);
  }

  for (const path of new Set([...keyFiles.keys(), ...expected.keys()])) {
    const file = keyFiles.get(path);
    if ((file && isUnreadable(file)) || texts.get(path) === expected.get(path)) continue;
    const fault = !file ? 'missing' : path.endsWith('.pub') && !expected.has(path) ? 'uncertified' : 'invalid';
    findings.push({
      code: 'bad-key',
      fault,
      where: path,
      subjects: [`file:${path}:${file ? sha256(file) : 'missing'}`],
    });
  }
  if (keyring.rivals.length > 0) {
    findings.push({
      code: 'rival-rotations',
      rotations: keyring.rivals.map(({ id }) => id),
      where: KEYS,
      subjects: [],
    });
  }
  return { keyring, findings };
}
