/** Receipts as far as they can be checked with no network and no cache. pkijs is loaded only where there is a token. */
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import type { Tree } from '../base/tree.ts';
import type { ProviderConfig } from '../memory/providers.ts';
import type { Anchor, Reading } from '../verify/anchors/evidence.ts';
import { type AnchorReceipt, badReceipt, readReceipts, type StampFiles } from '../verify/anchors/receipts.ts';
import { statementDigest, statementId } from '../verify/anchors/statement.ts';
import type { TokenChecker } from './token.ts';

export type ReceiptStanding = Pick<Anchor, 'standing' | 'at'> | { problem: string };

/** One anchor for each receipt that `judge` takes, and a finding for each other. */
export async function judgeReceipts(
  receipts: Iterable<AnchorReceipt>,
  judge: (receipt: AnchorReceipt) => ReceiptStanding | Promise<ReceiptStanding>,
): Promise<Reading> {
  const reading: Reading = { anchors: [], findings: [] };
  for (const receipt of receipts) {
    const { statement } = receipt;
    const judged = await judge(receipt);
    if ('problem' in judged) reading.findings.push(badReceipt(receipt, judged.problem));
    else reading.anchors.push({ id: statementId(statement), statement, standing: judged.standing, at: judged.at });
  }
  return reading;
}

export function tokenChecker({ ca, chain }: { ca: string; chain?: string }): () => Promise<TokenChecker> {
  return once(async () => new (await import('./token.ts')).TokenChecker(ca, chain));
}

export async function tokenStanding(checker: TokenChecker, receipt: AnchorReceipt): Promise<ReceiptStanding> {
  const token = await checker.check(receipt.bytes, { digest: statementDigest(receipt.statement) });
  return 'problem' in token ? token : { standing: 'verified', at: token.at };
}

/** `stamps` are those whose statement names this project and this provider. A Bitcoin proof stays unverified. */
export async function readReceiptsOffline(
  config: ProviderConfig,
  tree: Tree,
  stamps: readonly StampFiles[],
): Promise<Reading> {
  if (config.provider === 'rfc3161') {
    const checker = tokenChecker(config);
    return judgeReceipts(readReceipts(tree, stamps, '.tsr'), async (it) => tokenStanding(await checker(), it));
  }
  if (config.provider !== 'opentimestamps') return { anchors: [], findings: [] };
  const { blocksOf } = await import('./ots-proof.ts');
  return judgeReceipts(readReceipts(tree, stamps, '.ots'), ({ statement, bytes }) => {
    const blocks = blocksOf(bytes, statementDigest(statement));
    return 'problem' in blocks ? blocks : { standing: blocks.length === 0 ? 'pending' : 'unverified' };
  });
}

/** The roots that a provider's receipts are checked against, for a person to compare. None if they cannot be read. */
export async function rootCertificates(config: ProviderConfig): Promise<{ name: string; fingerprint: string }[]> {
  if (config.provider !== 'rfc3161') return [];
  const { certificatesIn, subjectOf } = await import('./certificates.ts');
  try {
    return certificatesIn(config.ca, 'the root').map((root) => ({ name: subjectOf(root), fingerprint: root.id }));
  } catch (error) {
    if (error instanceof MnemaError) return [];
    throw error;
  }
}
