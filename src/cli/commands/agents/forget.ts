import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { forget as erase, type Forgotten, forgetAgain } from '../../../maintain/forget.ts';
import { timeBound } from '../../../query/query.ts';
import { Workspace } from '../../../workspace/workspace.ts';
import { sealJournal } from '../../../write/seal.ts';
import { command, flag, json, text } from '../../command.ts';
import { spellings } from '../../event-options.ts';
import { out } from '../../terminal.ts';

const CONDITIONS = ['actor', 'tenant', 'path', 'older-than'];

function print({ payloads, versions, spared, shared }: Forgotten, dryRun: boolean): void {
  const what = `${plural(payloads, 'payload')} and ${plural(versions, 'file version')}`;
  if (payloads + versions === 0) out.say('note', 'this machine keeps nothing that matches');
  else out.say(dryRun ? 'note' : 'good', `${dryRun ? 'would erase' : 'erased'} ${what} from this machine`);
  if (spared > 0) {
    const message = `kept ${plural(spared, 'old version')}: still the signed content, which restore needs`;
    out.problem('note', { message, remedy: "Erase a file's versions by name: mnema forget --path <file>" });
  }
  if (shared > 0) {
    const message = `${plural(shared, 'payload')} cannot be erased: capture was "shared", so the trail holds the content`;
    out.problem('warn', { message, remedy: 'Keep later ones out: set "capture" to "local", then run: mnema record' });
  }
}

export const forget = command({
  summary: 'Erase payloads and file versions that this machine keeps',
  options: {
    actor: text('Only what this actor wrote or signed'),
    tenant: text('Only what was written for this tenant'),
    path: text("Only this file, this SDK's path, or what is under it"),
    'older-than': { ...text('Only what is older than this (30d, 12h), or than this date'), alias: 'before' },
    all: { ...flag('Everything'), conflicts: CONDITIONS },
    again: { ...flag('What was forgotten before, and a backup has brought back'), conflicts: ['all', ...CONDITIONS] },
    'dry-run': flag('Count, and erase nothing'),
    json,
  },
  examples: [
    ['mnema forget --actor user-42', 'Erase what one actor wrote'],
    ['mnema forget --tenant acme', 'Erase what was kept for one customer'],
    ['mnema forget --path memory/ --older-than 90d', "Erase a folder's old versions"],
  ],
  async run(context, flags) {
    const { actor, tenant, path, 'older-than': age, 'dry-run': dryRun = false } = flags;
    // Here `--actor` says whose content, and not who erases it.
    const workspace = new Workspace(context.open().root, { ...context.options, actor: undefined });
    const selection = {
      actor,
      tenant,
      paths: path === undefined ? undefined : spellings(context, workspace, path),
      before: age === undefined ? undefined : timeBound(age, 'since'),
    };
    if (
      path?.trim() === '' ||
      (!flags.all && !flags.again && Object.values(selection).every((it) => it === undefined))
    ) {
      throw new MnemaError(
        'usage',
        'nothing is named to forget',
        'Give --actor, --tenant, --path or --older-than, or --all for everything',
      );
    }
    const forgotten = await (flags.again ? forgetAgain(workspace, dryRun) : erase(workspace, selection, dryRun));
    if (flags.json) out.json(forgotten);
    else print(forgotten, dryRun);
    if (!dryRun && !flags.again) await sealJournal(workspace);
    return undefined;
  },
});
