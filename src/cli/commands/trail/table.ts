import type { CommandTable } from '../../command.ts';

/** Work on the trail itself. */
export const TRAIL_WORK: CommandTable = {
  'audit checkpoint': async () => (await import('./audit.ts')).checkpoint,
  'audit reattest': async () => (await import('./audit.ts')).reattest,
  'audit accept': async () => (await import('./audit.ts')).accept,
  'audit archive': async () => (await import('./archive.ts')).archive,
};
