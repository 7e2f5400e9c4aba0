/** The exclusions that `init` of release 0.1 wrote into a policy by itself. Nobody chose them. */

export const DEPENDENCIES_HEADING = '# Dependencies and build output';
export const IGNORED_HEADING = '# Ignored by git';

const DEPENDENCIES = new Set(
  '**/node_modules **/.venv **/__pycache__ venv vendor dist build target .claude/worktrees'
    .split(' ')
    .map((folder) => `!${folder}/`),
);

/**
 * The indexes of the lines that 0.1 wrote. The folders that git ignored stood last in the file, where people add
 * lines too: one that the `founding` policy lacks, or that breaks git's order, is a person's.
 */
export function generatedExclusions(lines: readonly string[], founding?: string): Set<number> {
  const generated = new Set<number>();
  const first = founding?.includes(IGNORED_HEADING)
    ? new Set(founding.split(/\r\n?|\n/).map((it) => it.trim()))
    : undefined;
  let [heading, previous] = ['', ''];
  for (const [index, raw] of lines.entries()) {
    const line = raw.trim();
    if (line === '') continue;
    if (!line.startsWith('!')) [heading, previous] = [line, ''];
    else if (heading === DEPENDENCIES_HEADING && DEPENDENCIES.has(line)) generated.add(index);
    else if (heading === IGNORED_HEADING && /^!(?:\\.|[^*?[{#\\])+\/$/.test(line)) {
      if (!(first ? first.has(line) : line > previous)) continue;
      generated.add(index);
      previous = line;
    }
  }
  return generated;
}
