/** A gist is a git remote, so once it exists it is a witness like any other: see `git-signed.ts`. */
import * as v from 'valibot';
import { MnemaError } from '../base/errors.ts';
import { parseAs } from '../base/json.ts';
import { isOutage, outage, runLimited } from '../git/network.ts';

const Created = v.object({ git_push_url: v.string() });

/** Creates a secret gist as the user of `gh`, and gives its git address. */
export async function createGist(project: string, cwd: string, env: NodeJS.ProcessEnv): Promise<string> {
  const content = `The branches under mnema-anchors/ anchor the trail of project ${project}.\n`;
  const input = JSON.stringify({ description: 'mnema anchors', public: false, files: { 'README.md': { content } } });
  const quiet = { GH_NO_UPDATE_NOTIFIER: '1', GH_PROMPT_DISABLED: '1', GH_FORCE_TTY: '', CLICOLOR_FORCE: '0' };
  try {
    const args = ['api', '--method', 'POST', 'gists', '--input', '-'];
    const created = parseAs(Created, await runLimited('gh', args, { cwd, env: { ...env, ...quiet }, input }));
    if (!created) throw outage('the reply does not name a gist');
    return created.git_push_url;
  } catch (error) {
    if (!isOutage(error)) throw error;
    const remedy = 'Install gh and sign in (gh auth login), or name a gist that exists with --url';
    throw new MnemaError('unchecked', `no gist was created: ${error.message}`, remedy, error);
  }
}
