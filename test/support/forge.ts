/** Forgeries, built from the source's own pieces so that only the forged part is wrong. */
import fs from 'node:fs';
import { join } from 'node:path';
import { attestationBody, signAttestation } from '../../src/auth/attestation.ts';
import { certificateFiles, issueCertificate, openCertificate } from '../../src/auth/certificate.ts';
import { decodeEnvelope } from '../../src/auth/envelope.ts';
import { parseProject } from '../../src/auth/project.ts';
import { seedSigner } from '../../src/auth/signer.ts';
import { attestationPath, PROJECT_KEY, segmentName, segmentPath } from '../../src/base/layout.ts';
import { chainLine, encodeDraft, hmacKey, newChain } from '../../src/chain/event.ts';
import { toAfter } from '../../src/chain/graph.ts';
import { MerkleTree } from '../../src/chain/merkle.ts';
import { random, sha256 } from '../../src/crypto/node.ts';
import { projectHome } from '../../src/home/home.ts';
import { ProjectSecrets, readSigningKey } from '../../src/home/secrets.ts';

const AT = '2026-01-01T00:00:00.000Z';

export function projectOf(shell) {
  return parseProject(shell.read(PROJECT_KEY));
}

/** The keys of someone who has no secret. */
export function outsiderKeys() {
  return { signer: seedSigner(random(32)), hmac: hmacKey(random(32)), projectKey: seedSigner(random(32)) };
}

/** The newest keys in a member's home, as a thief would take them. */
export function stolenKeys(shell) {
  const { home } = shell.person;
  const secrets = new ProjectSecrets(home, projectOf(shell).id);
  const { key, certificate } = secrets.identity();
  return {
    signer: seedSigner(readSigningKey(home, key.file)),
    hmac: hmacKey(secrets.hmacKeys().at(-1)),
    projectKey: seedSigner(secrets.projectKeys().at(-1)),
    certificate: openCertificate(certificate),
  };
}

export function agentKeys(envelopeText) {
  const { key, hmac, certificate } = decodeEnvelope(envelopeText);
  return {
    signer: seedSigner(Buffer.from(key, 'hex')),
    hmac: hmacKey(Buffer.from(hmac.at(-1), 'hex')),
    certificate: openCertificate(certificate),
  };
}

/** The same keys, with a member's certificate from whatever project key they hold. */
export async function certified(shell, keys, actor) {
  const grant = { project: projectOf(shell).id, key: keys.signer.key, actor, role: 'member' };
  return { ...keys, certificate: await issueCertificate(keys.projectKey, grant) };
}

/** The signed body of a segment's attestation. */
export function attested(shell, name) {
  return JSON.parse(shell.read(attestationPath(name)).split('\n')[0]);
}

export function linesOf(shell, name) {
  return shell.read(segmentPath(name)).split('\n').slice(0, -1);
}

export function editLines(shell, name, edit) {
  shell.write(segmentPath(name), `${edit(linesOf(shell, name)).join('\n')}\n`);
}

/** Lines for these events, with every `prev` and `mac` right under the key. */
export function chained(events, hmac) {
  let tip = newChain(events[0]?.seq ?? 1);
  return events.map((event) => {
    tip = chainLine(tip, encodeDraft({ at: AT, actor: 'forger', data: {}, ...event }), hmac);
    return tip.line.slice(0, -1);
  });
}

/** The event that signs this content at a path, in place of every signature that the trail has of it. */
export function signEvent(shell, path, content) {
  const events = shell.segments().flatMap((name) => linesOf(shell, name).map((line) => JSON.parse(line)));
  const replaces = events.filter(({ kind, data }) => kind === 'sign' && data.path === path).map(({ mac }) => mac);
  const text = path.startsWith('.mnema/') ? content : undefined;
  return { kind: 'sign', data: { path, digest: sha256(content), replaces, text } };
}

/**
 * Adds a segment, its attestation and the keys' certificate to the folder, and returns its name.
 * `parents` are `{to, root}`: by default the newest segment. `edit` changes the lines before they
 * are attested, and `body` the attestation before it is signed.
 */
export async function forgeSegment(shell, keys, events, options = {}) {
  const { sort = 'authority', edit = (lines) => lines, body: changes } = options;
  const parents = options.parents ?? [attested(shell, shell.segments().at(-1))];
  const roots = parents.map(({ root }) => root).sort();
  const data = { sort, key: keys.signer.key.fingerprint, hmac: keys.hmac.fingerprint, parents: roots };
  const lines = edit(chained([...events, { kind: 'checkpoint', data }], keys.hmac));
  const tree = new MerkleTree();
  for (const line of lines) tree.add(Buffer.from(line));
  const project = projectOf(shell);
  const segment = { ...data, root: tree.root(), count: lines.length - 1 };
  const body = { ...attestationBody(project.id, toAfter(parents, segment.count), segment), ...changes };
  const name = segmentName(body.to, body.root);
  shell.write(segmentPath(name), `${lines.join('\n')}\n`);
  shell.write(attestationPath(name), await signAttestation(keys.signer, body));
  for (const [path, text] of keys.certificate ? certificateFiles(keys.certificate, project) : [])
    shell.write(path, text);
  return name;
}

export function removeSegment(shell, name) {
  for (const path of [segmentPath(name), attestationPath(name)]) fs.rmSync(shell.path(path));
}

/** The files of the journal's batches, oldest first, for a person who has one working folder. */
export function journalBatches(shell) {
  const folders = join(projectHome(shell.person.home, projectOf(shell).id), 'folders');
  const journal = join(folders, fs.readdirSync(folders)[0], 'journal');
  const names = fs.readdirSync(journal).sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
  return names.map((name) => join(journal, name));
}
