/**
 * Anchors in Bitcoin, through an OpenTimestamps calendar. Its first reply is only a promise; hours
 * later it has the path to a block. Only the configured calendar is contacted, whatever a proof names.
 */
import { hex } from '@scure/base';
import { sha256 } from '#crypto';
import { compareText, groupBy } from '../base/collections.ts';
import { NAME_DIGITS } from '../base/layout.ts';
import { isOutage, outage } from '../git/network.ts';
import { type ProviderConfig, providerLabel } from '../memory/providers.ts';
import { judgeReceipts, type ReceiptStanding } from '../proofs/offline.ts';
import { blocksOf, type Leaf, parseProof, proofFile } from '../proofs/ots-proof.ts';
import type { Anchor, Reach, Reading } from '../verify/anchors/evidence.ts';
import { type AnchorReceipt, readReceipts, receiptPath, statementFile } from '../verify/anchors/receipts.ts';
import { type AnchorStatement, statementDigest, statementId } from '../verify/anchors/statement.ts';
import { type HeaderSource, headerSource, timeIfRoot } from './bitcoin.ts';
import { ask, askIfThere, under } from './http.ts';
import type { NewFile, Provider, ProviderContext, Stamp } from './provider.ts';

type Config = Extract<ProviderConfig, { provider: 'opentimestamps' }>;

const HEADERS = { accept: 'application/vnd.opentimestamps.v1' };
const NO_SOURCE = 'no Bitcoin node or Esplora address is named: set MNEMA_BITCOIN_RPC or MNEMA_ESPLORA';
/** How many leaves of a proof are followed up, each with a request. */
const MOST_LEAVES = 4;
const BEST_FIRST: readonly Anchor['standing'][] = ['verified', 'unverified', 'pending'];

/** The calendar's promise for a digest, as a proof that is not checked yet. */
export async function requestProof(url: string, digest: Uint8Array, env: NodeJS.ProcessEnv): Promise<Uint8Array> {
  return proofFile(digest, [], await ask(under(url, 'digest'), env, { body: digest, headers: HEADERS }));
}

export class OpenTimestamps implements Provider {
  private readonly config: Config;
  private readonly context: ProviderContext;
  private readonly source?: HeaderSource;
  /** Why headers cannot be had. After one failure no more are asked for. */
  private noHeaders?: string;

  constructor(config: Config, context: ProviderContext) {
    this.config = config;
    this.context = context;
    this.source = headerSource(context.env, config.esplora);
  }

  async stamp(statement: AnchorStatement): Promise<Stamp> {
    const proof = await requestProof(this.config.url, statementDigest(statement), this.context.env);
    const judged = await this.judge(statement, proof, 'online');
    if ('problem' in judged) throw outage(`its reply was refused: ${judged.problem}`);
    return {
      anchor: { id: statementId(statement), statement, ...judged },
      files: [statementFile(statement), fileOf(statement, proof, '')],
    };
  }

  async read(reach: Reach): Promise<Reading> {
    const { anchors, findings }: Reading = { anchors: [], findings: [] };
    for (const receipts of this.proofs().values()) {
      const reading = await judgeReceipts(receipts, ({ statement, bytes }) => this.judge(statement, bytes, reach));
      findings.push(...reading.findings);
      const rank = ({ standing }: Anchor): number => BEST_FIRST.indexOf(standing);
      anchors.push(
        ...reading.anchors.sort((a, b) => rank(a) - rank(b) || compareText(a.at ?? '', b.at ?? '')).slice(0, 1),
      );
    }
    if (this.noHeaders !== undefined) {
      findings.push({
        code: 'anchor-unchecked',
        problem: this.noHeaders,
        where: providerLabel(this.config),
        subjects: [],
      });
    }
    return { anchors, findings };
  }

  async upgrade(place: string): Promise<NewFile[]> {
    const files: NewFile[] = [];
    for (const receipts of this.proofs().values()) {
      const leaves = receipts.flatMap(({ statement, bytes }) => {
        const parsed = parseProof(bytes, statementDigest(statement));
        return 'leaves' in parsed ? parsed.leaves : [];
      });
      const statement = receipts[0]?.statement;
      if (!statement || leaves.some(({ height }) => height !== undefined)) continue;
      const proof = await this.complete(statement, leaves.slice(0, MOST_LEAVES));
      if (proof) files.push(fileOf(statement, proof, place));
    }
    return files;
  }

  private async complete(statement: AnchorStatement, promises: readonly Leaf[]): Promise<Uint8Array | undefined> {
    for (const { message, path } of promises) {
      const address = under(this.config.url, `timestamp/${hex.encode(message)}`);
      const reply = await askIfThere(address, this.context.env, { headers: HEADERS });
      if (!reply) continue;
      const proof = proofFile(statementDigest(statement), path, reply);
      const judged = await this.judge(statement, proof, 'online');
      if ('problem' in judged) throw outage(`its reply was refused: ${judged.problem}`);
      // Where it can be checked at all, it is kept only once it has been.
      if (judged.standing === 'verified' || (judged.standing === 'unverified' && !this.source)) return proof;
      if (this.noHeaders !== undefined) throw outage(this.noHeaders);
    }
    return undefined;
  }

  private proofs(): Map<string, AnchorReceipt[]> {
    const { tree, receipts } = this.context;
    return groupBy(readReceipts(tree, receipts(), '.ots'), ({ statement }) => statementId(statement));
  }

  private async judge(statement: AnchorStatement, proof: Uint8Array, reach: Reach): Promise<ReceiptStanding> {
    const inBlocks = blocksOf(proof, statementDigest(statement));
    if ('problem' in inBlocks) return inBlocks;
    if (inBlocks.length === 0) return { standing: 'pending' };
    for (const { height, message } of inBlocks.slice(0, MOST_LEAVES)) {
      const at = await this.blockTime(height, message, reach);
      if (at === 'unknown') return { standing: 'unverified' };
      if (at !== undefined) return { standing: 'verified', at };
    }
    return { problem: `it does not lead to the Merkle root of Bitcoin block ${inBlocks[0]?.height}` };
  }

  /** Undefined if the block has another root, and `unknown` if its header cannot be had. */
  private async blockTime(height: number, root: Uint8Array, reach: Reach): Promise<string | undefined> {
    const { facts, fromScratch } = this.context;
    const key = sha256(`block ${this.source?.address} ${height} ${hex.encode(root)}`);
    const known = facts.get(key);
    if (reach === 'offline' || (known !== undefined && !fromScratch)) return known ?? 'unknown';
    if (!this.source) this.noHeaders = NO_SOURCE;
    if (!this.source || this.noHeaders !== undefined) return 'unknown';
    try {
      const at = timeIfRoot(await this.source.header(height), root);
      if (at !== undefined) facts.set(key, at);
      return at;
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.noHeaders = `the source of Bitcoin headers failed: ${error.message}`;
      return 'unknown';
    }
  }
}

function fileOf(statement: AnchorStatement, proof: Uint8Array, place: string): NewFile {
  const tag = sha256(`${place} ${sha256(proof)}`).slice(0, NAME_DIGITS);
  return [receiptPath(statementId(statement), `${tag}.ots`), proof];
}
