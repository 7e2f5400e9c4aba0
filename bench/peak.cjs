// Loaded into every Node process of one run, to note its peak resident memory in KiB.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () =>
    require('node:fs').appendFileSync(process.env.PEAK_FILE, `${process.resourceUsage().maxRSS}\n`),
  );
}
