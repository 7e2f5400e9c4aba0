/** One screen of a review: a title, rows that scroll, and the keys. It is never taller than the window. */
import { Box, type Key, Text, useInput } from 'ink';
import { type ReactElement, type ReactNode, useState } from 'react';
import { plural } from '../../base/visible.ts';
import type { Row } from './rows.ts';
import type { Size } from './screen.tsx';

interface PageProps {
  size: Size;
  title: ReactNode;
  rows: readonly Row[];
  footer: ReactNode;
}

/** The title, the footer, a rule beside each, and the cursor's line. */
const FRAME_ROWS = 5;

/** Keys that are held down arrive several at a time. */
function distance(input: string, key: Key, page: number): number {
  if (key.upArrow || key.downArrow) return key.upArrow ? -1 : 1;
  if (key.pageUp || key.pageDown) return key.pageUp ? -page : page;
  if (key.home || input === 'g') return Number.NEGATIVE_INFINITY;
  if (key.end || input === 'G') return Number.POSITIVE_INFINITY;
  return [...input].reduce((sum, char) => sum + (char === 'j' ? 1 : char === 'k' ? -1 : char === ' ' ? page : 0), 0);
}

export function Page({ size, title, rows, footer }: PageProps): ReactElement {
  const height = Math.max(1, size.rows - FRAME_ROWS);
  const within = (row: number): number => Math.max(0, Math.min(row, rows.length - height));
  const [wanted, setWanted] = useState(0);
  useInput((input, key) => setWanted((row) => within(within(row) + distance(input, key, height))));
  const top = within(wanted);
  const below = rows.length - top - height;
  return (
    <Box flexDirection="column" width={size.columns}>
      {title}
      <Rule columns={size.columns} label={top > 0 && `↑ ${plural(top, 'line')} above`} />
      <Box flexDirection="column" height={height}>
        {rows.slice(top, top + height).map((row, offset) => (
          <Line key={offset} {...row} />
        ))}
      </Box>
      <Rule columns={size.columns} label={below > 0 && `↓ ${plural(below, 'more line')}: space, ↓ or G`} />
      {footer}
    </Box>
  );
}

function Rule({ columns, label }: { columns: number; label: string | false }): ReactElement {
  const text = label ? ` ${label} ` : '';
  return (
    <Text wrap="truncate">
      <Text dimColor>{'─'.repeat(Math.max(0, columns - text.length - 2))}</Text>
      <Text color="yellow">{text}</Text>
      <Text dimColor>──</Text>
    </Text>
  );
}

function Line({ gutter, spans, color, dim }: Row): ReactElement {
  return (
    <Text wrap="truncate" color={color} dimColor={dim}>
      <Text dimColor={!color}>{gutter || ' '}</Text>
      {spans.map(({ text, hidden }, index) => (
        <Text key={index} inverse={hidden} color={hidden ? 'yellow' : undefined}>
          {text}
        </Text>
      ))}
    </Text>
  );
}

export function Keys({ keys }: { keys: [key: string, does: string, open?: boolean][] }): ReactElement {
  return (
    <Text wrap="truncate">
      {keys.map(([key, does, open = true]) => (
        <Text key={key} dimColor={!open}>
          {' '}
          <Text bold={open} color={open ? 'cyan' : undefined}>
            {key}
          </Text>{' '}
          {does}
          {'  '}
        </Text>
      ))}
    </Text>
  );
}
