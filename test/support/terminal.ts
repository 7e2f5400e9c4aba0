import { spawn } from 'node:child_process';

/** Runs a script at a real pseudo-terminal, from util-linux's `script`, and types each answer once its prompt shows. */
export function atTerminal(shell, script, answers = []) {
  const env = { TERM: 'xterm', SHELL: '/bin/sh', ...shell.env };
  const child = spawn('script', ['-qec', script, '/dev/null'], { cwd: shell.dir, env });
  const waiting = [...answers];
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
    if (waiting[0]?.[0].test(screen)) child.stdin.write(`${waiting.shift()[1]}\r`);
  });
  return new Promise((finish) => child.on('close', (status) => finish({ status, screen })));
}
