import fs from 'node:fs';
import { expect, test } from 'vitest';
import { shellBlocks } from '../support/docs.ts';
import { needs } from '../support/programs.ts';
import { plainProject } from '../support/world.ts';

const [script] = shellBlocks('docs/format.md', 'Checking a segment with stock tools');

function project() {
  const shell = plainProject();
  for (let n = 0; n < 5; n++) shell.write(`note-${n}.md`, `é\u2028${n}`);
  shell.sh('mnema record -m "é\u2028"');
  const CERT = `keys/${fs.readdirSync(shell.path('.mnema/keys')).find((name) => name.endsWith('.cert'))}`;
  return shell
    .in('.mnema')
    .with({ ID: shell.sh('mnema project id'), NAME: shell.segments().at(-1), CERT, TMPDIR: shell.person.base });
}

test('ssh-keygen and Python alone check a segment, as the docs show, and refuse each part altered', ({ skip }) => {
  needs(skip, 'ssh-keygen', 'python3', 'sha256sum');
  const trail = project();
  const { NAME, CERT } = trail.env;
  expect(trail.sh(script)).toContain(`segment ${NAME} is sound`);

  expect(trail.with({ ID: '0'.repeat(64) }).run(script).status).not.toBe(0);
  for (const [path, from, to] of [
    [CERT, '"member"', '"agent"'],
    [`audit/attest/${NAME}.att`, '"count":5', '"count":4'],
    [`audit/${NAME}.jsonl`, 'note-3', 'note-9'],
  ]) {
    const before = trail.read(path);
    expect(before).toContain(from);
    expect(trail.write(path, before.replace(from, to)).run(script).status, path).not.toBe(0);
    trail.write(path, before);
  }
});
