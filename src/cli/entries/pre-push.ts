import { text } from 'node:stream/consumers';
import { plural, shellWord } from '../../base/visible.ts';
import { type PushRefusal, prePush, stampOncePushed } from '../../git-hooks/pre-push.ts';
import { parseRefUpdates } from '../../git-hooks/ref-updates.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { printObjections } from '../print/objections.ts';
import { err } from '../terminal.ts';

export async function mayPush(workspaces: readonly Workspace[], remote: string): Promise<boolean> {
  const updates = parseRefUpdates(await text(process.stdin));
  let passed = true;
  for (const workspace of workspaces) {
    for (const refusal of prePush(workspace, remote, updates)) {
      passed = false;
      printRefusal(workspace, remote, refusal);
    }
  }
  if (passed) for (const workspace of workspaces) await stampOncePushed(workspace, remote, updates);
  return passed;
}

function printRefusal(workspace: Workspace, remote: string, refusal: PushRefusal): void {
  const lead = `mnema refuses the push to ${refusal.ref}`;
  // An address can hold a password.
  const fetch = /[:@]/.test(remote) ? 'git fetch <the remote>' : `git fetch ${shellWord(remote)}`;
  if ('unseen' in refusal) {
    err.problem('unsure', {
      message: `${lead}: the remote is at ${refusal.unseen.slice(0, 7)}, which is not here, so part of the trail could be lost`,
      remedy: `Get it: ${fetch}\nThen merge or rebase, and push again`,
    });
  } else if ('lost' in refusal) {
    const removed = refusal.lost.flatMap((it) => (it.code === 'removed' && it.what === 'segment' ? [it] : []));
    const count = removed.reduce((sum, finding) => sum + finding.count, 0);
    const replaced = refusal.lost.filter(({ code }) => code === 'project-replaced');
    printObjections(workspace, { findings: replaced, drift: [] });
    err.problem('bad', {
      message: `${lead}: it would take ${count > 0 ? `${plural(count, 'trail file')} (${removed[0]?.where})` : 'the trail'} away from the remote branch`,
      remedy: 'Keep what is there: git pull --rebase\nIf this branch once had it, and it was dropped: mnema doctor',
    });
  } else {
    printObjections(workspace, refusal);
    const why = refusal.findings.length > 0 ? 'its trail does not verify' : 'it would bring drift';
    err.line(
      `${lead}: ${why}. Mend it on that branch${refusal.findings.length > 0 ? ', commit' : ' (mnema approve)'}, then push again.`,
    );
  }
}
