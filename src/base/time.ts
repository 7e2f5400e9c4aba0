/** Reads the spellings of a time that mean one thing only. Nothing is guessed, and nothing rolls over. */
import { MnemaError } from './errors.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?';
const CLOCK = String.raw`(?<hour>\d\d?)(?::?(?<minute>\d\d))(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?`;
const ZONE = String.raw`(?<zone>z|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?|utc|gmt)`;
const TIME = `(?:(?:t|,? )${CLOCK}(?: ?(?<half>[ap])m)? ?${ZONE}?)?`;
const DATES = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)`,
  String.raw`${WEEKDAY}(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})`,
  String.raw`${WEEKDAY}(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})`,
  String.raw`(?<one>\d\d?)[-/.](?<other>\d\d?)[-/.](?<year>\d{4})`,
];
const SPELLINGS = DATES.map((date) => new RegExp(`^${date}${TIME}$`));
/** As programs mostly write it, on a day that exists in any year: this needs no calendar. */
const USUAL =
  /^([12]\d{3}-(?!02-29|02-3|0[469]-31|11-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,9}))?(?:Z|\+00:00)$/;
/** Ten digits of seconds since 1970, which is 2001 to 2286, then any milli-, micro- and nanoseconds. */
const UNIX = /^(\d{10})(?:\.(\d+)|((?:\d{3}){0,3}))$/;
const LONGEST = 64;

type Fields = Record<string, string | undefined>;

/**
 * The time in ISO 8601: in UTC where its zone is known, with no zone where none was given, and a
 * bare date as a bare date.
 */
export function isoTime(given: string | number): string {
  const usual = typeof given === 'string' && USUAL.exec(given);
  if (usual) return `${usual[1]}.${(usual[2] ?? '').padEnd(3, '0').slice(0, 3)}Z`;
  const text = String(given).trim().slice(0, LONGEST);
  const refuse = (problem: string): never => {
    throw new MnemaError('bad-input', `"${text}" ${problem}`, 'Write it as 2026-01-31T09:30:00Z');
  };
  const [, seconds, fraction, finer] = UNIX.exec(text) ?? [];
  if (seconds) return new Date(Number(seconds) * 1000 + milliseconds(fraction ?? finer)).toISOString();

  const lower = text.toLowerCase();
  const fields: Fields | undefined = SPELLINGS.find((spelling) => spelling.test(lower))?.exec(lower)?.groups;
  if (!fields || text.length === LONGEST) return refuse('is not a time in a known spelling');
  const [month, day] = monthAndDay(fields) ?? refuse('is ambiguous: the day or the month could come first');
  const clock = wallClock(fields, month, day) ?? refuse('is an impossible date or time');
  if (fields.zone === undefined) return clock.toISOString().slice(0, fields.hour === undefined ? 10 : -1);
  const offset = offsetMinutes(fields.zone) ?? refuse('has an impossible time zone');
  return new Date(clock.getTime() - offset * 60_000).toISOString();
}

function milliseconds(fraction = ''): number {
  return Number(fraction.padEnd(3, '0').slice(0, 3));
}

function monthAndDay({ month, day, one, other }: Fields): [number, number] | undefined {
  if (month) return [Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1, Number(day)];
  const [low, high] = [Math.min(Number(one), Number(other)), Math.max(Number(one), Number(other))];
  return high > 12 || low === high ? [low, high] : undefined;
}

/** The date and the clock as written, read as UTC. */
function wallClock(fields: Fields, month: number, day: number): Date | undefined {
  const [year = 0, dial = 0, minute = 0, second = 0] = [fields.year, fields.hour, fields.minute, fields.second].map(
    (field) => Number(field ?? 0),
  );
  if (dial > (fields.half ? 12 : 23) || minute > 59 || second > 59) return undefined;
  const hour = fields.half ? (dial % 12) + (fields.half === 'p' ? 12 : 0) : dial;
  const date = new Date(Date.UTC(year, month - 1, day, hour, minute, second, milliseconds(fields.fraction)));
  return date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 ? date : undefined;
}

function offsetMinutes(zone: string): number | undefined {
  const [, sign, hours = '0', minutes = '0'] = /([+-])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  if (Number(hours) > 23 || Number(minutes) > 59) return undefined;
  return (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes));
}
