// Writes a `git fast-import` stream that continues the trail of the current folder: one segment in each commit, ten
// commits a day. An agent edits a note, then a member signs it. It calls the writer's own parts, since 10,000 runs of
// `mnema record` and `git commit` would take an hour. `samples.mjs` bundles it.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { sha256 } from '#crypto';
import { attestationBody, signAttestation } from '../src/auth/attestation.ts';
import { attestationPath, segmentName, segmentPath } from '../src/base/layout.ts';
import { chainLine, encodeDraft, newChain } from '../src/chain/event.ts';
import { toAfter } from '../src/chain/graph.ts';
import { checkpointLine, readSegment } from '../src/chain/segment.ts';
import { checkFolder } from '../src/check/check.ts';
import { identityFor } from '../src/identity/credentials.ts';
import { liveSignatures } from '../src/memory/history.ts';
import { Workspace } from '../src/workspace/workspace.ts';

const COMMIT_GAP_MS = 8_640_000;
/** How many commits to make, and how many will follow them until today. */
const [count, later] = process.argv.slice(2).map(Number);

const workspace = new Workspace(process.cwd());
const { basis, files } = await checkFolder(workspace);
const { signer, hmac } = await identityFor(workspace, basis.store, basis.trail);
const notes = files
  .filter(({ path }) => path.startsWith('memory/'))
  .map(({ path, version }) => ({
    path,
    version,
    id: liveSignatures(basis.ledger.history(path, 'normal').signatures)[0].id,
  }));
let heads = basis.trail.graph.heads();
const stream = [];
const inline = (path, text) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;

/** Returns the `mac` of the last event. */
async function commit(time, sort, events, changes = '') {
  const by = { at: new Date(time).toISOString(), actor: 'bench@example.com' };
  let [tip, text] = [newChain(1), ''];
  for (const event of events) {
    tip = chainLine(tip, encodeDraft({ ...by, ...event }), hmac);
    text += tip.line;
  }
  const parents = heads.map(({ root }) => root).sort();
  text += checkpointLine(tip, by, { sort, key: signer.key.fingerprint, hmac: hmac.fingerprint, parents }, hmac);
  const segment = readSegment(Buffer.from(text), [hmac], () => undefined);
  const body = attestationBody(basis.store.project, toAfter(heads, segment.count), segment);
  const name = segmentName(body.to, body.root);
  heads = [body];
  stream.push(
    `commit refs/heads/main\ncommitter bench <bench@example.com> ${Math.floor(time / 1000)} +0000\ndata 5\nwork\n`,
    stream.length === 0 ? 'from refs/heads/main^0\n' : '',
    inline(segmentPath(name), text) + inline(attestationPath(name), await signAttestation(signer, body, {})) + changes,
  );
  return tip.mac;
}

for (let n = 0; n < count; n += 2) {
  const time = Date.now() - (count + later - n) * COMMIT_GAP_MS;
  const note = notes[(n / 2) % notes.length];
  const { path } = note;
  const text = `Note ${randomUUID()}\n${'The owner likes tea.\n'.repeat(40)}`;
  const data = { path, before: note.version, after: sha256(text), call_id: randomUUID(), operation: 'Write' };
  await commit(
    time,
    'activity',
    [{ kind: 'write', agent: 'claude-code', session: `session-${Math.floor((count + later - n) / 20)}`, data }],
    inline(path, text),
  );
  const sign = { kind: 'sign', data: { path, digest: data.after, replaces: [note.id] } };
  Object.assign(note, { version: data.after, id: await commit(time + COMMIT_GAP_MS, 'authority', [sign]) });
}
fs.writeFileSync(process.env.STREAM_FILE, stream.join(''));
