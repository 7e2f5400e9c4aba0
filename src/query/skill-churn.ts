/** How often each skill was created, patched and deleted. */
import { compareText, groupBy } from '../base/collections.ts';

export interface SkillChange {
  path: string;
  /** What happened to that one file. */
  effect: 'created' | 'patched' | 'deleted';
  /** The call or the signing that it was part of. What one of them does to a skill counts once. */
  act: string;
  at: string;
}

export interface SkillStats {
  /** Its folder's name, or its file's if it has no folder. */
  skill: string;
  path: string;
  creations: number;
  patches: number;
  deletions: number;
  /** Patches for each creation. */
  churn: number;
  /** Patches that came within `RAPID_MINUTES` of the skill's change before. */
  rapid: number;
  last: string;
}

export const RAPID_MINUTES = 60;

const IN_SKILLS = /^(?:.*?\/)??skills\/[^/]+/is;
const MAIN_FILE = /\/SKILL\.md$/i;

/** Whether lines of JSON can hold a skill's path, spelt out or with an escape. */
export function mayNameSkill(json: string): boolean {
  return /skills\/|\\[u/]/i.test(json);
}

export function isSkillPath(path: string): boolean {
  return IN_SKILLS.test(path);
}

/** `changes` are of skill paths, oldest first. The most churned come first. */
export function skillStats(changes: readonly SkillChange[]): SkillStats[] {
  const folders = new Set(changes.flatMap(({ path }) => (MAIN_FILE.test(path) ? path.replace(MAIN_FILE, '') : [])));
  return [...groupBy(changes, ({ path }) => skillOf(path, folders))]
    .map(([path, its]) => tally(path, its))
    .sort(
      (a, b) => b.churn - a.churn || b.patches - a.patches || b.deletions - a.deletions || compareText(a.path, b.path),
    );
}

/** Skills can stand in categories: a file belongs to the nearest folder with a `SKILL.md`, else to the one under `skills/`. */
function skillOf(path: string, folders: ReadonlySet<string>): string {
  const top = IN_SKILLS.exec(path)?.[0] ?? path;
  for (let end = path.length; end > top.length; end = path.lastIndexOf('/', end - 1)) {
    if (folders.has(path.slice(0, end))) return path.slice(0, end);
  }
  return top;
}

/** A skill comes and goes with its main file. Anything else that happens in its folder patches it. */
function tally(path: string, changes: readonly SkillChange[]): SkillStats {
  const counts = { created: 0, patched: 0, deleted: 0 };
  let rapid = 0;
  let last = '';
  for (const act of groupBy(changes, (change) => change.act).values()) {
    const main = act.findLast((change) => change.path.replace(MAIN_FILE, '') === path);
    const effect = main?.effect ?? 'patched';
    const at = act[0]?.at ?? '';
    counts[effect]++;
    if (effect === 'patched' && Math.abs(Date.parse(at) - Date.parse(last)) <= RAPID_MINUTES * 60_000) rapid++;
    last = at;
  }
  const { created: creations, patched: patches, deleted: deletions } = counts;
  const skill = path.slice(path.lastIndexOf('/') + 1).replace(/\.md$/i, '');
  return { skill, path, creations, patches, deletions, churn: patches / Math.max(creations, 1), rapid, last };
}
