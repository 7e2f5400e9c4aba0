/** The policy that `init` writes, and how an older one is brought up to the table of tools. */
import { ofAllTools } from './loaded/tools.ts';
import { DEPENDENCIES_HEADING, generatedExclusions, IGNORED_HEADING } from './old-policy.ts';
import { EVERY_MARKDOWN_FILE, type FileClass, lackedPatterns, parsePolicy, parseRules } from './policy.ts';

const HEADER = `# Which files mnema tracks. An edit takes effect once a member runs \`mnema record\`.
#
# One glob per line, relative to this trail's folder and matched without regard to case.
# A folder takes in all that is under it, and **/ stands for any depth. ! excludes.
# Patterns are critical unless they stand under [normal]. With no pattern, every .md file is tracked.
#
# What these files import or run is tracked too. Generated folders such as node_modules are left
# out, except for what git holds in them. See it all: mnema coverage
`;

type Patterns = Record<FileClass, readonly string[]>;

const IN_ANY_PROJECT: Patterns = {
  critical: ofAllTools(({ loads }) => loads),
  normal: ofAllTools(({ memory }) => memory),
};

function sections({ critical, normal }: Patterns): string {
  const section = (name: FileClass, patterns: readonly string[]): string[] =>
    patterns.length > 0 ? [`[${name}]\n${patterns.join('\n')}\n`] : [];
  return [...section('critical', critical), ...section('normal', normal)].join('\n');
}

/** All that agents load from a repository, or from a workspace of their own. */
export const AGENT_FILES: string = sections({
  critical: [...IN_ANY_PROJECT.critical, ...ofAllTools(({ workspace }) => workspace?.loads)],
  normal: [...ofAllTools(({ workspace }) => workspace?.memory), ...IN_ANY_PROJECT.normal],
});

export const MARKDOWN_FILES = `# [critical]
# SOUL.md
#
# [normal]
# notes/
`;

export function starterPolicy(patterns: string): string {
  return `${HEADER}\n${patterns}`;
}

export interface PolicyUpdate {
  text: string;
  added: string[];
  /** The exclusions that release 0.1 wrote by itself. */
  removed: string[];
}

/** Adds the table's patterns that a policy lacks. A person's lines, comments, classes and line ends stay. */
export function updatedPolicy(text: string, founding?: string): PolicyUpdate {
  const rules = parseRules(text, founding);
  const lines = text.split(/\r\n?|\n/);
  const generated = generatedExclusions(lines, founding);
  const isHeading = (line: string): boolean => [DEPENDENCIES_HEADING, IGNORED_HEADING].includes(line.trim());
  const kept = lines.filter((line, index) => !generated.has(index) && !(generated.size > 0 && isHeading(line)));

  // A critical pattern would outrank a person's choice to make those files normal.
  const policy = parsePolicy(text, founding);
  const isNormal = (pattern: string): boolean =>
    policy.classOf(pattern.replace('**/', '').replace(/\/$/, '/any')) === 'normal';
  const lacked = rules.scope ? [] : lackedPatterns(rules, IN_ANY_PROJECT);
  const normal = lacked.filter((pattern) => IN_ANY_PROJECT.normal.includes(pattern) || isNormal(pattern));
  const critical = lacked.filter((pattern) => !normal.includes(pattern));
  if (lacked.length > 0 && rules.critical.length + rules.normal.length === 0) critical.unshift(EVERY_MARKDOWN_FILE);
  if (lacked.length + generated.size === 0) return { text, added: [], removed: [] };

  const addition = lacked.length > 0 ? `\n# What agent tools load\n${sections({ critical, normal })}` : '';
  return {
    text: `${kept.join('\n').trimEnd()}\n${addition}`.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n'),
    added: [...critical, ...normal],
    removed: lines.filter((_, index) => generated.has(index)).map((line) => line.trim()),
  };
}
