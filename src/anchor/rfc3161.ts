/** Anchors as tokens of a time-stamping authority. pkijs is loaded only for a token that was not seen before. */
import { hex } from '@scure/base';
import { random, sha256 } from '#crypto';
import { outage } from '../git/network.ts';
import type { ProviderConfig } from '../memory/providers.ts';
import { judgeReceipts, type ReceiptStanding, tokenChecker, tokenStanding } from '../proofs/offline.ts';
import type { TokenChecker } from '../proofs/token.ts';
import type { Reading } from '../verify/anchors/evidence.ts';
import { type AnchorReceipt, readReceipts, receiptPath, statementFile } from '../verify/anchors/receipts.ts';
import { type AnchorStatement, statementDigest, statementId } from '../verify/anchors/statement.ts';
import { ask } from './http.ts';
import type { Provider, ProviderContext, Stamp } from './provider.ts';

type Config = Extract<ProviderConfig, { provider: 'rfc3161' }>;

/** A reply that has been checked, and the time that it gives. */
export async function requestToken(
  url: string,
  checker: TokenChecker,
  digest: Uint8Array,
  env: NodeJS.ProcessEnv,
): Promise<{ reply: Uint8Array; at: string }> {
  const { asReply, timestampRequest } = await import('../proofs/token.ts');
  const expected = { digest, nonce: BigInt(`0x${hex.encode(random(8))}`) };
  const headers = { 'content-type': 'application/timestamp-query', accept: 'application/timestamp-reply' };
  const reply = await ask(url, env, { body: timestampRequest(expected), headers });
  const token = await checker.check(reply, expected);
  if ('problem' in token) throw outage(`its reply was refused: ${token.problem}`);
  return { reply: asReply(reply), at: token.at };
}

export class Rfc3161 implements Provider {
  private readonly config: Config;
  private readonly context: ProviderContext;
  private readonly rootDigest: string;
  private readonly checker: () => Promise<TokenChecker>;

  constructor(config: Config, context: ProviderContext) {
    this.config = config;
    this.context = context;
    this.rootDigest = sha256(JSON.stringify([config.ca, config.chain]));
    this.checker = tokenChecker(config);
  }

  async stamp(statement: AnchorStatement): Promise<Stamp> {
    const { reply, at } = await requestToken(
      this.config.url,
      await this.checker(),
      statementDigest(statement),
      this.context.env,
    );
    const id = statementId(statement);
    return {
      anchor: { id, statement, standing: 'verified', at },
      files: [statementFile(statement), [receiptPath(id, 'tsr'), reply]],
    };
  }

  read(): Promise<Reading> {
    const { tree, receipts } = this.context;
    return judgeReceipts(readReceipts(tree, receipts(), '.tsr'), (receipt) => this.check(receipt));
  }

  private async check(receipt: AnchorReceipt): Promise<ReceiptStanding> {
    const { facts, fromScratch } = this.context;
    const key = sha256(
      `tsr ${this.rootDigest} ${hex.encode(statementDigest(receipt.statement))} ${sha256(receipt.bytes)}`,
    );
    const at = facts.get(key);
    if (at !== undefined && !fromScratch) return { standing: 'verified', at };
    const judged = await tokenStanding(await this.checker(), receipt);
    if ('standing' in judged && judged.at) facts.set(key, judged.at);
    return judged;
  }
}
