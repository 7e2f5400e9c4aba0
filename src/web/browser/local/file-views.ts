/** A file's diff and blame. */

import { visible } from '../../../base/visible.ts';
import type { Caller } from '../../../chain/write-details.ts';
import type { DiffLine } from '../../../memory/line-diff.ts';
import type { Blame, BlamedLine } from '../../../query/blame.ts';
import type { FileDiff } from '../../../query/diff.ts';
import { describeNoLines, diffNotes } from '../../../report/diff-wording.ts';
import { describeSources } from '../../../report/event-wording.ts';
import { describeFlaggedLine } from '../../../report/flag-wording.ts';
import { type Child, el } from '../dom.ts';
import { empty, problem, time } from '../parts.ts';
import { sessionLink } from './links.ts';
import type { Portion } from './portion.ts';

const LINE_CLASSES = { ' ': 'same', '+': 'added', '-': 'removed' };

const ORIGINS: Record<BlamedLine['origin'], string> = {
  write: 'written by',
  sign: 'first signed by',
  unattributed: 'seen to appear, by nobody known',
  unlogged: 'came with no event',
  unknown: 'origin unknown',
};

export function diffView(diff: FileDiff, portion: Portion): Child {
  const rows = diff.hunks.flatMap(({ header, lines }): (string | DiffLine)[] => [header, ...lines]);
  return [
    notes([...diff.flags.map(describeFlaggedLine), ...diffNotes(diff)]),
    inPortions(rows, portion, (row) =>
      typeof row === 'string'
        ? el('div', { class: 'band' }, row)
        : el(
            'div',
            { class: `line ${LINE_CLASSES[row.mark]}` },
            el('span', { class: 'number' }, `${row.number} ${row.mark}`),
            content(row.text, row.unterminated && ' (no line feed at the end)'),
          ),
    ),
  ];
}

export function blameView({ lines, gaps }: Blame, portion: Portion): Child {
  const missing = gaps.map(({ version, why }) => `version ${version.slice(0, 12)} ${describeNoLines(why)}`);
  const row = (line: BlamedLine): Child => {
    const above = lines[line.line - 2];
    return [(above?.origin !== line.origin || above.event !== line.event) && credit(line), numberedLine(line)];
  };
  return [notes(missing), lines.length > 0 ? inPortions(lines, portion, row) : empty('The file is empty.')];
}

export function numberedLine({ line, text }: { line: number; text: string }): HTMLElement {
  return el('div', { class: 'line' }, el('span', { class: 'number' }, String(line)), content(text));
}

function credit(line: BlamedLine): HTMLElement {
  const { origin, event, status, at, signer, actor, call, candidates, sources } = line;
  const isFact = origin === 'sign' || (origin === 'write' && !candidates);
  const who =
    origin === 'write' && !candidates
      ? caller({ ...line, call_id: call }, `${ORIGINS.write} `)
      : el(
          'strong',
          {},
          origin === 'sign'
            ? `${ORIGINS.sign} ${signer ?? actor}`
            : candidates
              ? 'written by one of these'
              : ORIGINS[origin],
        );
  return el(
    'div',
    { class: isFact ? 'band' : 'band warn' },
    who,
    at && time(at),
    event && el('span', {}, `${event}, ${status}`),
    sources && el('span', { class: 'sources' }, describeSources(sources)),
    candidates && candidateList(candidates),
  );
}

function caller({ actor, agent, session, tenant, operation, call_id: call }: Caller, lead = ''): Child {
  const facts = [tenant && `tenant ${tenant}`, operation && `tool ${operation}`, call && `call ${call}`];
  return [
    el('strong', {}, lead + [actor, agent].filter(Boolean).join(' via ')),
    session !== undefined && sessionLink(session),
    facts.map((fact) => fact && el('span', {}, fact)),
  ];
}

/** The calls that were open when a write happened. None is named as the one that made it. */
export function candidateList(candidates: readonly Caller[]): HTMLElement {
  const items = candidates.map((it) => el('li', {}, caller(it)));
  return el('div', { class: 'candidates' }, 'Calls overlapped, so it could be any of:', el('ul', {}, items));
}

function notes(messages: readonly string[]): Child {
  return el(
    'ul',
    { class: 'problems' },
    messages.map((message) => problem('warn', message, el('p', {}, message))),
  );
}

/** Hidden characters are marked, so that they differ from text that only spells `<U+200B>`. */
function content(text: string, note?: string): HTMLElement {
  const parts = text.split(/([^ -~]+)/).map((part) => (visible(part) === part ? part : el('mark', {}, part)));
  return el(
    'span',
    { class: 'text' },
    visible(text) === text ? text : parts,
    note && el('i', { class: 'aside' }, note),
  );
}

function inPortions<Row>(rows: readonly Row[], portion: Portion, draw: (row: Row) => Child): Child {
  return [el('div', { class: 'lines' }, portion.of(rows).map(draw)), portion.more(rows.length)];
}
