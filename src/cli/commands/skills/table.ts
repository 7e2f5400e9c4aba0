import type { CommandTable } from '../../command.ts';

/** Skills from other people. */
export const SKILLS: CommandTable = {
  'skill list': async () => (await import('./list.ts')).list,
  'skill verify': async () => (await import('./verify.ts')).verify,
  'skill trust': async () => (await import('./trust.ts')).trust,
  'skill sign': async () => (await import('./sign.ts')).sign,
};
