import type { CommandTable } from '../../command.ts';

/** Whether the agent still behaves. */
export const BEHAVIOUR: CommandTable = {
  test: async () => (await import('./test.ts')).test,
  bisect: async () => (await import('./bisect.ts')).bisect,
};
