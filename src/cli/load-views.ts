import { pathToFileURL } from 'node:url';
import { packageFile } from '../workspace/package-files.ts';
import { out } from './terminal.ts';

/** Whether there is a person who can see a view and press its keys. */
export function isInteractive(): boolean {
  return out.isTerminal && process.stdin.isTTY === true;
}

/** Ink takes a third of a second to load, and reads its settings from the environment as it does. */
export function loadViews(): Promise<typeof import('./views/index.ts')> {
  const { env } = process;
  // Under the first two it draws nothing until it exits; under the third it looks for a debugger on the network.
  for (const name of ['CI', 'CONTINUOUS_INTEGRATION', 'DEV']) delete env[name];
  env.NODE_ENV = 'production';
  if (env.NO_COLOR) env.FORCE_COLOR = '0';
  return import(pathToFileURL(packageFile('dist/cli/views.js')).href);
}
