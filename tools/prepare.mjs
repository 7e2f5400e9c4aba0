// npm runs this after `npm ci`, before `npm pack`, and when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

// For a global install from git, npm passes "global" on to its own preparation, which then installs no build tools.
if (!fs.existsSync('node_modules/rolldown')) {
  const flags = ['--global=false', '--location=project', '--prefix=.', '--include=dev', '--ignore-scripts'];
  execFileSync(process.execPath, [process.env.npm_execpath, 'ci', ...flags], { stdio: 'inherit' });
}
await import('./build.mjs');
