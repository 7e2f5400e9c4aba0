/**
 * What the observers of one working folder share. It decides only who is credited with a change:
 * if it is lost, changes go unattributed. So it is not synced, and a damaged one counts as none.
 */

import * as v from 'valibot';
import { parseAs } from '../base/json.ts';
import { SOURCE_KINDS } from '../chain/write-details.ts';
import { readText, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import { FLAGS } from '../memory/flags/names.ts';
import { KnownFiles } from './known-files.ts';

const Text = v.optional(v.string());
const Flag = v.optional(v.boolean());
const Version = v.nullable(v.string());

const OpenCall = v.object({
  id: v.string(),
  operation: v.string(),
  paths: v.optional(v.array(v.string())),
  actor: Text,
  agent: Text,
  session: Text,
  tenant: Text,
  parent: Text,
  transcript: Text,
  undoes: v.optional(v.array(v.tuple([v.string(), v.array(v.string())]))),
  exclusive: Flag,
  quiet: Flag,
  openedAt: v.number(),
  /** The digest of the policy that it opened under, and the paths that could not be read then. */
  policy: v.string(),
  unread: v.array(v.string()),
  /** Git's stashes when it opened. */
  stashes: v.array(v.string()),
  /** The person is asked about it, so it may well never run. */
  needsConsent: Flag,
  /** It is known to have run: it was not refused. */
  ran: Flag,
  /** Its intent is in the journal. */
  announced: Flag,
});
export type OpenCall = v.InferOutput<typeof OpenCall>;

const HeldStep = v.object({
  path: v.string(),
  before: Version,
  after: Version,
  local: Flag,
  discard: Flag,
  joined: Flag,
  stashed: Flag,
  carried: Flag,
  /** The calls that were open. */
  calls: v.array(OpenCall),
});
export type HeldStep = v.InferOutput<typeof HeldStep>;

const SessionNotes = v.object({
  id: v.string(),
  parent: Text,
  sources: v.array(v.picklist(SOURCE_KINDS)),
  /** The path of its transcript has been kept. */
  located: Flag,
});
export type SessionNotes = v.InferOutput<typeof SessionNotes>;

/** The flags that a file's latest write carried. The next keeps them, unless it touches a flagged line. */
const LastFlags = v.object({
  path: v.string(),
  version: Version,
  flags: v.array(v.picklist(FLAGS)),
  /** The digest of the `redact` patterns that were in force. */
  patterns: v.string(),
  /** Set if they depend on what is signed: the stamp that the folder of segments had. */
  stamp: Text,
});

const Observations = v.object({
  calls: v.array(OpenCall),
  /** Steps that wait to learn whether a call that was open did run, and those behind them. */
  held: v.array(HeldStep),
  /** The digest of the policy under which every tracked file was last checked. */
  policy: Text,
  answers: v.optional(
    v.object({ key: v.string(), actor: Text, local: v.array(v.string()), shared: v.array(v.string()) }),
  ),
  /** The latest sessions, oldest first. */
  sessions: v.optional(v.array(SessionNotes)),
  flags: v.optional(v.array(LastFlags)),
  git: v.optional(v.object({ commonDir: v.string(), mark: Text })),
});
export type Observations = v.InferOutput<typeof Observations> & { files: KnownFiles };

/** An event leaves an empty list out. */
export function ifAny<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** Changes the observations, and saves them only if `change` succeeds. Callers hold the folder's observer lock. */
export async function changeObservations<Value>(
  stateFolder: string,
  change: (observations: Observations) => Promise<Value>,
): Promise<Value> {
  const path = pathIn(stateFolder, 'observations.jsonl');
  const before = readText(path) ?? '';
  // The known files come first, so that a text that was cut short does not parse.
  const lines = before.split('\n');
  const saved = parseAs(Observations, lines.pop() ?? '');
  const observations = { ...(saved ?? { calls: [], held: [] }), files: new KnownFiles(saved ? lines : []) };
  const value = await change(observations);
  const { files, ...rest } = observations;
  const after = [...files.lines(), JSON.stringify(rest)].join('\n');
  if (after !== before) writeFile(path, after, { durable: false });
  return value;
}
