// The results, as a Markdown table that grows while the benchmark runs.
const filter = new RegExp(process.argv[2] ?? '', 'i');
let missed = 0;

/** Whether the command line asks for this row. */
export function wanted(sample, job) {
  return filter.test(`${sample}: ${job}`);
}

export function heading() {
  console.log('| Sample | Job | Time | Ratio | Target | Peak memory |\n|---|---|--:|--:|---|--:|');
}

/** `base` is `{ name, ms }`. `most` is the greatest ratio to it that meets the target, `mostMs` the longest time. */
export function row(sample, job, { ms, megabytes, base: own }, { base = own, most, mostMs, ours = true } = {}) {
  const ratio = base && ms / base.ms;
  const judge = (text, met) => {
    if (!met) missed++;
    return met ? text : `${text} **missed**`;
  };
  const target = most
    ? judge(`${most} ×`, ratio <= most)
    : mostMs
      ? judge(`${mostMs.toFixed(mostMs < 10 ? 2 : 0)} ms`, ms <= mostMs)
      : '';
  const memory = megabytes ? judge(`${megabytes.toFixed(0)} MB`, !ours || megabytes < 200) : '';
  console.log(
    `| ${sample} | ${job} | ${ms.toFixed(ms < 10 ? 2 : 0)} ms | ${base ? `${ratio.toFixed(2)} × ${base.name}` : ''} | ${target} | ${memory} |`,
  );
}

export function summary() {
  console.log(`\n${missed} targets missed.`);
}
