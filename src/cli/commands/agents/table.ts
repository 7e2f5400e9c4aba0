import type { CommandTable } from '../../command.ts';

/** Agent hosts, and other writers. */
export const AGENTS: CommandTable = {
  allow: async () => (await import('./allow.ts')).allow,
  run: async () => (await import('./run.ts')).run,
  watch: async () => (await import('./watch.ts')).watch,
  hook: async () => (await import('./agent.ts')).hook,
  forget: async () => (await import('./forget.ts')).forget,
  ingest: async () => (await import('./ingest.ts')).ingest,
  'agent install': async () => (await import('./agent.ts')).install,
  'agent uninstall': async () => (await import('./agent.ts')).uninstall,
};
