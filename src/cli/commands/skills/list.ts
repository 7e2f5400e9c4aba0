import { revisions } from '../../../query/file-history.ts';
import { openReader } from '../../../query/trail-reader.ts';
import { stateOf } from '../../../report/summary.ts';
import { type ListedSkill, listSkills } from '../../../skills/list.ts';
import { command, json, trust } from '../../command.ts';
import { printTrailProblems } from '../../print/trail-problems.ts';
import { err, out } from '../../terminal.ts';

const NO_PUBLISHER = { bad: 'signature fails', untrusted: 'not trusted', unknown: 'cannot be judged', published: '' };

function row(skill: ListedSkill): string[] {
  const { path, publisher, signature, lastChange, origin } = skill;
  const from = origin && [origin.source, origin.ref].filter(Boolean).join('@');
  const by = publisher ?? (signature && NO_PUBLISHER[signature.state]);
  return [path, stateOf(skill), by ?? '-', lastChange?.slice(0, 10) ?? '-', from ?? '-'];
}

function warnOfLockFile(path: string): void {
  err.problem('warn', {
    message: `${path} is not JSON with a "skills" object, so no origin comes from it`,
    remedy: 'Correct it, or install the skills again',
  });
}

export const list = command({
  summary: 'Show each skill with its state, publisher, last change and origin',
  operands: '[folder]',
  options: { trust, json },
  examples: [['mnema skill list', 'See which skills are as their publishers shipped them']],
  async run(context, flags, [folder]) {
    const reader = await openReader(context.open(folder));
    const skills = await listSkills(reader.basis, reader.files, revisions(reader.log), warnOfLockFile);
    if (flags.json) out.json({ skills: skills.map(({ tone, ...skill }) => skill) });
    else if (skills.length === 0) out.say('note', 'no tracked folder has a SKILL.md');
    else {
      const head = ['skill', 'state', 'publisher', 'last change', 'origin'];
      out.table([head, ...skills.map(row)], (index) => skills[index - 1]?.tone ?? 'note');
      for (const { path, signature, publisher } of skills)
        if (signature && !publisher) out.line(`${path}: ${signature.text}`);
    }
    return printTrailProblems(reader.findings);
  },
});
