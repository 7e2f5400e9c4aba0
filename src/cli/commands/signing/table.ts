import type { CommandTable } from '../../command.ts';

/** Signing and undoing changes. */
export const SIGNING: CommandTable = {
  record: async () => (await import('./record.ts')).record,
  restore: async () => (await import('./restore.ts')).restore,
  review: async () => (await import('./review.ts')).review,
  approve: async () => (await import('./approve.ts')).approve,
  'memory sign': async () => (await import('./record.ts')).record,
};
