import { sha256 } from '#crypto';
import { attestationBody, signAttestation } from '../auth/attestation.ts';
import { certificateFiles, type KeyFile } from '../auth/certificate.ts';
import type { Keyring } from '../auth/keyring.ts';
import { rotationPath } from '../auth/rotation.ts';
import type { Grounds } from '../auth/signer.ts';
import { plainText, utf8 } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { attestationPath, CONFIG, segmentName, segmentPath } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { Tree } from '../base/tree.ts';
import { chainLine, type Draft, encodeDraft, type HmacKey, newChain, readEvent, type Tip } from '../chain/event.ts';
import { type GraphNode, toAfter } from '../chain/graph.ts';
import { type LineFault, lastLine } from '../chain/lines.ts';
import { pinned, pinOf } from '../chain/pin.ts';
import { checkpointLine, readSegment, type Sort } from '../chain/segment.ts';
import { anchoringConfig } from '../check/settings.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import type { Finding } from '../findings/finding.ts';
import type { Batch } from '../home/journal.ts';
import { type Delivery, finishDelivery, lastSealedInto, postDelivery } from '../home/outbox.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Spool } from '../home/spool-files.ts';
import { hasSpooled } from '../home/spool-files.ts';
import { foundingKey, heldHmacKeys, type Identity } from '../identity/credentials.ts';
import { parseConfig } from '../memory/config.ts';
import { type Contents, ContentsReader } from '../verify/contents.ts';
import type { Inspection } from '../verify/inspect.ts';
import { damagedBatch, keyOfBatch } from '../verify/journal.ts';
import type { SealedRuns } from '../verify/repeats.ts';
import { firstOf } from '../verify/repeats.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { linesToSeal } from './lines-to-seal.ts';
import { EventRedactor } from './redact-event.ts';
import { writeSpool } from './spool.ts';
import { requireWritable } from './writable.ts';

export interface Sealed {
  name: string;
  root: string;
  events: number;
}

export type TrailFile = [path: string, data: Uint8Array | string];

export type AuthorityEvent = Pick<Draft, 'kind' | 'data'>;

export interface AuthorityOptions {
  /** More files that must reach the trail with the segment. */
  files?: KeyFile[];
  /** The HMAC key, where it is not the one in force yet. */
  hmac?: HmacKey;
  /** Runs once the seal can no longer be lost, and before any of it is in the folder. */
  onCommitted?: () => void;
}

interface Attested extends Sealed, GraphNode {
  bytes: Uint8Array;
  attestation: string;
  contents: Contents;
  inspection: Inspection;
}

export interface SealerOptions {
  /** The `redact` patterns in force. */
  redact?: readonly string[];
  /** The trail's segments, for a journal that may hold lines of them. */
  sealed?: SealedRuns;
}

/** `tree` is that of the branch for which the segment is made, where it is not the working folder. */
export function groundsOf(workspace: Workspace, segment: Uint8Array, contents?: Contents, tree?: Tree): Grounds {
  const evidence: Grounds['evidence'] = async () =>
    (await import('./signer-evidence.ts')).gatherEvidence(workspace, contents?.signs ?? [], tree);
  return { segment, evidence };
}

/** Turns events into segments, each following the last. Whoever makes one holds the store's seal lock. */
export class Sealer {
  readonly identity: Identity;
  private readonly workspace: Workspace;
  private readonly store: ProjectStore;
  private readonly keyring: Keyring;
  private readonly options: SealerOptions;
  private redactor?: EventRedactor;
  /** What the next segment will follow. */
  heads: readonly GraphNode[];
  /** True once it has sealed a step or a signature that tells of a stash. */
  toldOfStash = false;

  constructor(
    workspace: Workspace,
    store: ProjectStore,
    identity: Identity,
    keyring: Keyring,
    heads: readonly GraphNode[],
    options: SealerOptions = {},
  ) {
    this.workspace = workspace;
    this.store = store;
    this.identity = identity;
    this.keyring = keyring;
    this.heads = heads;
    this.options = options;
  }

