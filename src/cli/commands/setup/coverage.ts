import { type CoveredFile, coverageOf } from '../../../advice/coverage.ts';
import { groupBy } from '../../../base/collections.ts';
import { plural } from '../../../base/visible.ts';
import { checkFolder } from '../../../check/check.ts';
import { TOOL_NAMES, TOOLS, type ToolName } from '../../../memory/loaded/tools.ts';
import { NOT_COVERED } from '../../../report/coverage-wording.ts';
import { fileTone, stateOf, type Tone } from '../../../report/summary.ts';
import { publishedSkills } from '../../../skills/published.ts';
import { command, json, trust } from '../../command.ts';
import { out } from '../../terminal.ts';

export const coverage = command({
  summary: 'List what each agent tool loads, why it is tracked, and what is not covered',
  operands: '[folder]',
  options: { json, trust },
  examples: [['mnema coverage', 'See what a green verdict vouches for here']],
  async run(context, flags, [folder]) {
    const workspace = context.open(folder);
    const checked = await checkFolder(workspace);
    const { files, notCovered } = coverageOf(workspace, checked);
    const skills = await publishedSkills(
      workspace.tree,
      checked.basis?.settings.config.publishers ?? [],
      checked.files,
    );
    if (flags.json) {
      out.json({
        files,
        notCovered,
        published: skills.map(({ folder, state, publisher, text }) => ({ folder, state, publisher, text })),
      });
      return undefined;
    }
    for (const [heading, group] of byTools(files)) {
      out.line(heading);
      out.table(group.map(rowOf), (row) => toneOf(group[row]));
      out.line();
    }
    for (const skill of skills) out.say(skill.tone, `${skill.folder}: ${skill.text}`);
    if (notCovered.length > 0) {
      out.line('Not covered');
      const rows = notCovered.map(({ target, why, referredBy }) => [
        target,
        NOT_COVERED[why] + (referredBy ? `; from ${referredBy.join(', ')}` : ''),
      ]);
      out.table(rows, () => 'note');
      out.line();
    }
    const uncovered = files.filter(({ reason }) => reason === 'uncovered').length;
    const tracked = files.filter(({ state }) => state !== 'absent').length - uncovered;
    out.say('note', `${plural(tracked, 'file')} tracked, ${notCovered.length} not covered`);
    if (uncovered > 0) {
      const message = `the policy misses ${plural(uncovered, 'file')} that agents load`;
      out.problem('bad', { message, remedy: 'Track them: mnema policy-init --update && mnema record' });
    }
    return undefined;
  },
});

/** Each file stands once, under the names of all the tools that load it. */
function byTools(files: readonly CoveredFile[]): [heading: string, files: CoveredFile[]][] {
  const titles = (tools: readonly ToolName[]): string => tools.map((tool) => TOOLS[tool].title).join(', ');
  const headingOf = ({ tools }: CoveredFile): string => {
    const others = TOOL_NAMES.filter((tool) => !tools.includes(tool));
    if (tools.length === 0) return 'Tracked by the policy alone';
    return others.length < 3 ? `Every tool${others.length > 0 ? ` but ${titles(others)}` : ''}` : titles(tools);
  };
  const rank = ({ tools: [first] }: CoveredFile): number => (first ? TOOL_NAMES.indexOf(first) : TOOL_NAMES.length);
  return [
    ...groupBy(
      files.toSorted((a, b) => rank(a) - rank(b)),
      headingOf,
    ),
  ];
}

function rowOf(file: CoveredFile): string[] {
  const why = [
    ...(file.pattern ? [`pattern ${file.pattern}`] : []),
    ...(file.referredBy ? [`from ${file.referredBy.join(', ')}`] : []),
    ...(file.aliases ? [`also ${file.aliases.join(', ')}`] : []),
    ...(file.local ? ['this folder only'] : []),
    ...(file.keysLeftOut ? ['less the keys that its host rewrites'] : []),
  ];
  const state = file.state === 'absent' ? 'absent' : stateOf({ ...file, state: file.state });
  return [state, file.class, file.path, why.join('; ')];
}

function toneOf(file: CoveredFile | undefined): Tone {
  return !file || file.state === 'absent' ? 'note' : fileTone({ ...file, state: file.state });
}
