import { Box, Text, useApp, useInput } from 'ink';
import { type ReactElement, useMemo, useState } from 'react';
import type { Review } from '../../approve/review.ts';
import type { Choice, ReviewItem } from '../../approve/review-items.ts';
import { plural, visible } from '../../base/visible.ts';
import { fileTone, stateOf } from '../../report/summary.ts';
import { Keys, Page } from './page.tsx';
import { type Row, rowsOf } from './rows.ts';
import { type Size, showAlone, useSize } from './screen.tsx';

type Choices = ReadonlyMap<ReviewItem, Choice>;

const CHOICE_KEYS: Record<string, Choice> = { s: 'sign', r: 'restore', n: 'skip' };
const CHOICE_COLORS: Record<Choice, Row['color']> = { sign: 'green', restore: 'yellow', skip: undefined };

export function showReview(review: Review): Promise<void> {
  return showAlone(<ReviewView review={review} />);
}

function ReviewView({ review }: { review: Review }): ReactElement {
  const { exit } = useApp();
  const size = useSize();
  const [choices, setChoices] = useState<Choices>(new Map());
  /** One past the last file is the summary. */
  const [index, setIndex] = useState(0);
  const [notice, setNotice] = useState<string>();
  const [busy, setBusy] = useState(false);
  const item = review.items[index];

  const goToUndecided = (decided: Choices, from: number): void => {
    const next = review.items.findIndex((it, position) => position >= from && !decided.has(it));
    setIndex(next === -1 ? review.items.length : next);
  };
  const choose = (shown: ReviewItem, choice: Choice): void => {
    const barred = shown.barred[choice];
    setNotice(barred);
    if (barred) return;
    const decided = new Map(choices).set(shown, choice);
    setChoices(decided);
    goToUndecided(decided, index + 1);
  };
  const signSkill = (shown: ReviewItem): void => {
    const together = vouchedWith(shown, review.items);
    if (together.length === 0) return;
    const decided = new Map([...choices, ...together.map((it): [ReviewItem, Choice] => [it, 'sign'])]);
    setChoices(decided);
    goToUndecided(decided, index + 1);
  };
  const finish = async (): Promise<void> => {
    setBusy(true);
    if (await review.conclude(choices)) return exit();
    goToUndecided(choices, 0);
    setBusy(false);
  };

  // A key counts only by itself, so that nothing pasted or typed ahead decides on a file unseen.
  useInput((input, key) => {
    if (busy || key.ctrl || key.meta) return;
    setNotice(undefined);
    const choice =
      key.rightArrow && item ? (choices.get(item) ?? 'skip') : Object.hasOwn(CHOICE_KEYS, input) && CHOICE_KEYS[input];
    if (input === 'q') exit();
    else if (input === 'b' || key.leftArrow) setIndex(Math.max(0, index - 1));
    else if (item && input === 'a') signSkill(item);
    else if (item && choice) choose(item, choice);
    else if (!item && (key.return || input === 'y')) finish().catch(exit);
  });

  if (!item) return <Summary size={size} items={review.items} choices={choices} busy={busy} />;
  const place = `${index + 1} of ${review.items.length}`;
  return (
    <File
      key={`${item.path}\0${item.diff.after}`}
      size={size}
      item={item}
      together={vouchedWith(item, review.items).length}
      place={place}
      choice={choices.get(item)}
      notice={notice}
    />
  );
}

/** The files that can be signed as one with `item`, since their publisher vouches for them all. A flagged file is always shown. */
function vouchedWith(item: ReviewItem, items: readonly ReviewItem[]): ReviewItem[] {
  const covered = new Set(item.skill?.covered);
  if (!covered.has(item.path)) return [];
  return items.filter((it) => covered.has(it.path) && !it.barred.sign && (it === item || !it.alarming));
}

interface FileProps {
  size: Size;
  item: ReviewItem;
  /** How many files its publisher vouches for, itself among them. */
  together: number;
  place: string;
  choice?: Choice;
  notice?: string;
}

function File({ size, item, together, place, choice, notice }: FileProps): ReactElement {
  const rows = useMemo(() => rowsOf(item, size.columns), [item, size.columns]);
  const { path, diff, barred } = item;
  const title = (
    <Box columnGap={2} paddingX={1} height={1} overflow="hidden">
      <Box flexGrow={1} minWidth={8}>
        <Text bold wrap="truncate-start">
          {visible(path)}
        </Text>
      </Box>
      <Box flexShrink={0}>
        <Text>
          <Text color="green">+{diff.added}</Text> <Text color="red">-{diff.removed}</Text>
          {`  ${item.class}  `}
          <Text inverse color={fileTone(item) === 'bad' ? 'red' : 'yellow'}>{` ${stateOf(item)} `}</Text>
          <Text dimColor>{`  ${place}`}</Text>
        </Text>
      </Box>
    </Box>
  );
  const named = (it: Choice, words: string = it): string => (it === choice ? `${words} (chosen)` : words);
  const footer = notice ? (
    <Text color="red" wrap="truncate">{` ✗ ${visible(notice)}`}</Text>
  ) : (
    <Keys
      keys={[
        ['s', named('sign'), !barred.sign],
        ...(together > 1 ? [['a', `sign all ${together}`] as [string, string]] : []),
        ['r', named('restore', diff.before === null ? 'remove' : 'restore'), !barred.restore],
        ['n', named('skip')],
        ['b', 'back'],
        ['↑↓', 'scroll'],
        ['q', 'quit'],
      ]}
    />
  );
  return <Page size={size} title={title} rows={rows} footer={footer} />;
}

function Summary({
  size,
  items,
  choices,
  busy,
}: {
  size: Size;
  items: ReviewItem[];
  choices: Choices;
  busy: boolean;
}): ReactElement {
  const count = (choice: Choice): number => items.filter((item) => choices.get(item) === choice).length;
  const rows = items.map((item): Row => {
    const choice = choices.get(item) ?? 'skip';
    const word = choice === 'restore' && item.diff.before === null ? 'remove' : choice;
    return {
      gutter: ` ${word.padEnd(9)}`,
      spans: [{ text: visible(item.path) }],
      color: CHOICE_COLORS[choice],
      dim: choice === 'skip',
    };
  });
  const title = (
    <Text
      bold
      wrap="truncate"
    >{` Sign ${plural(count('sign'), 'file')}, restore ${count('restore')}, skip ${count('skip')}?`}</Text>
  );
  const footer = busy ? (
    <Text wrap="truncate"> Signing…</Text>
  ) : (
    <Keys
      keys={[
        ['enter', 'confirm'],
        ['b', 'back'],
        ['q', 'quit, and change nothing'],
      ]}
    />
  );
  return <Page size={size} title={title} rows={rows} footer={footer} />;
}
