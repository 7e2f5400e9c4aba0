import fs from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { initTrail } from '../../dist/lib/index.js';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { readPayloads } from '../../src/write/capture.ts';
import { Person } from './world.ts';

function filesUnder(folder) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

/** All the text in a folder, to look for what must not be there. */
export function textUnder(folder) {
  return filesUnder(folder)
    .map((file) => fs.readFileSync(file, 'utf8'))
    .join('\n');
}

/** The events of a folder, sealed and then pending, read from the files themselves. */
export function eventsOf(shell, ...kinds) {
  const sealed = shell.segments().map((name) => shell.path(`.mnema/audit/${name}.jsonl`));
  const pending = filesUnder(shell.person.home).filter((file) => /journal\/.*\.jsonl$/.test(file));
  return [...sealed, ...pending]
    .flatMap((file) => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean))
    .map((line) => JSON.parse(line))
    .filter(({ kind }) => kinds.includes(kind));
}

/** The payload of each event, as the machine has it; undefined where it has none. */
export function payloadsOf(shell, events) {
  const found = new Map(readPayloads(openWorkspace(shell.dir, shell.options), events));
  return events.map((event) => found.get(event));
}

/** A new trail, open in this process, and what has been logged in it. */
export async function auditedTrail(config) {
  const shell = new Person('owner').at();
  if (config) shell.write('.mnema/config.json', JSON.stringify(config));
  const trail = await initTrail(shell.dir, shell.options);
  const intents = () => eventsOf(shell, 'intent');
  const results = () => eventsOf(shell, 'result');
  return {
    shell,
    trail,
    intents,
    results,
    payloads: (events = intents()) => payloadsOf(shell, events),
    /** Each call as `<operation> <path>`, with `error` after one that failed. Each must have its one result. */
    calls() {
      const outcomes = new Map(results().map(({ data }) => [data.call_id, data.outcome]));
      expect([...outcomes.keys()].sort()).toEqual(
        intents()
          .map(({ data }) => data.call_id)
          .sort(),
      );
      return intents().map(({ data }) =>
        [data.operation, data.path, outcomes.get(data.call_id) !== 'ok' && 'error'].filter(Boolean).join(' '),
      );
    },
  };
}

/** A folder with no git, in which `memory/` is normal, so that a logged write there is no drift. */
export function memoryProject() {
  const shell = new Person('alice').at().write('memory/user.md', 'Likes tea.\n');
  shell.write('.mnema/policy', '[normal]\nmemory/\n').sh('mnema init && mnema record');
  return shell;
}
