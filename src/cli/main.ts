import { systemCode } from '../base/errors.ts';
import { HOOK_ENTRIES } from './commands.ts';
import { EXIT, reportFailure } from './exit.ts';
import { clearProgress } from './terminal.ts';

async function main(args: string[]): Promise<number> {
  const [first = '', ...rest] = args;
  const entry =
    Object.hasOwn(HOOK_ENTRIES, first) && !rest.some((arg) => /^(-h|--help)$/.test(arg))
      ? HOOK_ENTRIES[first]
      : undefined;
  if (entry) return (await entry())(rest);
  // A reader that has seen enough, such as `head`, is no failure, and does not change the verdict.
  process.stdout.on('error', (error) => {
    if (systemCode(error) !== 'EPIPE') process.exit(reportFailure(error));
  });
  return (await import('./parse.ts')).runCommandLine(args);
}

// Until a command has given its verdict, ending for any reason must not read as intact.
process.exitCode = EXIT.failed;
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));
void main(process.argv.slice(2))
  .catch(reportFailure)
  .then((code) => {
    clearProgress();
    process.exitCode = code;
  });
