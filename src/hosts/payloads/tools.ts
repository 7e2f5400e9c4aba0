/** Turns a host's tool and its input into a call. */

import { resolve } from 'node:path';
import { sha256 } from '#crypto';
import type { Intake, ToolCall } from '../host.ts';
import { fetchedAddresses, printedWords } from './shell-command.ts';
import { nameOf, patchedPaths, recordOf, textOf } from './values.ts';

export type ToolKind = 'write' | 'patch' | 'shell' | 'read' | 'skill' | 'web';

export interface HostTools {
  /** What each tool does, and the members of its input that may say to what. */
  named: Record<string, [ToolKind, ...members: string[]]>;
  /** A regular expression for the start of the name of an MCP server's tool. */
  mcp?: string;
}

export interface ToolUse {
  name: unknown;
  input: unknown;
  /** Some hosts give none. */
  id?: unknown;
  session?: string;
  cwd: string;
  /** Gives the absolute form of a path in the input. The default starts from `cwd`. */
  locate?: (path: string) => string;
}

/** Undefined for a tool that neither writes nor loads anything. */
export function toolCall({ named, mcp }: HostTools, use: ToolUse): ToolCall | undefined {
  const { cwd, locate = (path) => resolve(cwd, path) } = use;
  const operation = nameOf(use.name) ?? '';
  const [kind, ...members] = Object.hasOwn(named, operation) ? (named[operation] ?? []) : [];
  const input = recordOf(use.input);
  // A tool with one free-form argument has that text as its input.
  const subject =
    textOf(use.input) ??
    members
      .flatMap((member) => input[member])
      .map(textOf)
      .find(Boolean);
  const id = nameOf(use.id) ?? `call-${sha256(JSON.stringify([use.session, operation, use.input])).slice(0, 16)}`;
  const call = { id, operation, cwd };
  const takesIn = (kind: Intake['kind'], name = operation): ToolCall => ({
    ...call,
    paths: [],
    intake: [{ kind, name }],
  });
  switch (kind) {
    case 'write':
      return { ...call, paths: subject ? [locate(subject)] : undefined };
    case 'patch':
      return { ...call, paths: patchedPaths(subject)?.map(locate) };
    case 'shell': {
      const fetched = fetchedAddresses(subject ?? '').map((name): Intake => ({ kind: 'web', name }));
      const intake = [...fetched, ...printedWords(subject ?? '').flatMap(skillAt)];
      return { ...call, command: subject, cwd: resolve(cwd, textOf(input.workdir ?? input.dir_path) ?? ''), intake };
    }
    case 'read':
      return { ...call, paths: [], reads: subject && locate(subject), intake: skillAt(subject ?? '') };
    case 'skill':
      return takesIn('skill', subject);
    case 'web':
      return takesIn('web', /https?:\/\/\S+/i.exec(subject ?? '')?.[0] ?? subject);
    default:
      return mcp && new RegExp(`^${mcp}`).test(operation) ? takesIn('mcp') : undefined;
  }
}

/** Some hosts have no tool for skills: the model reads a skill's file. */
function skillAt(path: string): Intake[] {
  const [file, name] = path.split(/[/\\]/).reverse();
  return file === 'SKILL.md' ? [{ kind: 'skill', name: name ?? file }] : [];
}

/** A regular expression for the tools that a hook must see before they run, or after. */
export function toolMatcher({ named, mcp }: HostTools, when: 'before' | 'after'): string {
  const skipped: ToolKind = when === 'before' ? 'web' : 'read';
  const names = Object.keys(named).filter((name) => named[name]?.[0] !== skipped);
  // Some hosts compare a plain list by whole names, and search for any other expression anywhere in the name.
  return mcp && when === 'after' ? [...names, `${mcp}.*`].join('|') : names.join('|');
}
