import type { CommandTable } from '../../command.ts';

/** Asking who wrote what. */
export const INVESTIGATING: CommandTable = {
  log: async () => (await import('./log.ts')).log,
  query: async () => (await import('./log.ts')).log,
  tail: async () => (await import('./tail.ts')).tail,
  diff: async () => (await import('./diff.ts')).diff,
  blame: async () => (await import('./blame.ts')).blame,
  session: async () => (await import('./session.ts')).session,
  undo: async () => (await import('./undo.ts')).undo,
  'skill-stats': async () => (await import('./skill-stats.ts')).skillStats,
};
