import fs from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './world.ts';

/** The shell blocks of a page, or of the section under one heading. */
export function shellBlocks(page, heading) {
  const text = fs.readFileSync(join(ROOT, page), 'utf8');
  const section = heading ? text.split(`## ${heading}\n`)[1].split('\n## ')[0] : text;
  return [...section.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, script]) => script);
}
