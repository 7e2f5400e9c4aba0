/** What a provider stamps: one line of JSON that says which heads a branch of a project had. */
import { hex } from '@scure/base';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { Count, Hex32, parseAs } from '../../base/json.ts';
import { NAME_DIGITS, RECORD_VERSION } from '../../base/layout.ts';

const ShortId = v.pipe(v.string(), v.regex(/^[0-9a-f]{16}$/));

/** A branch and its heads, at one moment. */
export const Position = v.object({
  /** Null on a detached HEAD and in a folder with no git. */
  branch: v.nullable(v.string()),
  /** It is the default branch, whose anchors outlive its name. */
  default: v.boolean(),
  /** The heads are those of the remote branch, not of one working folder. */
  pushed: v.boolean(),
  /** Of pushed heads: tells the repository that has them from its forks. */
  remote: v.optional(ShortId),
  /** Tells a branch that is not the default from any other of the same name. Only the clone that began it knows this. */
  birth: v.optional(ShortId),
  /** Of heads that are not all committed: stands for the segments that the branch's tip had. */
  base: v.optional(ShortId),
  /** Each is `<to>-<root>`. */
  heads: v.pipe(v.array(v.pipe(v.string(), v.regex(/^[1-9]\d{0,14}-[0-9a-f]{64}$/))), v.minLength(1)),
});
export type Position = v.InferOutput<typeof Position>;

export const AnchorStatement = v.object({
  v: v.literal(RECORD_VERSION),
  project: Hex32,
  /** The id of the provider that it was made for. */
  provider: ShortId,
  ...Position.entries,
  /** No two stamps share a statement, so no two folders write a file of one name, which would block a pull. */
  nonce: v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/)),
});
export type AnchorStatement = v.InferOutput<typeof AnchorStatement>;

export function statementText(statement: AnchorStatement): string {
  return `${JSON.stringify(v.parse(AnchorStatement, statement))}\n`;
}

/** A statement has one valid spelling, so its text and its value stand for each other. */
export function parseStatement(text: string): AnchorStatement | undefined {
  const statement = parseAs(AnchorStatement, text);
  return statement && statementText(statement) === text ? statement : undefined;
}

/** Every later format keeps these two members. */
const Newer = v.object({ v: v.pipe(Count, v.minValue(RECORD_VERSION + 1)), project: Hex32 });
export type NewerStatement = v.InferOutput<typeof Newer>;

export function parseNewerStatement(text: string): NewerStatement | undefined {
  return parseAs(Newer, text);
}

/** What a receipt stamps: the SHA-256 of the statement's file. */
export function statementDigest(statement: AnchorStatement): Uint8Array {
  return hex.decode(sha256(statementText(statement)));
}

export function statementId(statement: AnchorStatement): string {
  return sha256(statementText(statement)).slice(0, NAME_DIGITS);
}
