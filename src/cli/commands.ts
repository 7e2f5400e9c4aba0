import type { CommandTable } from './command.ts';
import { AGENTS } from './commands/agents/table.ts';
import { ANCHORS } from './commands/anchors/table.ts';
import { BEHAVIOUR } from './commands/behaviour/table.ts';
import { CHECKING } from './commands/checking/table.ts';
import { EVIDENCE } from './commands/evidence/table.ts';
import { INVESTIGATING } from './commands/investigating/table.ts';
import { KEYS } from './commands/keys/table.ts';
import { SETUP } from './commands/setup/table.ts';
import { SIGNING } from './commands/signing/table.ts';
import { SKILLS } from './commands/skills/table.ts';
import { TRAIL_WORK } from './commands/trail/table.ts';

/** The commands under their headings, in the order of the help. */
export const SECTIONS: Readonly<Record<string, CommandTable>> = {
  'Set up': SETUP,
  'Sign and undo': SIGNING,
  Check: CHECKING,
  Investigate: INVESTIGATING,
  Skills: SKILLS,
  Behaviour: BEHAVIOUR,
  Agents: AGENTS,
  'Show others': EVIDENCE,
  'Keep the trail': TRAIL_WORK,
  Anchors: ANCHORS,
  Keys: KEYS,
};

export const COMMANDS: CommandTable = Object.assign({}, ...Object.values(SECTIONS));

/** The help shows these first, each with its summary. */
export const EVERYDAY: readonly string[] = [
  'init',
  'status',
  'diff',
  'review',
  'record',
  'restore',
  'approve',
  'verify',
  'blame',
  'undo',
];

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
