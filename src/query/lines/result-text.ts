import { positionsBefore } from '../../memory/line-diff.ts';
import { contentDigest, isScript } from '../../memory/version.ts';
import type { Revision } from '../file-history.ts';
import type { Versions } from '../version-content.ts';
import type { Descent } from './descent.ts';
import { type Generation, statedEdits } from './lineage.ts';
import type { LinePlace, ResultLine } from './weave.ts';

/** Lines as bytes, one to a character, so that those which stay are written back exactly. */
function rawLines(bytes: Uint8Array): string[] {
  return (
    Buffer.from(bytes)
      .toString('latin1')
      .match(/[^\n]*\n|[^\n]+/g) ?? []
  );
}

/** The text of the result, or the first line whose text cannot be had. */
export function textOf(
  versions: Versions,
  steps: readonly Descent<Revision>[],
  result: readonly ResultLine[],
  current: Uint8Array,
): string[] | LinePlace {
  const now = rawLines(current);
  const read = new Map<Generation<Revision>, string[] | undefined>();
  // A line that one version lacks the content for may stand in an earlier one, such as the one that git has.
  const find = (from: Generation<Revision> | undefined, place: number | undefined): string | undefined => {
    for (let [generation, position] = [from, place]; generation && position !== undefined; ) {
      if (!read.has(generation)) {
        const bytes = versions.content(generation.path, generation.version);
        read.set(generation, bytes && rawLines(bytes));
      }
      const lines = read.get(generation);
      if (lines) return lines[position];
      const child: Generation<Revision> = generation;
      generation = child.parents.find((parent) => statedEdits(parent, child));
      position = generation && positionsBefore(statedEdits(generation, child) ?? [])(position);
    }
    return undefined;
  };

  const path = steps.at(-1)?.child.path ?? '';
  const ending = /\r?\n$/.exec(now[0] ?? '')?.[0];
  const lines: string[] = [];
  let back: { text: string; step: number }[] = [];
  // Lines that a later step has put back by hand, at the same place, do not come twice.
  const flush = (next: readonly ResultLine[]): void => {
    const isBack = ({ text, step }: (typeof back)[number], index: number): boolean => {
      const line = next[index];
      return !!line && 'now' in line && (line.addedBy ?? -1) > step && now[line.now]?.trimEnd() === text.trimEnd();
    };
    if (!back.every(isBack)) for (const { text } of back) lines.push(text);
    back = [];
  };
  for (const [index, line] of result.entries()) {
    if ('now' in line) {
      if (back.length > 0) flush(result.slice(index, index + back.length));
      lines.push(now[line.now] ?? '');
      continue;
    }
    const text = find(steps[line.step]?.parent, line.position);
    if (text === undefined) return line;
    back.push({ text: ending && !isScript(path, current) ? text.replace(/\r?\n$/, ending) : text, step: line.step });
  }
  flush([]);
  return lines.map((line, index) =>
    line.endsWith('\n') || index === lines.length - 1 ? line : line + (ending ?? '\n'),
  );
}

/** Positions do not tell whether a file ended in a line feed. If the other choice is a version that it had, that is the one. */
export function joinLines(
  path: string,
  lines: readonly string[],
  earlier: readonly (string | undefined)[],
): Uint8Array {
  const text = lines.join('');
  const other = Buffer.from(text.endsWith('\n') ? text.replace(/\r?\n$/, '') : `${text}\n`, 'latin1');
  const plain = Buffer.from(text, 'latin1');
  return !earlier.includes(contentDigest(path, plain)) && text !== '' && earlier.includes(contentDigest(path, other))
    ? other
    : plain;
}
