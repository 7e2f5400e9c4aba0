import * as v from 'valibot';
import { MnemaError } from '../base/errors.ts';
import { isRecord, parseJson } from '../base/json.ts';
import { CONFIG } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { distinctProviders, ProviderConfig } from './providers.ts';

function wholeNumber(least: number, most: number): v.GenericSchema<number> {
  const range = `must be a whole number from ${least} to ${most}`;
  return v.pipe(v.number(range), v.integer(range), v.minValue(least, range), v.maxValue(most, range));
}

const PATTERNS = `must be a list of at most ${LIMITS.redactPatterns} patterns of at most ${LIMITS.patternLength} characters`;
const Patterns = v.pipe(
  v.array(v.pipe(v.string(PATTERNS), v.maxLength(LIMITS.patternLength, PATTERNS)), PATTERNS),
  v.maxLength(LIMITS.redactPatterns, PATTERNS),
);

/** The config is committed, so the address has no room for a password or a token. */
const WEBHOOK = 'must be an https address, or http on localhost, with no user, password or query in it';
const isWebhook = (address: string): boolean =>
  /^(https:\/\/(\w[\w.-]*|\[[0-9a-f:]+\])|http:\/\/(localhost|127\.0\.0\.1|\[::1\]))(:\d{1,5})?(\/[^\s\p{C}?#]*)?$/iu.test(
    address,
  );

const NAME = 'must be 1 to 64 visible characters';
const isName = (name: string): boolean => /^[^\p{C}\p{Zl}\p{Zp}]{1,64}$/u.test(name);
const pem = (label: string): v.GenericSchema<string> =>
  v.pipe(v.string('must be PEM text'), v.includes(`-----BEGIN ${label}-----`, `must hold a ${label.toLowerCase()}`));

/** Someone who signs skills, known by the roots of their certificates or by their key. */
export const Publisher = v.pipe(
  v.object(
    {
      name: v.pipe(v.string(NAME), v.trim(), v.check(isName, NAME)),
      ca: v.optional(pem('CERTIFICATE')),
      key: v.optional(pem('PUBLIC KEY')),
    },
    'must have a name, and a ca or a key',
  ),
  v.check(({ ca, key }) => (ca === undefined) !== (key === undefined), 'must have either a ca or a key'),
);
export type Publisher = v.InferOutput<typeof Publisher>;

const MOST_PUBLISHERS = 64;

const Config = v.object({
  /** The journal is sealed when it holds this many events… */
  sealEveryEvents: v.optional(wholeNumber(1, 20_000), 5000),
  /** …or when its first event is this old. */
  sealEveryMinutes: v.optional(wholeNumber(1, 10_080), 60),
  /** Where content is kept: nowhere, in the machine's home, or there with payloads in the trail instead. */
  capture: v.optional(v.picklist(['off', 'local', 'shared'], 'must be "off", "local" or "shared"'), 'local'),
  /** What to take out of payloads beside the common formats of keys: regular expressions, in RE2's syntax. */
  redact: v.optional(Patterns, []),
  anchors: v.optional(
    v.pipe(
      v.array(ProviderConfig, 'must be a list'),
      v.maxLength(LIMITS.anchorProviders, `must list at most ${LIMITS.anchorProviders} providers`),
    ),
    [],
  ),
  /** The heads are stamped in the background once this many events have been sealed… */
  anchorEveryEvents: v.optional(wholeNumber(1, 1_000_000), 1000),
  /** …or at the first seal after this many hours. */
  anchorEveryHours: v.optional(wholeNumber(1, 8760), 24),
  /** Whether a host's hooks keep a drifted critical file from the model, or only warn. */
  guard: v.optional(v.picklist(['block', 'warn'], 'must be "block" or "warn"'), 'block'),
  /** Whether unsigned lines that hide text, run a download or hold a secret make a normal file drift. */
  flagsAreDrift: v.optional(v.boolean('must be true or false'), true),
  /** Whose signatures on skills are shown as evidence. */
  publishers: v.optional(
    v.pipe(
      v.array(Publisher, 'must be a list'),
      v.maxLength(MOST_PUBLISHERS, `must list at most ${MOST_PUBLISHERS} publishers`),
    ),
    [],
  ),
  /** What `mnema watch` calls on drift. */
  webhook: v.optional(v.pipe(v.string(WEBHOOK), v.trim(), v.maxLength(2000, WEBHOOK), v.check(isWebhook, WEBHOOK))),
});
export type Config = v.InferOutput<typeof Config>;

export const DEFAULT_CONFIG: Config = v.parse(Config, {});

export function formatConfig(config: object): string {
  return `${JSON.stringify(config, null, 2)}\n`;
}

/**
 * A setting that this release does not know is refused when the config is about to be signed, where
 * it is probably a typing error, and passed over afterwards, where it may come from a later release.
 */
export function parseConfig(text: string, unknownSettings: 'refuse' | 'ignore' = 'ignore'): Config {
  const refuse = (problem: string): never => {
    throw new MnemaError('bad-input', `${CONFIG}: ${problem}`, 'Correct it, then run: mnema record');
  };
  const json = parseJson(text.trim());
  if (!isRecord(json)) return refuse('not a JSON object (comments and trailing commas are not JSON)');
  const known = Object.keys(Config.entries);
  const unknown = Object.keys(json).find((name) => !known.includes(name));
  if (unknown !== undefined && unknownSettings === 'refuse') {
    refuse(`there is no setting "${unknown}"; the settings are ${known.join(', ')}`);
  }
  const result = v.safeParse(Config, json);
  return result.success ? result.output : refuse(`${v.getDotPath(result.issues[0])} ${result.issues[0].message}`);
}

const CAPTURE_ORDER: readonly Config['capture'][] = ['off', 'local', 'shared'];

/** After a merge several configs can be signed at once. The newest applies, with the privacy and the providers of all. */
export function combineConfigs(configs: readonly Config[]): Config {
  const newest = configs.at(-1) ?? DEFAULT_CONFIG;
  const capture = CAPTURE_ORDER.find((level) => configs.some((config) => config.capture === level));
  const redact = [...new Set(configs.flatMap((config) => config.redact))];
  const anchors = distinctProviders(configs.flatMap((config) => config.anchors));
  const guard = configs.length > 0 && configs.every((config) => config.guard === 'warn') ? 'warn' : 'block';
  const flagsAreDrift = configs.length === 0 || configs.some((config) => config.flagsAreDrift);
  return { ...newest, guard, flagsAreDrift, capture: capture ?? newest.capture, redact, anchors };
}
