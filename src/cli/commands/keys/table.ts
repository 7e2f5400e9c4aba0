import type { CommandTable } from '../../command.ts';

/** Keys and secrets. */
export const KEYS: CommandTable = {
  'project id': async () => (await import('./project.ts')).id,
  'project trust': async () => (await import('./project.ts')).trust,
  'project secret export': async () => (await import('./project.ts')).secretExport,
  'project secret import': async () => (await import('./project.ts')).secretImport,
  'project secret rotate': async () => (await import('./keys.ts')).rotate,
  'keys list': async () => (await import('./keys.ts')).list,
  'keys revoke': async () => (await import('./keys.ts')).revoke,
  'signer serve': async () => (await import('./signer.ts')).serve,
};
