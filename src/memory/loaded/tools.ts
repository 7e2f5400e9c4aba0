/**
 * What each agent tool loads or runs, from its own documentation or source. Entries are patterns as a
 * policy has them. docs/coverage.md shows this table, and a test holds the page to it.
 */

import { once } from '../../base/collections.ts';

export interface Tool {
  title: string;
  /** In a project: instructions, rules, skills, commands, subagents, hooks, plugins and MCP settings. */
  loads: readonly string[];
  /** In a project: what the agent writes as it learns. These are normal files. */
  memory?: readonly string[];
  /** Names that the tool loads in its own workspace, and that mean something else in other folders. */
  workspace?: { loads: readonly string[]; memory: readonly string[] };
  /** What the tool keeps in its project folder and does not load unasked. */
  state?: readonly string[];
  /** From the user's home folder. No credentials and no transcripts. */
  home: readonly string[];
}

const anyDepth = (...names: string[]): string[] => names.map((name) => `**/${name}`);
const under = (folder: string, names: string): string[] => names.split(' ').map((name) => `${folder}/${name}`);

const AGENTS_MD = '**/AGENTS.md';
const SHARED_SKILLS = '**/.agents/skills/';
const CLAUDE_SKILLS = '**/.claude/skills/';
/** Codex shows the model each skill under the `name` of the nearest such manifest in a folder above the skill. */
const PLUGIN_MANIFESTS = ['claude', 'codex', 'cursor'].map((tool) => `.${tool}-plugin/plugin.json`);

