// The samples' names, and what each job may take on them.
export const SMALL = '10 events';
export const MANY_SEGMENTS = '10,000 segments';
export const LARGE = 'large repository';

export const FRESH_CLONE = 'the full check of a fresh clone';
export const PROMPT = '`hook`, a guarded prompt';
export const BARE_COMMIT = 'a commit with no hooks';
const COMMITS = ['a commit of other files', 'a commit of a signed file'];
const FILE_HOOKS = ['`hook`, before a file tool', '`hook`, after a file tool'];
const SHELL_HOOK = '`hook`, after a shell command';

/** Node has a compile cache from version 22 on. */
const byNode = (without, withCache) => (major) => (major < 22 ? without : withCache);

/** Samples, jobs, the greatest ratio, and its base: an empty script, the floor, or the same job on another sample. */
const RATIOS = [
  [[SMALL], ['`verify --strict`'], byNode(3.2, 2.2), 'Node'],
  [[SMALL], ['`record`, one changed file'], byNode(4.5, 3.5), 'Node'],
  [[SMALL, '1,000,000 events'], FILE_HOOKS, byNode(2.3, 1.7), 'Node'],
  [[SMALL, '1,000,000 events'], COMMITS, byNode(4.5, 3.5), 'Node'],
  [['100,000 events'], ['`verify --strict`'], 0.3, 'floor'],
  [['100,000 events'], ['`audit verify`'], 1, 'floor'],
  [['100,000 events'], ['`session <id>`'], 4, 'Node'],
  [['1,000,000 events'], ['`doctor`'], 0.15, 'floor'],
  [['1,000,000 events'], ['`audit verify`'], 0.75, 'floor'],
  [['1,000,000 events'], ['`log --actor user-7 --limit 100`'], 3, 'Node'],
  [[MANY_SEGMENTS], ['`doctor`', PROMPT, ...COMMITS], 2.5, SMALL],
  [[MANY_SEGMENTS], [FRESH_CLONE], 12, '1,000 segments'],
  [[LARGE], ['`doctor`'], 10, 'Node'],
  [[LARGE], [SHELL_HOOK], 4, 'Node'],
];

/** `{ most, base }` for a ratio, or `{ overBareMs }` for what the hooks may add to a commit. */
export function targetOf(sample, job, major) {
  if (sample === LARGE && COMMITS.includes(job)) return { overBareMs: 150, base: BARE_COMMIT };
  const [, , most, base] = RATIOS.find(([samples, jobs]) => samples.includes(sample) && jobs.includes(job)) ?? [];
  return most && { most: typeof most === 'function' ? most(major) : most, base };
}
