import type { CommandTable } from '../../command.ts';

/** Checking a trail and its files. */
export const CHECKING: CommandTable = {
  status: async () => (await import('./status.ts')).status,
  verify: async () => (await import('./verify.ts')).verify,
  doctor: async () => (await import('./doctor.ts')).doctor,
  'memory verify': async () => (await import('./verify.ts')).memoryVerify,
  'audit verify': async () => (await import('./verify.ts')).auditVerify,
};
