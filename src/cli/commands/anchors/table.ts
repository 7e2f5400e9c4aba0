import type { CommandTable } from '../../command.ts';

/** Anchors. */
export const ANCHORS: CommandTable = {
  'audit timestamp': async () => (await import('./anchor.ts')).timestamp,
  'anchor-add': async () => (await import('./anchor.ts')).add,
  anchor: async () => (await import('./anchor.ts')).anchor,
  'anchor-verify': async () => (await import('./anchor.ts')).anchorVerify,
};
