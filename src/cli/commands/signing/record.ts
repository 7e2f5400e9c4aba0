import { type Recorded, record as recordFiles } from '../../../approve/record.ts';
import { plural } from '../../../base/visible.ts';
import { command, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { err, out } from '../../terminal.ts';

export function printRecorded({ signed, needMember, declined }: Recorded): void {
  out.table(
    signed.map((file) => [`  ${file.change}`, file.class, `${file.path}${file.local ? ' (this folder only)' : ''}`]),
  );
  if (signed.length > 0) out.say('good', `signed ${plural(signed.length, 'file')}`);
  else if (needMember.length === 0) out.say('good', 'nothing to sign: no tracked file has changed');
  if (declined) {
    for (const path of needMember) err.say('bad', `${path} is critical, and was not signed`);
    err.problem('bad', declined);
    return;
  }
  for (const path of needMember) {
    err.problem('bad', {
      message: `${path} is critical, and an agent's key may not sign it`,
      remedy: 'Ask a member to run: mnema record',
    });
  }
}

export const record = command({
  summary: 'Sign the present state of tracked files',
  operands: '[paths..]',
  options: { message: { ...text('Why; it goes into the trail'), alias: 'm' }, json },
  examples: [
    ['mnema record', 'Sign every tracked file that has changed'],
    ['mnema record CLAUDE.md -m "Prefer tabs"', 'Sign one file, and say why'],
  ],
  async run(context, flags, operands) {
    const { workspace, paths } = context.openWithPaths(operands);
    const recorded = await recordFiles(workspace, { paths, message: flags.message });
    if (flags.json) out.json(recorded);
    else printRecorded(recorded);
    return recorded.needMember.length > 0 ? EXIT.failed : undefined;
  },
});
