/** An agent's tool calls, and the answers to questions about them. */
import fs from 'node:fs';
import { duringCall } from '../../src/observe/tool-calls.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';

let calls = 0;

/** Writes files in one logged call. A file at null is deleted. */
export function toolCall(shell, files, by = {}) {
  const call = {
    id: `call-${++calls}`,
    operation: 'Edit',
    paths: Object.keys(files),
    agent: 'claude-code',
    session: 's1',
  };
  return duringCall(
    openWorkspace(shell.dir, { ...shell.options, actor: 'alice@example.com' }),
    { ...call, ...by },
    () => {
      for (const [path, content] of Object.entries(files)) {
        if (content === null) fs.rmSync(shell.path(path));
        else shell.write(path, content);
      }
    },
  );
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function logged(shell, flags = '') {
  return jsonLines(shell.sh(`mnema log --json --limit 0 ${flags}`));
}

export function answer(shell, command) {
  return JSON.parse(shell.sh(`mnema ${command} --json`));
}
