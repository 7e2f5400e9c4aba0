/** What the keys that a host rewrites can grant. They are no part of a version, so a person is told instead. */
import { isRecord } from '../../base/json.ts';
import { commandsIn, textsOf } from './host-settings.ts';
import { parseHostSettings } from './rewritten.ts';

/** A rule for a whole tool or server, or for all paths or domains. */
const WHOLE_TOOL = /^[\w*-]+(?:\((?:domain:)?[\s*:/~.]*\))?$/;
const ONE_SERVER_TOOL = /^mcp__.+__[^*]+$/;
/** A rule for a program that runs whatever it is given. Cursor's `Shell(node)` takes any arguments. */
const RUNS_ANYTHING =
  /^(?:Bash|PowerShell|Shell)\((?:\S*\/)?(?:(?:ba|z|da|fi|k)?sh|pwsh|python[\d.]*|node|deno|bun|ruby|perl|php|npx|uvx|env|eval|exec|sudo|xargs)(?: -[ce])?[\s:*]*\)$/;

const isBlanket = (rule: string): boolean =>
  RUNS_ANYTHING.test(rule) || (WHOLE_TOOL.test(rule) && !ONE_SERVER_TOOL.test(rule));

const tableOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

/** The names of the entries of a table that pass the test. */
function namesIn(table: unknown, passes: (entry: Record<string, unknown>) => unknown): string[] {
  return Object.entries(tableOf(table)).flatMap(([name, entry]) => (passes(tableOf(entry)) ? name : []));
}

/** What `keys`, which are left out of the file's version, grant. Each is the rest of a sentence that starts with the file's name. */
export function grantsIn(path: string, bytes: Uint8Array, keys: readonly string[]): string[] {
  const settings = parseHostSettings(path, bytes);
  const at = (key: string): unknown =>
    keys.includes(key) ? key.split('.').reduce<unknown>((value, name) => tableOf(value)[name], settings) : undefined;
  const modes = textsOf([at('permissions.defaultMode'), at('approvalMode')]);
  // A host may one day put a command, such as a status line, under a key that holds only its looks today.
  const commands = commandsIn(keys.map(at)).map(({ words, ...command }) =>
    'line' in command ? command.line : words?.join(' '),
  );
  return [
    ...textsOf(at('permissions.allow')).flatMap((rule) =>
      isBlanket(rule.trim()) ? `allows every use of ${rule}` : [],
    ),
    ...modes.flatMap((mode) => (/^(?:default|allowlist)$/.test(mode) ? [] : `sets the permission mode ${mode}`)),
    ...(at('skipDangerousModePermissionPrompt') ? ['lets all permissions be bypassed without a question'] : []),
    ...textsOf(at('permissions.additionalDirectories')).map((folder) => `opens the folder ${folder}`),
    ...textsOf(at('allowedUrls')).map((address) => `allows requests to ${address}`),
    ...textsOf(at('enabledMcpjsonServers')).map((server) => `approves the MCP server ${server}`),
    ...(at('enableAllProjectMcpServers') ? ['approves every MCP server of the project'] : []),
    ...namesIn(at('projects'), (it) => it.trust_level === 'trusted').map(
      (folder) => `trusts the settings and hooks in ${folder}`,
    ),
    ...namesIn(at('hooks.state'), (it) => it.trusted_hash).map((hook) => `approves the hook ${hook}`),
    ...namesIn(at('hooks.state'), (it) => it.enabled === false).map((hook) => `switches off the hook ${hook}`),
    ...commands.map((command) => `runs ${command}`),
  ];
}
