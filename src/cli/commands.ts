import type { CommandTable } from './command.ts';
import { AGENTS } from './commands/agents/table.ts';
import { ANCHORS } from './commands/anchors/table.ts';
import { CHECKING } from './commands/checking/table.ts';
import { EVIDENCE } from './commands/evidence/table.ts';
import { INVESTIGATING } from './commands/investigating/table.ts';
import { KEYS } from './commands/keys/table.ts';
import { SETUP } from './commands/setup/table.ts';
import { SIGNING } from './commands/signing/table.ts';
import { SKILLS } from './commands/skills/table.ts';
import { TRAIL_WORK } from './commands/trail/table.ts';

/** Every command, in the order of the help. */
export const COMMANDS: CommandTable = {
  ...SETUP,
  ...SIGNING,
  ...CHECKING,
  ...INVESTIGATING,
  ...SKILLS,
  ...AGENTS,
  ...EVIDENCE,
  ...TRAIL_WORK,
  ...ANCHORS,
  ...KEYS,
};

/** What the commands that share their first words have in common. */
export const GROUPS: Readonly<Record<string, string>> = {
  memory: 'Sign and verify tracked files',
  audit: 'Work on the trail itself',
  project: "The project's id and secret",
  'project secret': 'Hand on, take in or replace the secret',
  skill: 'List skills, and check who published them',
  keys: 'Who may sign',
  hooks: 'The git hooks',
  agent: 'Set an agent host up',
  signer: 'The isolated signer',
};

/** Entries that programs call, often: they take fixed arguments, skip the option parser, and have their own exit codes. */
export const HOOK_ENTRIES: Readonly<Record<string, () => Promise<(args: string[]) => Promise<number>>>> = {
  'anchor-background': async () => (await import('./entries/anchor-background.ts')).anchorBackground,
  hook: async () => (await import('./entries/host-hook.ts')).hook,
  'git-hook': async () => (await import('./entries/git-hook.ts')).gitHook,
};
