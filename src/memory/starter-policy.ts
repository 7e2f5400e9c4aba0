import { literalPattern } from './policy.ts';

const HEADER = `# Which files mnema tracks. An edit takes effect once a member runs \`mnema record\`.
#
# One glob per line, relative to this trail's folder and matched without regard to case.
# A folder takes in all that is under it, and **/ stands for any depth. ! excludes.
# Patterns are critical unless they stand under [normal]. With no pattern, every .md file is tracked.
`;

/** The files that agents read as instructions and memory, at the root of a repository. */
export const AGENT_FILES = `[critical]
**/CLAUDE.md
**/CLAUDE.local.md
**/AGENTS.md
**/AGENTS.override.md
**/GEMINI.md
SOUL.md
IDENTITY.md
.cursorrules
.mcp.json
.claude/settings.json
skills/
.claude/rules/
.claude/skills/
.claude/commands/
.claude/agents/
.claude/hooks/
.cursor/rules/
.github/copilot-instructions.md
.github/instructions/

[normal]
MEMORY.md
USER.md
memory/
memories/
.claude/agent-memory/
`;

export const MARKDOWN_FILES = `# [critical]
# SOUL.md
#
# [normal]
# notes/
`;

/** Names such as `build` are excluded at the top only: deeper down, one may be a skill. */
const GENERATED = `# Dependencies and build output
!**/node_modules/
!**/.venv/
!**/__pycache__/
!venv/
!vendor/
!dist/
!build/
!target/
!.claude/worktrees/
`;

export function starterPolicy(patterns: string, ignoredFolders: readonly string[] = []): string {
  const ignored = ignoredFolders.map((folder) => `!${literalPattern(folder)}/\n`).join('');
  return [HEADER, patterns, GENERATED, ...(ignored ? [`# Ignored by git\n${ignored}`] : [])].join('\n');
}
