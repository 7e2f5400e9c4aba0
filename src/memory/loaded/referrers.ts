/** The files that can refer to others, by their names. */

const INSTRUCTIONS =
  /(?:^|\/)(?:(?:CLAUDE|CLAUDE\.local|AGENTS|GEMINI|copilot-instructions)\.md|\.(?:claude\/rules|cursor\/rules|kiro\/steering)\/.*\.mdc?)$/is;
const SETTINGS =
  /(?:^|\/)(?:\.?mcp\.json|\.lsp\.json|\.continuerc\.json|hooks\/hooks\.json|opencode\.jsonc?|\.(?!mnema\/)[\w-]+\/(?:(?!skills?\/)[^/]+\/)?[^/]+\.(?:jsonc?|toml|ya?ml|hook))$/i;
const WITH_FRONT_MATTER = /(?:^|\/)(?:SKILL|\.[\w-]+\/(?:agents?|commands?)\/.*)\.md$/is;

/** Whether a host expands the imports of this file when it loads it by its name. */
export function hasImports(path: string): boolean {
  return INSTRUCTIONS.test(path);
}

/** Whether a file of this name can set a hook or an MCP server. */
export function hasCommands(path: string): boolean {
  return SETTINGS.test(path) || WITH_FRONT_MATTER.test(path);
}
