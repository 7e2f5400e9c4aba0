// The results: a line on stderr as each comes in, and at the end the tables of docs/performance.md on stdout.
import { runtime } from './measure.mjs';

const MOST_MEGABYTES = 200;
const rows = [];
const failures = [];
let filter = /(?:)/;

export function select(pattern) {
  filter = new RegExp(pattern, 'i');
}

/** Whether the command line asks for this row. */
export function wanted(sample, job) {
  return filter.test(`${sample}: ${job}`);
}

const figure = (value) => (value < 10 ? value.toFixed(2) : Math.round(value).toLocaleString('en'));

/**
 * `base` is `{ name, ms }`. `most` is the greatest ratio to it that meets the target. `limit` is the greatest figure
 * itself, or with `over` the greatest excess over the base. A figure is in milliseconds, unless it has a `unit`.
 */
export function row(sample, job, taken, { base = taken.base, most, limit, over, unit = 'ms', ours = true } = {}) {
  const { ms, megabytes } = taken;
  const value = most ? ms / base.ms : over ? ms - base.ms : ms;
  const measured = most
    ? `${value.toFixed(2)} × ${base.name}`
    : `${figure(value)} ${unit}${over ? ` over ${base.name}` : ''}`;
  const target = most ?? (limit && `${figure(limit)} ${unit}`);
  const missed = value > (most ?? limit ?? value);
  rows.push({ node: runtime.major, sample, job, ms, megabytes, measured, target, missed, unit, ours });
  const ratio = base && !most && !over ? ` (${(ms / base.ms).toFixed(2)} × ${base.name})` : '';
  const verdict = target ? `, target ${target}${missed ? ' MISSED' : ''}` : '';
  console.error(
    `Node ${runtime.major}, ${sample}: ${job}: ${most || over ? `${figure(ms)} ms, ` : ''}${measured}${ratio}${verdict}`,
  );
}

/** A job that fails is reported, and the run goes on. */
export async function attempt(name, work) {
  try {
    await work();
  } catch (error) {
    failures.push(`Node ${runtime.major}, ${name}`);
    console.error(`${name} FAILED: ${error.message}`);
  }
}

const distinct = (some, key) => [...new Set(some.map((it) => it[key]))];

function table(title, labels, columns, lines) {
  if (lines.length === 0) return;
  const rule = [...labels.map(() => '---'), ...columns.map(() => '--:')];
  const text = [[...labels, ...columns], ...lines].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`## ${title}\n\n${text[0]}\n|${rule.join('|')}|\n${text.slice(1).join('\n')}\n`);
}

/** One line for each job and sample, with a column or two for each Node. */
function byNode(title, some, columnsOf, cellsOf) {
  const nodes = distinct(rows, 'node');
  const firsts = some.filter((it) => it === some.find(({ job, sample }) => job === it.job && sample === it.sample));
  const cells = ({ job, sample }, node) =>
    cellsOf(some.find((it) => it.job === job && it.sample === sample && it.node === node));
  table(
    title,
    ['Job', 'Sample'],
    nodes.flatMap(columnsOf),
    firsts.map((it) => [it.job, it.sample, ...nodes.flatMap((node) => cells(it, node))]),
  );
}

/** `samples` are those on which all jobs run. Returns whether every job ran. */
export function printTables(samples) {
  const ours = rows.filter((it) => it.ours);
  const judged = (it) => (it ? [`${it.measured}${it.missed ? ', **missed**' : ''}`, it.target] : ['', '']);
  byNode(
    'Targets',
    ours.filter((it) => it.target),
    (node) => [`Node ${node}`, 'Target'],
    judged,
  );

  const [first, ...others] = distinct(rows, 'node');
  const inMatrix = rows.filter((it) => samples.includes(it.sample) && it.unit === 'ms');
  const columns = [
    ...samples
      .slice(0, 1)
      .flatMap((sample) => others.map((node) => ({ sample, node, name: `${sample}, Node ${node}` }))),
    ...samples.map((sample) => ({ sample, node: first, name: sample })),
  ]
    .map((column) => ({
      ...column,
      rows: inMatrix.filter((it) => it.sample === column.sample && it.node === column.node),
    }))
    .filter((column) => column.rows.length > 0);
  const cell = (it) => (it ? figure(it.ms) : '');
  const peak = (some) => Math.max(0, ...some.map((it) => (it.ours && it.megabytes) || 0));
  const lines = distinct(inMatrix, 'job').map((job) => [
    job,
    ...columns.map((column) => cell(column.rows.find((it) => it.job === job))),
  ]);
  if (lines.length > 0)
    lines.push(['**greatest peak memory, in MB**', ...columns.map((column) => Math.round(peak(column.rows)))]);
  table(
    `Every job on Node ${first}, in milliseconds`,
    ['Job'],
    columns.map(({ name }) => name),
    lines,
  );
  const rest = rows.filter((it) => !samples.includes(it.sample) && !it.target);
  byNode('Other commands and hooks, in milliseconds', rest, (node) => `Node ${node}`, cell);

  const heavy = ours.filter((it) => it.megabytes >= MOST_MEGABYTES);
  const named = heavy.map((it) => `${it.job} (${it.sample}, Node ${it.node}, ${Math.round(it.megabytes)} MB)`);
  console.log(`The greatest peak memory is ${Math.round(peak(ours))} MB; the target is ${MOST_MEGABYTES}.`);
  if (heavy.length > 0) console.log(`Past it are ${named.join(', ')}.`);
  console.error(`\n${ours.filter((it) => it.missed).length + heavy.length} targets missed.`);
  for (const name of failures) console.error(`Failed: ${name}`);
  return failures.length === 0;
}
