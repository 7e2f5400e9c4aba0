/** Generated files and folders. They are left out of a working folder, unless git holds them or a tool loads them. */

const names = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Installed packages and compiled code: something that a skill could run. */
const RUNNABLE = names('node_modules bower_components site-packages .venv __pycache__ .tox .nox');
const CACHES = names(
  `.ds_store thumbs.db .pytest_cache .ruff_cache .mypy_cache .hypothesis .ipynb_checkpoints .cache .eslintcache
  .gradle .terraform .next .nuxt .svelte-kit .turbo .parcel-cache .pnpm-store .direnv`,
);
/** Ordinary words. They are litter only outside folders of notes, where `vendor/` may well be about vendors. */
const PACKAGE_WORDS = names('vendor venv');
/** Litter at the top only: deeper down, one may be a skill or a source folder. */
const BUILD_WORDS = names('dist build target');

const either = (...sets: ReadonlySet<string>[]): string =>
  `(?:${sets
    .flatMap((set) => [...set])
    .join('|')
    .replaceAll('.', '\\.')})(?=/|$)`;
const LITTER = new RegExp(`(?:^|/)${either(RUNNABLE, CACHES, PACKAGE_WORDS)}|^${either(BUILD_WORDS)}`, 'gi');

/** The folders in which a tool takes every text file, at any depth, for a rule, a command or a subagent. */
const RULE_FOLDER =
  /(?:^|\/)(?:\.clinerules|\.[\w-]+\/(?:rules[\w-]*|agents?|commands?|modes?|prompts|instructions|steering|workflows|output-styles))\//i;
const SKILL_FOLDER = /(?:^|(?:^|\/)\.[\w-]+\/)skills?[\w-]*\//i;

/** The outermost generated folder or file on a path, by its name alone. Those that `isWanted` are passed over. */
export function litterOn(path: string, isWanted?: (litter: string) => boolean): string | undefined {
  if (path.search(LITTER) === -1) return undefined;
  const found = Array.from(path.matchAll(LITTER), (match) => path.slice(0, match.index + match[0].length));
  return found.find((litter) => !isWanted?.(litter));
}

export function isOrdinaryWord(litter: string): boolean {
  return PACKAGE_WORDS.has(nameOf(litter));
}

export function canBeRun(litter: string): boolean {
  return !CACHES.has(nameOf(litter));
}

/** Whether a tool searches this generated folder for rules or skills, as it does any other. */
export function isSearchedByTools(litter: string): boolean {
  return RULE_FOLDER.test(litter) || SKILL_FOLDER.test(litter);
}

/** Whether a file in a generated folder is a rule, a skill or a subagent all the same. */
export function isLoadedFrom(litter: string, path: string): boolean {
  if (RULE_FOLDER.test(litter) && /\.(?:mdc?|txt|toml|rules)$/i.test(path)) return true;
  return SKILL_FOLDER.test(litter) && nameOf(path) === 'skill.md';
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).toLowerCase();
}
