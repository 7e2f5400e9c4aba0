import { MnemaError } from '../base/errors.ts';
import type { AcceptData, RevokeData } from '../chain/kinds.ts';
import { checkAnchors, checkFolder } from '../check/check.ts';
import { type Finding, findingId } from '../findings/finding.ts';
import { describeFinding } from '../findings/table.ts';
import { appendKey, requireMember } from '../identity/credentials.ts';
import { refusal } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import type { AuthorityEvent } from '../write/sealer.ts';

/** A member acknowledges findings, on the record. What they are about gains no authority. */
export async function accept(workspace: Workspace, ids: readonly string[], reason: string): Promise<Finding[]> {
  if (!/[\p{L}\p{N}]/u.test(reason))
    throw new MnemaError(
      'usage',
      'an acceptance needs a reason, in words',
      'Run this again, and say why with --reason',
    );
  const ofAnchors = await anchorFindings(workspace, ids);
  return whileSealing(workspace, async () => {
    const { basis, findings } = await checkFolder(workspace, { trailOnly: true });
    if (!basis || findings.some(({ code }) => code === 'bad-project')) throw refusal(findings);
    const sealer = await sealerFor(workspace, basis);
    requireMember(sealer.identity, 'accept a finding');
    const chosen = [...new Set(ids)].map((id) => acceptable([...findings, ...ofAnchors], id));

    // Whatever is dropped here, no revocation goes with it.
    const { revocations, graph } = basis.trail;
    const restated = revocations.all
      .filter(({ segment }) => !graph.get(segment))
      .map(({ key, keep }): AuthorityEvent => ({ kind: 'revoke', data: { key, keep } satisfies RevokeData }));
    const acceptances = chosen.map((finding): AuthorityEvent => {
      const { code, subjects } = finding;
      return { kind: 'accept', data: { finding: findingId(finding), code, subjects, reason } satisfies AcceptData };
    });
    await sealer.authority([...acceptances, ...restated]);
    if (ofAnchors.length > 0)
      await (await import('../check/check-anchors.ts')).confirmFindings(workspace, basis, chosen);
    return chosen;
  });
}

/** Providers are asked only for an id that the trail alone does not explain, and before any lock is taken. */
async function anchorFindings(workspace: Workspace, ids: readonly string[]): Promise<Finding[]> {
  appendKey(workspace);
  const checked = await checkFolder(workspace, { trailOnly: true });
  if (ids.every((id) => withId(checked.findings, id))) return [];
  return (await checkAnchors(workspace, checked, { anchors: { reach: 'online' } })).findings;
}

function withId(findings: readonly Finding[], id: string): Finding | undefined {
  const wanted = id.trim().toLowerCase();
  return findings.find((it) => findingId(it) === wanted || findingId(withoutSecret(it)) === wanted);
}

/** The finding as a machine with no secret reports it, since the id may come from there. */
function withoutSecret(finding: Finding): Finding {
  return finding.code === 'bad-mac' ? { ...finding, code: 'altered', fault: 'root' } : finding;
}

function acceptable(findings: readonly Finding[], id: string): Finding {
  const finding = withId(findings, id);
  if (!finding)
    throw new MnemaError('usage', `there is no finding ${id}`, 'See the findings and their ids: mnema doctor');
  if (finding.subjects.length > 0) return finding;
  const { message, remedy } = describeFinding(finding);
  throw new MnemaError('not-allowed', `this finding cannot be accepted: ${message}`, remedy);
}
