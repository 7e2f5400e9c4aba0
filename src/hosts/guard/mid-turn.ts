/** Which tool calls make a host load instructions in the middle of a turn. Every read passes here, so it opens no trail. */

import fs from 'node:fs';
import { sep } from 'node:path';
import { realPath } from '../../disk/disk-tree.ts';
import { foldersUpFrom } from '../../disk/folders-up.ts';
import type { HookContext, HookEvent, ToolCall } from '../host.ts';
import { printedWords } from '../payloads/shell-command.ts';

/** A host loads these from a subfolder when a tool first touches a file in it. */
const IN_A_SUBFOLDER = [
  'CLAUDE.md',
  'CLAUDE.local.md',
  'AGENTS.md',
  'GEMINI.md',
  'CONTEXT.md',
  '.cursorrules',
  '.claude',
  '.cursor',
  '.agents',
  '.github/copilot-instructions.md',
  '.github/instructions',
];
const INSTRUCTIONS = /\/(CLAUDE|AGENTS|GEMINI|SOUL)(\.\w+)?\.md$|\/(skills|rules)\//i;

/** The files that a call reads or writes by name. */
export function touchedBy({ reads, paths = [] }: ToolCall): string[] {
  return reads ? [reads] : paths;
}

/** Whether a call brings a skill, a rule or a subfolder's instructions before the model. */
export function mayLoadInstructions(call: ToolCall, { folders }: HookContext): boolean {
  if (call.intake?.some(({ kind }) => kind === 'skill')) return true;
  // Codex has no tool for reading, and prints a subfolder's instructions with a shell command.
  const read = call.reads ? [call.reads] : printedWords(call.command ?? '');
  if (read.some((path) => INSTRUCTIONS.test(`/${path.replaceAll(sep, '/')}`))) return true;
  // What lies at or above the folder that the session started in was checked at its prompt.
  const checked = foldersUpFrom(realPath(folders[0]));
  return touchedBy(call)
    .flatMap((path) => foldersUpFrom(realPath(path)))
    .filter((folder) => !checked.includes(folder))
    .some((folder) => IN_A_SUBFOLDER.some((name) => fs.existsSync(`${folder}/${name}`)));
}

/** A read of an ordinary file, which is neither checked nor logged. */
export function isPlainRead(event: HookEvent): boolean {
  return event.type === 'call-start' && event.call.reads !== undefined && !mayLoadInstructions(event.call, event);
}
