/** A bundle's report as plain text, for a terminal or a file. */
import { visible } from '../../base/visible.ts';
import { type Tone, VERDICT_TONES } from '../summary.ts';
import type { ReportSection, ToldReport } from './sections.ts';

/** One long name must not push a whole column aside. */
const WIDEST_COLUMN = 48;

/** `mark` gives the one character that stands for a tone. */
export function reportText(report: ToldReport, mark: (tone: Tone) => string = () => '-'): string {
  const { verdict, sentence, advice, problems, sections } = report;
  const entry = (tone: Tone, first: string, ...rest: (string | undefined)[]): string[] => [
    `${mark(tone)} ${visible(first)}`,
    ...rest.flatMap((line) => (line ? `  ${visible(line)}` : [])),
  ];
  const [only] = problems.length === 1 ? problems : [];
  const listed = only ? [] : problems.flatMap((it) => entry(it.tone, it.message, it.remedy, it.detail));
  const paragraphs = [
    entry(VERDICT_TONES[verdict], `${verdict}: ${sentence}`, advice, only?.detail),
    listed,
    ...sections.map((section) => sectionLines(section, mark)),
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

function sectionLines({ title, note, headings, rows }: ReportSection, mark: (tone: Tone) => string): string[] {
  const all: ReportSection['rows'] = headings ? [{ cells: headings }, ...rows] : rows;
  const texts = all.map(({ cells }) => cells.map(visible));
  const widthOf = (column: number): number => texts.reduce((most, it) => Math.max(most, it[column]?.length ?? 0), 0);
  const widths = (texts[0] ?? []).map((_, column) => Math.min(widthOf(column), WIDEST_COLUMN));
  const lines = texts.map((cells, row) => {
    const tone = all[row]?.tone;
    return `${tone ? mark(tone) : ' '} ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd();
  });
  return [`${title}:`, ...lines, ...(note ? [`  ${note}`] : [])];
}
