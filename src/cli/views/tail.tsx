import { Text, useApp, useInput, useStdout } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import { plural } from '../../base/visible.ts';
import type { Update } from '../../query/tail.ts';
import { toSecond } from '../../report/event-wording.ts';
import { show } from './screen.tsx';

interface TailProps {
  updates: AsyncIterable<Update>;
  /** An update as text that is safe to show. It scrolls by above the status line, into the terminal's own history. */
  print(update: Update): string;
}

export function showTail(props: TailProps): Promise<void> {
  return show(<TailView {...props} />);
}

function TailView({ updates, print }: TailProps): ReactElement {
  const { exit } = useApp();
  const { write } = useStdout();
  const [seen, setSeen] = useState({ events: 0, segments: 0, findings: 0, latest: '' });
  useInput((input) => input === 'q' && exit());
  useEffect(() => {
    const follow = async (): Promise<void> => {
      for await (const update of updates) {
        write(print(update));
        setSeen(({ events, segments, latest }) => ({
          events: events + update.events.length,
          segments: segments + update.segments.length,
          findings: update.findings.length,
          latest: update.events.at(-1)?.at ?? latest,
        }));
      }
    };
    follow().then(() => exit(), exit);
  }, [updates, print, write, exit]);

  const { events, segments, findings, latest } = seen;
  const counts = [
    plural(events, 'event'),
    segments > 0 && plural(segments, 'seal'),
    latest && `last ${toSecond(latest)}`,
  ];
  return (
    <Text wrap="truncate">
      <Text inverse color={findings > 0 ? 'red' : 'cyan'}>
        {findings > 0 ? ` ✗ ${plural(findings, 'finding')} ` : ' following '}
      </Text>
      {` ${counts.filter(Boolean).join(' · ')}  `}
      <Text dimColor>q quits</Text>
    </Text>
  );
}
