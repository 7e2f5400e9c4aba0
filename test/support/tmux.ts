/** A real terminal: a tmux server of its own, with one shell in it. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { scratch } from './world.ts';

export const hasTmux = spawnSync('tmux', ['-V']).status === 0;

export function terminal(shell, command) {
  const socket = join(scratch('t'), 's');
  const tmux = (...args) => {
    const { status, stdout, stderr } = spawnSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], {
      env: shell.env,
      encoding: 'utf8',
    });
    expect(status, stderr).toBe(0);
    return stdout;
  };
  const script = `export PATH='${shell.env.PATH}'; ${command}; echo "exit $?"; cat`;
  tmux('new-session', '-d', '-x', '80', '-y', '24', '-c', shell.dir, 'sh', '-c', script);
  onTestFinished(() => void tmux('kill-server'));
  const screen = (...flags) => tmux('capture-pane', '-p', ...flags);
  const shows = (pattern) =>
    vi.waitFor(
      () => {
        const text = screen();
        expect(text).toMatch(pattern);
        return text;
      },
      { timeout: 60_000, interval: 50 },
    );
  return {
    screen,
    shows,
    press(key, pattern) {
      tmux('send-keys', key);
      return shows(pattern);
    },
    resize: (columns, rows) => tmux('resize-window', '-x', String(columns), '-y', String(rows)),
  };
}