const TABLE = {
  'claude-code': {
    title: 'Claude Code',
    loads: [...anyDepth('CLAUDE.md', 'CLAUDE.local.md', '.claude/', '.claude-plugin/', '.mcp.json'), AGENTS_MD],
    memory: anyDepth('.claude/agent-memory/', '.claude/agent-memory-local/'),
    state: under('.claude', 'worktrees plans logs checkpoints scheduled_tasks.lock'),
    home: [
      ...under('.claude', 'CLAUDE.md AGENTS.md settings.json rules/ skills/ commands/ agents/ hooks/'),
      ...under('.claude', 'output-styles/ workflows/ plugins/ agent-memory/'),
      // It loads these from every folder above a project, and the home is above most.
      ...['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.mcp.json'],
    ],
  },
  codex: {
    title: 'Codex',
    loads: [AGENTS_MD, ...anyDepth('AGENTS.override.md', '.codex/', '.codex-plugin/', '.agents/', ...PLUGIN_MANIFESTS)],
    state: under('.codex', 'sessions log tmp'),
    home: [
      ...under('.codex', 'AGENTS.md AGENTS.override.md config.toml hooks.json rules/ skills/ agents/ prompts/'),
      '.codex/environments.toml',
      ...under('.agents', 'skills/ plugins/'),
      ...['', '.agents/', '.codex/', '.codex/skills/'].flatMap((lead) => PLUGIN_MANIFESTS.map((name) => lead + name)),
    ],
  },
  cursor: {
    title: 'Cursor',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      CLAUDE_SKILLS,
      ...anyDepth('.cursor/', '.cursor-plugin/', '.cursorrules', '.cursorignore', 'CLAUDE.md', '.codex/skills/'),
      ...anyDepth('.claude/agents/', '.claude/settings.json', '.claude/settings.local.json'),
    ],
    state: under('.cursor', 'plans debug.log'),
    home: [
      ...under('.cursor', 'mcp.json hooks.json cli-config.json hooks/ rules/ commands/ agents/ skills/'),
      ...['.agents', '.claude', '.codex'].map((folder) => `${folder}/skills/`),
    ],
  },
  copilot: {
    title: 'Copilot and VS Code',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      ...anyDepth('CLAUDE.md', 'GEMINI.md', '.mcp.json', '.copilot/', '.vscode/mcp.json', '.vscode/settings.json'),
      ...under('**/.github', 'copilot-instructions.md instructions/ prompts/ chatmodes/ agents/ skills/ hooks/'),
      ...under('**/.github', 'extensions/ copilot/ plugin/ mcp.json lsp.json'),
      ...under('**/.claude', 'rules/ skills/ agents/ commands/ settings.json settings.local.json'),
    ],
    home: [
      ...under('.copilot', 'copilot-instructions.md settings.json mcp-config.json instructions/ skills/ agents/'),
      ...under('.copilot', 'mcp-config lsp-config.json hooks/ extensions/ installed-plugins/'),
      '.agents/skills/',
      // Outside a repository, it loads these from the folders above.
      ...under('.github', 'skills/ agents/'),
    ],
  },
  gemini: {
    title: 'Gemini CLI',
    loads: [SHARED_SKILLS, ...anyDepth('GEMINI.md', '.gemini/', '.geminiignore')],
    state: under('.gemini', 'tmp worktrees telemetry.log'),
    home: [
      ...under('.gemini', 'GEMINI.md settings.json commands/ agents/ skills/ hooks/ policies/ extensions/'),
      '.agents/skills/',
    ],
  },
  opencode: {
    title: 'OpenCode',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      CLAUDE_SKILLS,
      ...anyDepth('CLAUDE.md', 'CONTEXT.md', '.opencode/', 'opencode.json', 'opencode.jsonc'),
    ],
    state: under('.opencode', 'plans .gitignore package.json package-lock.json bun.lock'),
    home: [
      ...under('.config/opencode', 'AGENTS.md config.json'),
      ...['.config/opencode', '.opencode'].flatMap((folder) => [
        ...under(folder, 'opencode.json opencode.jsonc skill/ skills/ agent/ agents/ command/ commands/'),
        ...under(folder, 'mode/ modes/ plugin/ plugins/ tool/ tools/'),
      ]),
      ...under('.claude', 'CLAUDE.md skills/'),
      '.agents/skills/',
      // Outside a repository, it loads these from the folders above.
      ...['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md', 'opencode.json', 'opencode.jsonc'],
    ],
  },
  windsurf: {
    title: 'Windsurf',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      ...anyDepth('AGENTS.local.md', '.windsurf/', '.windsurfrules', '.devin/'),
      ...anyDepth('.codeiumignore', '.windsurfignore', '.devinignore'),
    ],
    home: [
      ...under('.codeium/windsurf', 'memories/global_rules.md mcp_config.json hooks.json skills/ global_workflows/'),
      ...under('.config/devin', 'AGENTS.md mcp_config.json agents/ skills/'),
      ...under('.devin', 'global_rules.md rules/'),
    ],
  },
  cline: {
    title: 'Cline',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      CLAUDE_SKILLS,
      ...anyDepth('.clinerules', '.cline/', '.clineignore', '.cursorrules', '.windsurfrules', '.cursor/rules/'),
    ],
    home: [
      ...under('Documents/Cline', 'Rules/ Workflows/ Hooks/ Plugins/'),
      ...under('.cline', 'rules/ hooks/ skills/ agents/ plugins/ cron/ workflows/ data/workflows/'),
      ...under('.agents', 'AGENTS.md skills/'),
    ],
  },
  roo: {
    title: 'Roo Code',
    loads: [
      AGENTS_MD,
      SHARED_SKILLS,
      ...anyDepth('.roo/', '.roorules', '.roorules-*', '.roomodes', '.rooignore'),
      ...anyDepth('AGENT.md', 'AGENTS.local.md', '.clinerules', '.clinerules-*', '.agents/skills-*'),
    ],
    home: [
      ...under('.roo', 'rules/ rules-* commands/ skills/ skills-* tools/'),
      ...under('.agents', 'skills/ skills-*'),
    ],
  },
  kiro: {
    title: 'Kiro',
    loads: [AGENTS_MD, ...anyDepth('.kiro/', '.kiroignore')],
    state: ['.kiro/specs'],
    home: under('.kiro', 'steering/ settings/mcp.json agents/ hooks/ prompts/ skills/'),
  },
  junie: {
    title: 'Junie',
    loads: [AGENTS_MD, SHARED_SKILLS, ...anyDepth('.junie/', '.aiignore', '.aiassistant/rules/')],
    memory: ['**/.junie/memory/'],
    state: ['.junie/plans'],
    home: under('.junie', 'AGENTS.md mcp/ commands/ agents/ skills/'),
  },
  'amazon-q': {
    title: 'Amazon Q',
    loads: [AGENTS_MD, ...anyDepth('.amazonq/', 'AmazonQ.md')],
    state: ['.amazonq/cli-todo-lists'],
    home: under('.aws/amazonq', 'mcp.json cli-agents/ prompts/'),
  },
  continue: {
    title: 'Continue',
    loads: [
      AGENTS_MD,
      CLAUDE_SKILLS,
      'CODEX.md',
      '.prompts/',
      ...anyDepth('AGENT.md', 'CLAUDE.md', 'rules.md', '.continue/', '.continuerules', '.continuerc.json'),
      ...anyDepth('.continueignore', '.claude/settings.json', '.claude/settings.local.json'),
    ],
    home: [
      ...under('.continue', 'config.yaml config.ts settings.json rules/ prompts/ mcpServers/'),
      '.claude/settings.json',
    ],
  },
  openclaw: {
    title: 'OpenClaw',
    loads: [AGENTS_MD, SHARED_SKILLS, 'SOUL.md', '**/.openclaw/extensions/'],
    workspace: {
      loads: ['IDENTITY.md', 'TOOLS.md', 'BOOT.md', 'BOOTSTRAP.md', 'HEARTBEAT.md', 'skills/'],
      memory: ['MEMORY.md', 'USER.md', 'memory/'],
    },
    home: [...under('.openclaw', 'skills/ hooks/'), '.agents/skills/'],
  },
  hermes: {
    title: 'Hermes',
    loads: [
      AGENTS_MD,
      'SOUL.md',
      ...anyDepth('.hermes.md', 'HERMES.md', 'AGENTS.override.md', 'CLAUDE.md'),
      ...anyDepth('.cursorrules', '.cursor/rules/', '.hermes/plugins/'),
    ],
    workspace: { loads: ['skills/'], memory: ['memories/'] },
    home: under('.hermes', 'SOUL.md skills/ plugins/'),
  },
} satisfies Record<string, Tool>;

