// The projects that are timed. Each is made through the built command and git, as a user's would be.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { here, run, runtime, SCRATCH, site } from './measure.mjs';

/** How many commits of a busy team are made between two runs of `doctor`. */
const ROUND = 1000;

export function write({ cwd }, path, text) {
  fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
  fs.writeFileSync(join(cwd, path), text);
}

function writeLines(path, count, lineAt) {
  const fd = fs.openSync(path, 'w');
  for (let start = 0; start < count; start += 1000) {
    fs.writeSync(
      fd,
      Array.from({ length: Math.min(1000, count - start) }, (_, index) => lineAt(start + index)).join(''),
    );
  }
  fs.closeSync(fd);
  return path;
}

/** A file of intents and their results for `ingest`, from 50 actors. */
export function eventLines(count, withPayload = false) {
  const path = join(SCRATCH, `events-${count}${withPayload ? '-payload' : ''}.jsonl`);
  let call;
  const line = (index) => {
    const [n, result] = [index >> 1, index % 2 === 1];
    if (!result) call = randomUUID();
    const identity = { actor_id: `user-${n % 50}`, session_id: `session-${n >> 7}` };
    const payload =
      withPayload && !result ? { text: `Note ${n}: the owner prefers short summaries of incidents.` } : undefined;
    const event = {
      type: result ? 'result' : 'intent',
      operation: 'create',
      call_id: call,
      identity,
      memory_path: `/memories/note-${n % 500}.md`,
    };
    return `${JSON.stringify({ ...event, payload, outcome: result ? 'success' : undefined })}\n`;
  };
  return fs.existsSync(path) ? path : writeLines(path, count, line);
}

export function commit(where) {
  run(where, ['git', 'add', '-A']);
  run(where, ['git', 'commit', '-qm', 'sample']);
}

/** A repository with hooks and a remote, whose tracked files are signed and committed. */
export function project(name, { files = 20, fill = () => {}, history = () => {} } = {}) {
  const where = site(name);
  if (fs.existsSync(join(where.cwd, '.git'))) {
    // The git hooks note the Node that installed them.
    run(where, ['mnema', 'hooks', 'install']);
    return where;
  }
  run(where, ['git', 'init', '-q']);
  history(where);
  write(where, 'CLAUDE.md', '# Rules\nUse tabs.\n');
  for (let n = 1; n < files; n++)
    write(where, `memory/${n >> 7}/note-${n}.md`, `Note ${n}\n${'The owner likes tea.\n'.repeat(40)}`);
  run(where, ['mnema', 'init']);
  run(where, ['mnema', 'agent', 'install', 'claude-code']);
  run(where, ['mnema', 'record']);
  fill(where);
  commit(where);
  run(where, ['git', 'init', '-q', '--bare', '../remote']);
  run(where, ['git', 'remote', 'add', 'origin', '../remote']);
  run(where, ['git', 'push', '-qu', 'origin', 'main']);
  return where;
}

export function withEvents(count) {
  return project(`events-${count}`, { fill: (where) => run(where, ['mnema', 'ingest'], { stdin: eventLines(count) }) });
}

/** Each Node gets its own, since timing adds to a trail. */
export function smallTrail(purpose = 'small') {
  const fill = (where) => run(where, ['mnema', 'ingest'], { stdin: eventLines(10) });
  return project(`${purpose}-${runtime.major}`, { fill });
}

/** A folder with no git and a new trail. */
export function emptyTrail(name) {
  fs.rmSync(site(name).base, { recursive: true });
  const where = site(name);
  run(where, ['mnema', 'init']);
  return where;
}

export function pageSample() {
  return project('page', {
    files: 2000,
    fill: (where) => run(where, ['mnema', 'ingest'], { stdin: eventLines(100_000) }),
  });
}

export function withFiles(files) {
  return project(`files-${files}`, { files });
}

/** Builds a script that imports from `src/`. The caller removes the folder that it is in. */
export async function bundled(script) {
  const { build } = await import('rolldown');
  const file = here(`../dist/bench/${script}`);
  await build({
    input: here(script),
    platform: 'node',
    external: ['fs-native-extensions'],
    logLevel: 'silent',
    output: { file, codeSplitting: false },
  });
  return file;
}

/** A busy team's history: one segment in each commit, archived whenever `doctor` suggests it. */
export async function withSegments(count) {
  const where = project(`segments-${count}`);
  const stream = join(where.base, 'stream');
  if (fs.existsSync(stream)) return where;
  const maker = await bundled('busy-team.mjs');
  const git = (...args) => run(where, ['git', '-c', 'core.hooksPath=/dev/null', ...args]);
  for (let made = ROUND; made <= count; made += ROUND) {
    run({ ...where, env: { ...where.env, STREAM_FILE: stream } }, ['node', maker, `${ROUND}`, `${count - made}`]);
    run(where, ['git', 'fast-import', '--quiet'], { stdin: stream });
    git('reset', '-q', '--hard');
    git('push', '-q');
    const { advice } = JSON.parse(run(where, ['mnema', 'doctor', '--json'], { capture: true }).stdout);
    const remedy = advice.find(({ code }) => code === 'archive').remedy;
    run(where, remedy.slice(remedy.indexOf('mnema')).split(' '));
    const date = new Date(Date.now() - (count - made) * 8_640_000).toISOString();
    run({ ...where, env: { ...where.env, GIT_COMMITTER_DATE: date } }, ['git', 'commit', '-qm', 'Archive the trail']);
  }
  git('push', '-q');
  fs.rmSync(dirname(maker), { recursive: true });
  return where;
}

/** 50,000 source files in 2,500 folders, and 20,000 commits that change them. */
export function largeRepository() {
  const file = (n, version) =>
    `M 100644 inline src/${n % 50}/${n % 2500}/file-${n}.js\ndata <<END\n// ${n}, version ${version}\nEND\n`;
  const commitAt = (n) =>
    `commit refs/heads/main\ncommitter bench <bench@example.com> ${1_700_000_000 + n} +0000\ndata 2\nc\n`;
  const history = (where) => {
    const line = (n) =>
      n === 0 ? commitAt(0) + file(0, 0) : n < 50_000 ? file(n, 0) : commitAt(n) + file((n * 7919) % 50_000, n);
    run(where, ['git', 'fast-import', '--quiet'], { stdin: writeLines(join(where.base, 'stream'), 69_999, line) });
    run(where, ['git', 'reset', '-q', '--hard']);
  };
  return project('large-repository', { history });
}
