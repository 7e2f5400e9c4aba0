import type { CommandTable } from '../../command.ts';

/** Setting a trail up. */
export const SETUP: CommandTable = {
  init: async () => (await import('./init.ts')).init,
  'policy-init': async () => (await import('./init.ts')).policyInit,
  coverage: async () => (await import('./coverage.ts')).coverage,
  'hooks install': async () => (await import('./hooks.ts')).install,
  'hooks uninstall': async () => (await import('./hooks.ts')).uninstall,
};
