import { resolve } from 'node:path';
import { emptyPath } from '../../../base/errors.ts';
import { isoTime } from '../../../base/time.ts';
import { plural } from '../../../base/visible.ts';
import type { SkillCheck } from '../../../skills/check-skill.ts';
import { verifySkillFolder } from '../../../skills/verify-folder.ts';
import { realFolder } from '../../../workspace/find-trail.ts';
import { command, json, text } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { out } from '../../terminal.ts';
import { publisherFrom, publisherOptions } from './publisher-options.ts';

function printCheck(folder: string, check: SkillCheck, exit: number): void {
  const { state, problem, signer: by, files } = check;
  const faults = (['changed', 'missing', 'extra', 'unreadable'] as const).flatMap((fault) =>
    (files?.[fault] ?? []).map((name) => [
      `  ${fault}`,
      name,
      files?.converted.includes(name) ? '(line endings only)' : '',
    ]),
  );
  if (state === 'published') {
    // The signature file is among the unchanged ones.
    out.say('good', `${folder}: published by ${by}, unchanged (${plural((files?.unchanged.size ?? 1) - 1, 'file')})`);
  } else if (exit === EXIT.unknown) {
    const remedy = check.bareKey ? "Name the publisher's public key with --key" : '';
    out.problem('unsure', { message: `${folder} cannot be judged: ${problem}`, remedy });
  } else if (state === 'bad' && faults.length > 0)
    out.say('bad', `${folder} is not what ${by ? `${by} published` : 'its signature lists'}`);
  else out.say('bad', `${folder}: ${problem}`);

  out.table([...faults, ...(files?.notCovered ?? []).map((name) => ['  not covered', name, ''])]);
  if (files?.converted.length)
    out.line('To keep git from converting line endings, give the folder -text in .gitattributes');
  if (exit === EXIT.broken) out.line('Do not use it as it is. Get it again from its publisher');
}

export const verify = command({
  summary: "Check a skill against its publisher's signature, offline",
  operands: '<folder>',
  options: { ...publisherOptions, at: text('Judge certificates at this time, in place of now'), json },
  examples: [
    ['mnema skill verify ./pdf --ca root.pem', 'Check a skill before you install it'],
    ['mnema skill verify ./pdf --key publisher.pem', 'Check one that was signed with a bare key'],
  ],
  async run(context, flags, [folder = '']) {
    if (folder.trim() === '') throw emptyPath();
    const real = realFolder(resolve(context.folder, folder));
    const at = flags.at === undefined ? new Date() : new Date(isoTime(flags.at));
    const check = await verifySkillFolder(real, [await publisherFrom(context, 'skill verify', 'given', flags)], at);
    const { state, problem, signer, bareKey, files } = check;
    // A root says nothing about a bare key, for better or worse.
    const isForeign = state === 'untrusted' && !(bareKey && flags.ca !== undefined);
    const exit = state === 'published' ? EXIT.intact : state === 'bad' || isForeign ? EXIT.broken : EXIT.unknown;
    if (flags.json) {
      const { changed = [], missing = [], extra = [], unreadable = [], notCovered = [] } = files ?? {};
      const lists = { changed, missing, extra, unreadable, notCovered };
      out.json({ state, publisher: signer, problem, ...lists });
    } else printCheck(folder, check, exit);
    return exit;
  },
});
