/** What every agent host comes down to: a dialect of hooks, and a place to set them up. */

import type { Words } from '../findings/finding.ts';
import type { Repository } from '../git/repository.ts';
import type { CallOutcome } from '../observe/tool-calls.ts';
import type { WorkspaceOptions } from '../workspace/workspace.ts';

export interface ToolCall {
  id: string;
  operation: string;
  /** The absolute paths of the files that it may write. Undefined if it may write anything. */
  paths?: string[];
  /** The paths are folders, in which it may write anything. */
  inFolders?: boolean;
  /** A shell command. It is never logged. */
  command?: string;
  /** The folder that the command starts in. */
  cwd?: string;
}

export type HookEvent = {
  agent: string;
  session?: string;
  /** Where the host keeps memory. The first is the one that it was set up in. */
  folders: string[];
} & (
  | { type: 'call-start'; call: ToolCall }
  | { type: 'call-end'; call: Pick<ToolCall, 'id' | 'paths'>; outcome: CallOutcome }
  | { type: 'verify' | 'turn-end' | 'session-end' }
);

export interface HookAnswer {
  /** Why the person must agree to the call: it writes a critical file, or it runs a command of mnema that is theirs. */
  consent?: { about: 'file' | 'command'; reason: string };
  /** What is wrong with the memory, for the person and for the model. */
  warning?: { person: string; model?: string };
}

export interface Dialect {
  /** Undefined for a payload that is of no concern. `folders` are those named at installation. */
  read(payload: Record<string, unknown>, folders: string[], env: NodeJS.ProcessEnv): HookEvent | undefined;
  /** What to print, as JSON. */
  reply(answer: HookAnswer, payload: Record<string, unknown>): object | undefined;
}

/** One host's installation for one folder. */
export interface Setup {
  /** The first gets the skill. Each gets a trail with these patterns, unless it has one. */
  trails: [Home, ...Home[]];
  skill: string;
  settings: string;
  /** The first folder is a project's, so its links are not to be trusted, and the settings must stay out of git. */
  inProject?: boolean;
  /** Both return the text of the settings. `hook` is the command that the host is to run. */
  addHooks(text: string, hook: readonly string[]): string;
  removeHooks(text: string): string;
  /** Why the host would not run hooks that are in its settings. */
  obstacle?(text: string, hook: readonly string[]): Words | undefined;
}

export interface Home {
  folder: string;
  patterns: string;
}

export interface Site {
  /** The current folder, and the one that the user named. */
  current: string;
  named?: string;
  /** That of the named folder, if the caller has asked git about it already. */
  repository?: Repository;
  env: NodeJS.ProcessEnv;
  options: WorkspaceOptions;
}