  /** Seals the journal's closed batches. A damaged one is left as it is, and comes back as a finding. */
  async journal(betweenBatches?: () => void): Promise<{ sealed: Sealed[]; findings: Finding[] }> {
    const { journal } = this.store;
    const { sealInto: into } = this.workspace;
    const sealed: Sealed[] = [];
    const findings: Finding[] = [];
    for (const batch of journal.closedBatches()) {
      if (sealed.length > 0) betweenBatches?.();
      const lines = linesToSeal(this.store, batch, this.options.sealed);
      const segment = lines.length > 0 ? await this.attestBatch(batch, lines, this.activityHeads()) : undefined;
      if (lines.length === 0) journal.remove(batch.name);
      else if (segment && 'fault' in segment) findings.push(damagedBatch(batch, segment));
      else if (segment)
        sealed.push(await this.deliver(segment, { files: [], batch: batch.name, first: firstOf(lines), into }));
    }
    if (hasSpooled(this.store)) await writeSpool(this.workspace, this);
    return { sealed, findings };
  }

  /** The segments that the whole journal would make as it stands. Nothing is stored, so it needs no seal lock. */
  async provisional(read: typeof readSegment): Promise<Spool> {
    const spool: Spool = [];
    let parents = this.activityHeads();
    for (const batch of this.store.journal.batches()) {
      const lines = linesToSeal(this.store, batch, this.options.sealed);
      const segment = lines.length > 0 ? await this.attestBatch(batch, lines, parents, read) : undefined;
      if (!segment || 'fault' in segment) continue;
      spool.push({ name: segment.name, segment: plainText(segment.bytes), attestation: segment.attestation });
      parents = [segment];
    }
    return spool;
  }

  async authority(statements: readonly AuthorityEvent[], options: AuthorityOptions = {}): Promise<Sealed> {
    const segment = await this.attestStatements(
      'authority',
      statements,
      options.hmac ?? this.identity.hmac,
      this.heads,
    );
    return this.deliver(segment, { files: options.files ?? [] }, options.onCommitted);
  }

  /** Signs for another branch, whose files are in `tree`. The caller adds the files to it; the working folder gets none. */
  async apart(statements: readonly AuthorityEvent[], tree: Tree): Promise<{ sealed: Sealed; files: TrailFile[] }> {
    const segment = await this.attestStatements('authority', statements, this.identity.hmac, this.heads, tree);
    const { name, root, events, bytes, attestation, to, parents } = segment;
    this.store.copies.add(name, bytes, attestation);
    this.heads = [{ root, to, parents }];
    const files: TrailFile[] = [...this.keyFiles(), [segmentPath(name), bytes], [attestationPath(name), attestation]];
    return { sealed: { name, root, events }, files };
  }

  /** Signs for this working folder only. */
  async local(statements: readonly AuthorityEvent[]): Promise<void> {
    const { name, bytes, attestation } = await this.attestStatements('local', statements, this.identity.hmac, []);
    this.store.knowledge.addCertificate(this.identity.certificate);
    this.store.local.segments.add(name, bytes, attestation);
  }

  /** Undefined for a batch under an HMAC key that this machine or this branch does not have. It stays pending. */
  private async attestBatch(
    batch: Batch,
    lines: Uint8Array,
    parents: readonly GraphNode[],
    read = readSegment,
  ): Promise<Attested | LineFault | undefined> {
    const key = keyOfBatch(batch, heldHmacKeys(this.workspace, this.store));
    if (!key || !this.keyring.knowsHmac(key.fingerprint)) return undefined;
    return this.attest('activity', lines, readEvent(lastLine(lines)) ?? newChain(1), key, parents, { read });
  }

  /** Activity that is sealed into another folder also follows the last that went there. */
  private activityHeads(): readonly GraphNode[] {
    const { sealInto } = this.workspace;
    const pin = sealInto && lastSealedInto(this.store, sealInto);
    if (!pin) return this.heads;
    const { root } = pinned(pin);
    return [...this.heads.filter((head) => head.root !== root), { root, to: Number.parseInt(pin, 10), parents: [] }];
  }

  private async attestStatements(
    sort: Sort,
    statements: readonly AuthorityEvent[],
    key: HmacKey,
    parents: readonly GraphNode[],
    tree?: Tree,
  ): Promise<Attested> {
    // Patterns apply to the message of the very signature that brings them into force.
    const redactor = this.redactorWith(statements.flatMap(patternsSignedBy));
    this.redactor = redactor;
    const by = this.byline();
    let tip = newChain(toAfter(parents, 1));
    const lines = statements.map((statement) => {
      const next = chainLine(tip, encodeDraft({ ...by, ...statement, data: redactor.authority(statement.data) }), key);
      tip = next;
      return next.line;
    });
    const segment = await this.attest(sort, utf8(lines.join('')), tip, key, parents, { tree });
    if ('fault' in segment)
      throw new Error(`line ${segment.line} of a new ${sort} segment is faulty: ${segment.fault}`);
    return segment;
  }

