import type { Command } from './command.ts';

/** Every command, in the order of the help. Each is loaded only when it is run. */
export const COMMANDS: Readonly<Record<string, () => Promise<Command>>> = {
  init: async () => (await import('./commands/init.ts')).init,
  'policy-init': async () => (await import('./commands/init.ts')).policyInit,
  record: async () => (await import('./commands/record.ts')).record,
  status: async () => (await import('./commands/verify.ts')).status,
  verify: async () => (await import('./commands/verify.ts')).verify,
  doctor: async () => (await import('./commands/doctor.ts')).doctor,
  serve: async () => (await import('./commands/serve.ts')).serve,
  watch: async () => (await import('./commands/watch.ts')).watch,
  hook: async () => (await import('./commands/agent.ts')).hook,
  forget: async () => (await import('./commands/forget.ts')).forget,
  ingest: async () => (await import('./commands/ingest.ts')).ingest,

  log: async () => (await import('./commands/log.ts')).log,
  query: async () => (await import('./commands/log.ts')).log,
  tail: async () => (await import('./commands/tail.ts')).tail,
  diff: async () => (await import('./commands/diff.ts')).diff,
  blame: async () => (await import('./commands/blame.ts')).blame,
  restore: async () => (await import('./commands/restore.ts')).restore,
  review: async () => (await import('./commands/review.ts')).review,
  'skill-stats': async () => (await import('./commands/skill-stats.ts')).skillStats,

  'memory sign': async () => (await import('./commands/record.ts')).record,
  'memory verify': async () => (await import('./commands/verify.ts')).memoryVerify,

  'audit verify': async () => (await import('./commands/verify.ts')).auditVerify,
  'audit export': async () => (await import('./commands/bundle.ts')).auditExport,
  'audit checkpoint': async () => (await import('./commands/audit.ts')).checkpoint,
  'audit reattest': async () => (await import('./commands/audit.ts')).reattest,
  'audit accept': async () => (await import('./commands/audit.ts')).accept,
  'audit timestamp': async () => (await import('./commands/anchor.ts')).timestamp,

  'anchor-add': async () => (await import('./commands/anchor.ts')).add,
  anchor: async () => (await import('./commands/anchor.ts')).anchor,
  'anchor-verify': async () => (await import('./commands/anchor.ts')).anchorVerify,

  'project id': async () => (await import('./commands/project.ts')).id,
  'project trust': async () => (await import('./commands/project.ts')).trust,
  'project secret export': async () => (await import('./commands/project.ts')).secretExport,
  'project secret import': async () => (await import('./commands/project.ts')).secretImport,
  'project secret rotate': async () => (await import('./commands/keys.ts')).rotate,

  'agent install': async () => (await import('./commands/agent.ts')).install,
  'agent uninstall': async () => (await import('./commands/agent.ts')).uninstall,

  'hooks install': async () => (await import('./commands/hooks.ts')).install,
  'hooks uninstall': async () => (await import('./commands/hooks.ts')).uninstall,

  'keys list': async () => (await import('./commands/keys.ts')).list,
  'keys revoke': async () => (await import('./commands/keys.ts')).revoke,

  'signer serve': async () => (await import('./commands/signer.ts')).serve,
};

/** What the commands that share their first words have in common. */
export const GROUPS: Readonly<Record<string, string>> = {
  memory: 'Sign and verify tracked files',
  audit: 'Work on the trail itself',
  project: "The project's id and secret",
  'project secret': 'Hand on, take in or replace the secret',
  keys: 'Who may sign',
  hooks: 'The git hooks',
  agent: 'Set an agent host up',
  signer: 'The isolated signer',
};

/** Entries that programs call, often: they take fixed arguments, skip the option parser, and have their own exit codes. */
export const HOOK_ENTRIES: Readonly<Record<string, () => Promise<(args: string[]) => Promise<number>>>> = {
  'anchor-background': async () => (await import('./anchor-background.ts')).anchorBackground,
  hook: async () => (await import('./hook.ts')).hook,
  'git-hook': async () => (await import('./git-hook.ts')).gitHook,
};
