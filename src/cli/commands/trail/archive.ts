import { defaultBranch, USUAL_AGE_DAYS } from '../../../archive/archivable.ts';
import { archiveSegments } from '../../../archive/pack.ts';
import { plural } from '../../../base/visible.ts';
import { timeBound } from '../../../query/query.ts';
import { command, flag, json, text } from '../../command.ts';

import { out } from '../../terminal.ts';

export const archive = command({
  summary: "Pack the trail's older files into one, which keeps git and mnema quick",
  options: {
    'older-than': text(
      `Only what the default branch has held this long (${USUAL_AGE_DAYS}d by default), or since this date`,
    ),
    all: { ...flag('All that the default branch holds, however new'), conflicts: ['older-than'] },
    json,
  },
  examples: [
    ['mnema audit archive', `Pack what is more than ${USUAL_AGE_DAYS} days old, and stage the change`],
    ['mnema audit archive --all', 'Pack the newest files too'],
  ],
  async run(context, flags) {
    const workspace = context.open();
    const before = flags.all ? undefined : timeBound(flags['older-than'] ?? `${USUAL_AGE_DAYS}d`, 'since');
    const archived = await archiveSegments(workspace, { before });
    const { archives, segments, staged } = archived;
    if (flags.json) out.json(archived);
    else if (segments > 0) {
      out.say(
        'good',
        `packed ${plural(2 * segments, 'trail file')} into ${archives.join(', ') || 'the archive that already held them'}`,
      );
    } else if (!staged) {
      const { repository, env } = workspace;
      const branch = repository && (defaultBranch(repository, env)?.name ?? 'the default branch');
      const why =
        before === undefined
          ? branch && `only what ${branch} holds is packed`
          : `no more of the trail is older than ${before.slice(0, 10)}${branch ? ` on ${branch}` : ''}`;
      out.say('note', `there is nothing to pack${why ? `: ${why}` : ''}`);
      if (before !== undefined) out.hint('To pack newer files too: mnema audit archive --all');
    }
    if (staged && !flags.json) out.hint('The change is staged. Commit it now: git commit -m "Archive the trail"');
    return undefined;
  },
});