export type ToolName = keyof typeof TABLE;

export const TOOLS: Readonly<Record<ToolName, Tool>> = TABLE;

export const TOOL_NAMES = Object.keys(TABLE) as ToolName[];

/** One column of the table, for all tools. A pattern that another takes in is left out. */
export function ofAllTools(column: (tool: Tool) => readonly string[] | undefined): string[] {
  const patterns = new Set(Object.values(TOOLS).flatMap((tool) => column(tool) ?? []));
  const isTakenIn = (pattern: string): boolean => {
    for (let end = pattern.indexOf('/') + 1; end > 0 && end < pattern.length; end = pattern.indexOf('/', end) + 1)
      if (patterns.has(pattern.slice(0, end))) return true;
    return false;
  };
  return [...patterns].filter((pattern) => !isTakenIn(pattern));
}

/** A pattern that takes a tool's own folder whole, at any depth. */
export const WHOLE_FOLDER = /^\*\*\/\.[\w-]+\/?$/;

const keptByTools = once(() => {
  const paths = ofAllTools(({ state = [], memory = [] }) => [...state, ...memory]);
  const sources = paths.map((path) => path.replace(/^\*\*\/|\/$/g, '').replaceAll('.', '\\.'));
  return new RegExp(`(?:^|/)(?:${sources.join('|')})(?:/|$)`, 'i');
});

/** The parts of a path before and after each folder in which a tool keeps state or memory. Most paths are one part. */
export function outsideToolState(path: string): string[] {
  return path.startsWith('.') || path.includes('/.') ? path.split(keptByTools()) : [path];
}
