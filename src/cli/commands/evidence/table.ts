import type { CommandTable } from '../../command.ts';

/** Pages and bundles. */
export const EVIDENCE: CommandTable = {
  serve: async () => (await import('./serve.ts')).serve,
  'audit export': async () => (await import('./bundle.ts')).auditExport,
};
