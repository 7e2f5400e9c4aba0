import { allowVersions, forgetAllowed, permitWrites } from '../../../hosts/guard/allow.ts';
import { usageError } from '../../arguments.ts';
import { command, flag } from '../../command.ts';
import { out } from '../../terminal.ts';

export const allow = command({
  summary: 'Let agents on this machine load these versions of files, without signing them',
  operands: '[paths..]',
  options: {
    write: flag('Permit one write to each of these files, where a host cannot ask'),
    forget: { ...flag('Take back all that was allowed for this folder'), conflicts: 'write' },
  },
  examples: [
    ['mnema allow CLAUDE.md', 'Let this version through the guard; the next change is stopped again'],
    ['mnema allow --write AGENTS.md', "Permit the agent's next write to it, within an hour"],
  ],
  async run(context, flags, operands) {
    if (flags.write) {
      if (operands.length === 0) throw usageError('--write needs the files that may be written', 'allow');
      await permitWrites(context.folder, operands, context.options);
      for (const file of operands) out.say('good', `an agent may write ${file} once, within the next hour`);
      return undefined;
    }
    if (flags.forget) {
      if (operands.length > 0) throw usageError('--forget takes no paths', 'allow');
      for (const root of await forgetAllowed(context.folder, context.options))
        out.say('good', `nothing is allowed in ${root} any more`);
      return undefined;
    }
    const allowed = await allowVersions(context.folder, operands, context.options);
    for (const { workspace, paths, findings } of allowed) {
      const where = workspace.root === context.folder ? '' : ` (in ${workspace.root})`;
      for (const finding of findings) out.say('warn', `allowed in spite of this: ${finding}${where}`);
      for (const path of paths) out.say('good', `allowed this version of ${path}${where}`);
    }
    if (allowed.length === 0) out.say('good', 'nothing to allow: the guard stops none of these files');
    else out.say('note', 'that holds on this machine only, and signs nothing');
    return undefined;
  },
});
