/** The flags that a line can have, most serious first. */
export const FLAGS = ['hidden', 'runs-download', 'secret', 'comment', 'encoded', 'new-command'] as const;

export type Flag = (typeof FLAGS)[number];

/** Whether an unsigned line with this flag makes a normal file drift. */
export function isSeriousFlag(flag: string): boolean {
  return flag === 'hidden' || flag === 'runs-download' || flag === 'secret';
}

/** The file in which a skill's publisher signs it. */
export const SIGNATURE_FILE = 'skill.oms.sig';