  /** Nothing is signed that the verifier's own reader has not just accepted. */
  private async attest(
    sort: Sort,
    lines: Uint8Array,
    tip: Tip,
    key: HmacKey,
    parents: readonly GraphNode[],
    { tree, read = readSegment }: { tree?: Tree; read?: typeof readSegment },
  ): Promise<Attested | LineFault> {
    const { signer } = this.identity;
    const checkpoint = {
      sort,
      key: signer.key.fingerprint,
      hmac: key.fingerprint,
      parents: parents.map(({ root }) => root).sort(),
    };
    const bytes = Buffer.concat([lines, utf8(checkpointLine(tip, this.byline(), checkpoint, key))]);
    if (bytes.length > LIMITS.segmentBytes) {
      throw new MnemaError(
        'limit',
        `the trail file would be larger than ${formatBytes(LIMITS.segmentBytes)}`,
        'Do it in smaller steps, or with a shorter message',
      );
    }
    const reader = new ContentsReader();
    const segment = read(bytes, [key], (event) => (reader.add(event, sort) ? undefined : 'data'));
    if ('fault' in segment) return segment;
    const body = attestationBody(this.store.project, toAfter(parents, segment.count), segment);
    const contents = reader.contents();
    const attestation = await signAttestation(signer, body, groundsOf(this.workspace, bytes, contents, tree));
    const digest = `${sha256(bytes)}:${sha256(attestation)}`;
    const inspection = { digest, attestation: { ...body, key: segment.key }, segment, contents };
    return {
      ...body,
      name: segmentName(body.to, body.root),
      events: body.count,
      bytes,
      attestation,
      contents,
      inspection,
    };
  }

  private async deliver(segment: Attested, delivery: Omit<Delivery, 'pin'>, onCommitted?: () => void): Promise<Sealed> {
    const { store, workspace } = this;
    const { name, root, events } = segment;
    const files = [...delivery.files, ...this.keyFiles()].filter(([path]) => !existsInFolder(workspace.root, path));
    requireWritable(workspace.root, delivery.into);
    store.copies.add(name, segment.bytes, segment.attestation);
    await store.folderLock().hold(() => {
      postDelivery(store, { ...delivery, files, pin: pinOf(segment) });
      onCommitted?.();
      finishDelivery(store, workspace.root);
    });
    const { signs, steps } = segment.contents;
    this.toldOfStash ||= !!(signs?.some((it) => it.stashed) || steps?.some(([, , , it]) => it?.stashed || it?.carried));
    // The trail here has not changed.
    if (delivery.into) return { name, root, events };
    store.cache().add(segment.inspection);
    store.cache().alias(name, segment.inspection);
    store.cache().save();
    this.heads = [{ root, to: segment.to, parents: segment.parents }];
    if (!workspace.repository) await (await import('../archive/auto-archive.ts')).archiveIfDue(workspace);
    const anchoring = anchoringConfig(store);
    if (anchoring) await (await import('./anchor-trigger.ts')).afterSeal(workspace, store, anchoring, events);
    return { name, root, events };
  }

  /** What a stranger needs to verify this machine's segments, on whatever branch they are sealed. */
  keyFiles(): KeyFile[] {
    const rotations = this.keyring.rotations.map(({ id, text }): KeyFile => [rotationPath(id), text]);
    return [...rotations, ...certificateFiles(this.identity.certificate, this.keyring.project)];
  }

  private byline(): Pick<Draft, 'at' | 'actor'> {
    this.redactor ??= this.redactorWith([]);
    return { at: new Date().toISOString(), actor: this.redactor.id(this.workspace.actor()) };
  }

  private redactorWith(patterns: readonly string[]): EventRedactor {
    return new EventRedactor([...(this.options.redact ?? []), ...patterns], foundingKey(this.workspace, this.store));
  }
}

function patternsSignedBy({ kind, data: { path, text } }: AuthorityEvent): readonly string[] {
  return kind === 'sign' && path === CONFIG && typeof text === 'string' ? parseConfig(text).redact : [];
}
