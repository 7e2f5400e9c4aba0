/** Anchors as tokens of a time-stamping authority. pkijs is loaded only for a token that was not seen before. */
import { hex } from '@scure/base';
import { random, sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { outage } from '../git/network.ts';
import type { ProviderConfig } from '../memory/providers.ts';
import type { Reading } from '../verify/anchors/evidence.ts';
import { badReceipt, readReceipts, receiptPath, statementFile } from '../verify/anchors/receipts.ts';
import { type AnchorStatement, statementDigest, statementId } from '../verify/anchors/statement.ts';
import { ask } from './http.ts';
import type { Provider, Stamp, Surroundings } from './provider.ts';
import type { TokenChecker } from './token.ts';

type Config = Extract<ProviderConfig, { provider: 'rfc3161' }>;

export class Rfc3161 implements Provider {
  private readonly config: Config;
  private readonly around: Surroundings;
  private readonly rootDigest: string;

  constructor(config: Config, surroundings: Surroundings) {
    this.config = config;
    this.around = surroundings;
    this.rootDigest = sha256(JSON.stringify([config.ca, config.chain]));
  }

  async stamp(statement: AnchorStatement): Promise<Stamp> {
    const { asReply, timestampRequest } = await import('./token.ts');
    const expected = { digest: statementDigest(statement), nonce: BigInt(`0x${hex.encode(random(8))}`) };
    const headers = { 'content-type': 'application/timestamp-query', accept: 'application/timestamp-reply' };
    const reply = await ask(this.config.url, this.around.env, { body: timestampRequest(expected), headers });
    const token = await (await this.checker()).check(reply, expected);
    if ('problem' in token) throw outage(`its reply was refused: ${token.problem}`);
    const id = statementId(statement);
    return {
      anchor: { id, statement, standing: 'verified', at: token.at },
      files: [statementFile(statement), [receiptPath(id, 'tsr'), asReply(reply)]],
    };
  }

  async read(): Promise<Reading> {
    const { tree, receipts } = this.around;
    const reading: Reading = { anchors: [], findings: [] };
    for (const receipt of readReceipts(tree, receipts(), '.tsr')) {
      const { statement, bytes } = receipt;
      const checked = await this.check(statement, bytes);
      if ('problem' in checked) reading.findings.push(badReceipt(receipt, checked.problem));
      else reading.anchors.push({ id: statementId(statement), statement, standing: 'verified', at: checked.at });
    }
    return reading;
  }

  private async check(statement: AnchorStatement, bytes: Uint8Array): Promise<{ at: string } | { problem: string }> {
    const { facts, fromScratch } = this.around;
    const digest = statementDigest(statement);
    const key = sha256(`tsr ${this.rootDigest} ${hex.encode(digest)} ${sha256(bytes)}`);
    const at = facts.get(key);
    if (at !== undefined && !fromScratch) return { at };
    const token = await (await this.checker()).check(bytes, { digest });
    if ('at' in token) facts.set(key, token.at);
    return token;
  }

  private readonly checker: () => Promise<TokenChecker> = once(
    async () => new (await import('./token.ts')).TokenChecker(this.config.ca, this.config.chain),
  );
}
