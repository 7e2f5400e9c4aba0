// npm runs this after `npm ci`, before `npm pack`, and when it installs from a git URL.
import fs from 'node:fs';

// For a global install from git, npm installs no build tools, and its two installs overwrite each other.
if (process.env.npm_config_global === 'true' && !fs.existsSync('node_modules/rolldown')) {
  console.error(
    'npm cannot install this globally from a git URL. Run: npm install --global "./$(npm pack --silent <URL>)"',
  );
  process.exit(1);
}
await import('./build.mjs');
