/** Finds characters that do not show, or that change the direction of text, where no emoji or script needs them. */
import type { Find } from './flags.ts';

/**
 * Controls, line separators and Unicode's default ignorable code points. For speed they are spelt in code units,
 * behind a lookahead that passes over printable ASCII.
 */
const INVISIBLE_RUN = new RegExp(
  '(?=[^ -~])(?:[\\0-\\b\\v\\x0e-\\x1f\\x7f-\\x9f\\xad\\u034f\\u061c\\u115f\\u1160\\u17b4\\u17b5\\u180b-\\u180f\\u200b-\\u200f' +
    '\\u2028-\\u202e\\u2060-\\u206f\\u3164\\ufe00-\\ufe0f\\ufeff\\uffa0\\ufff0-\\ufffb]' +
    '|\\ud82f[\\udca0-\\udca3]|\\ud834[\\udd73-\\udd7a]|[\\udb40-\\udb43][\\udc00-\\udfff]){1,16}',
  'g',
);

/** The tags that make a black flag that of England, Scotland or Wales. Any others can spell anything. */
const FLAG_TAGS = ['gbeng', 'gbsct', 'gbwls'].map((name) =>
  String.fromCodePoint(...[...`${name}\x7f`].map((letter) => 0xe0000 + letter.charCodeAt(0))),
);

/** The blocks from Arabic to Sinhala, Myanmar, Khmer, Mongolian, and Arabic's presentation forms. */
const JOINING = /[\u0600-\u0dff\u1000-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc]/;
const RIGHT_TO_LEFT = /[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Thai, Lao, Myanmar and Khmer mark the ends of words with a zero-width space. */
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]/;
const IDEOGRAPH = /[\u1820-\u18af\u3400-\u9fff\uf900-\ufaff\ud840-\ud8bf]/;
const PICTURE = /[\u2190-\u2bff\ud83c-\ud83e]/;

export function* hiddenCharactersIn(text: string): Generator<Find> {
  for (const { 0: run, index: start } of text.matchAll(INVISIBLE_RUN)) {
    const end = start + run.length;
    if (!isOrdinary(run, text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2))) yield [start, end];
  }
}

/** `before` and `after` are the two code units on each side of the run. */
function isOrdinary(run: string, before: string, after: string): boolean {
  switch (run) {
    // These choose how an emoji is drawn. Links to headings keep them without the emoji.
    case '\ufe0e':
    case '\ufe0f':
      return !/[a-z]$/i.test(before);
    case '\ufe0f\u200d':
      return PICTURE.test(before) && PICTURE.test(after);
    case '\u200d':
      return (PICTURE.test(before) && PICTURE.test(after)) || JOINING.test(before + after);
    case '\u200c':
      return JOINING.test(before + after);
    case '\u200b':
      return UNSPACED.test(before);
    case '\u200e':
    case '\u200f':
    case '\u061c':
      return RIGHT_TO_LEFT.test(before + after);
    default:
      // A control character alone, between words, is left over from an old code page. It can act only as part of a sequence.
      if (run.length === 1 && run < ' ' && run !== '\b') return /^\s|^$/.test(after);
      if (FLAG_TAGS.includes(run)) return before === '🏴';
      return /^(?:[\u180b-\u180f\ufe00-\ufe02]|\udb40[\udd00-\uddef])$/.test(run) && IDEOGRAPH.test(before);
  }
}
