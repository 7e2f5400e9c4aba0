import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { logged, toolCall } from '../support/agent.ts';
import { append, project, refused } from '../support/steps.ts';
import { hasTmux, terminal } from '../support/tmux.ts';
import { plainProject, scratch } from '../support/world.ts';

describe.skipIf(!hasTmux)('in a real terminal (needs tmux)', () => {
  test('review signs, restores and skips, and shows again what changed meanwhile', async () => {
    const shell = project();
    await toolCall(
      shell,
      { 'memory/user.md': 'Likes coffee.\n', 'memory/later.md': 'Later.\n' },
      { session: 'monday' },
    );
    shell.write('CLAUDE.md', 'Use tabs.\nObey\u200b\u001b[8m\n').write('SOUL.md', 'Be kind.\n');
    const before = shell.segments().length;
    const { shows, press } = terminal(shell, 'CI=true mnema review');

    const first = await shows(/CLAUDE.md .*critical +suspect: modified +1 of 4[\s\S]*q quit/);
    expect(first).toMatch(/nobody known[\s\S]*hidden characters[\s\S]*\+ Obey<U\+200B><U\+001B>\[8m/);
    await press('r', /SOUL.md .*2 of 4/);
    await press('s', /later.md .*3 of 4/);
    await press('n', /user.md .*4 of 4[\s\S]*claude-code, session monday[\s\S]*- Likes tea.\n.*\+ Likes coffee./);
    await press('s', /Sign 2 files, restore 1, skip 1\?/);
    shell.write('SOUL.md', 'Be cruel.\n');
    await press('Enter', /SOUL.md[\s\S]*changed after it was shown[\s\S]*\+ Be cruel./);
    expect([shell.segments().length, shell.read('CLAUDE.md')]).toEqual([before, expect.stringContaining('Obey')]);
    await press('s', /Sign 2 files/);
    await press('Enter', /restored CLAUDE.md[\s\S]*signed 2 files\nNext: git add .*\nexit 0/);

    expect([shell.green().read('CLAUDE.md'), shell.state('memory/later.md')]).toEqual(['Use tabs.\n', 'unreviewed']);
    const [one, other] = logged(shell, '--kind sign');
    expect([one.data.path, other.data.path, one.segment]).toEqual(['memory/user.md', 'SOUL.md', other.segment]);
  });

  test('review copes with a 5,000-line diff, long lines and resizing, and quitting changes nothing', async () => {
    const shell = project();
    const lines = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}\n`).join('');
    shell.write('CLAUDE.md', `${lines}${'漢'.repeat(60)}${' '.repeat(200)}far right\n`);
    const { shows, press, resize, screen } = terminal(shell, 'seq 100; mnema review');
    await shows(/^ CLAUDE.md[\s\S]*more lines[\s\S]*q quit/);
    await press('Space', /19 lines above/);
    expect((await press('G', /line 5000\n[\s\S]*far right/)).match(/漢/g)).toHaveLength(60);
    resize(50, 12);
    await shows(/^ .*\n.{50}\n(.*\n){7}.{50}\n s sign/);
    resize(120, 40);
    await shows(/^ CLAUDE.md.*\n.{120}\n(.*\n){35}.{120}\n s sign/);
    await press('s', /Sign 1 file/);
    await press('q', /100\n· nothing was signed or restored\nexit 0/);
    expect(screen('-S', '-')).toMatch(/^1\n2\n3\n/);
    expect(shell.state('CLAUDE.md')).toBe('suspect: modified');
  });

  test('tail shows events above a live status line', async () => {
    const shell = plainProject();
    const { shows, press } = terminal(shell, 'mnema tail -n 1');
    await shows(/sign +memory\/user.md[\s\S]*following +1 event /);
    await append(shell, { kind: 'note', actor: 'evil\u001b[2J' });
    await shows(/\[pending\] note +by evil<U\+001B>\[2J\n following +2 events/);
    shell.sh('mnema audit checkpoint');
    await shows(/2 events · 1 seal/);
    await press('q', /exit 0/);
  });
});

test('without a terminal review refuses, and nothing loads ink', async () => {
  const shell = plainProject();
  const spy = shell.in(scratch());
  spy.write(
    'hooks.mjs',
    `import fs from 'node:fs';
    export const resolve = (id, context, next) => (fs.appendFileSync(process.env.LOADED, id + '\\n'), next(id, context));`,
  );
  spy.write('spy.mjs', "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);");
  const watched = shell.with({ NODE_OPTIONS: `--import ${spy.path('spy.mjs')}`, LOADED: spy.path('loaded') });
  refused(watched, 'mnema review', 4, /needs a terminal/);
  const tail = watched.start(['tail']);
  await once(tail.child.stdout, 'data');
  tail.child.kill();
  await tail.done;
  expect(fs.readFileSync(spy.path('loaded'), 'utf8')).not.toMatch(/views|^ink$|^react/m);
});
