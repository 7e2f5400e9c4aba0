/** What every agent host comes down to: a dialect of hooks, and a place to set them up. */

import type { Words } from '../findings/finding.ts';
import type { Repository } from '../git/repository.ts';
import type { ToolName } from '../memory/loaded/tools.ts';
import type { CallOutcome } from '../observe/tool-calls.ts';
import type { WorkspaceOptions } from '../workspace/workspace.ts';

export interface Host {
  name: ToolName;
  /** The command that starts it. */
  program: string;
  /** Its own folder in the user's home, unless a variable moves it. */
  homeFolder: string;
  /** Matches the paths, written with `/`, of the files that hold or switch off its hooks, and of their folders. */
  hookFiles: RegExp;
  /** Its hooks are in the user's settings, and so run in every folder. */
  everywhere?: true;
  /** A hook can make it ask the person. Otherwise a call that needs consent is denied. */
  canAsk?: true;
  /** It is meant to rewrite its own instructions and skills, so such writes need no consent. */
  editsItself?: true;
  /** It shows the person nothing of a hook's answer, so the model is asked to pass that on. */
  showsNoMessages?: true;
  /** No hook can stop its prompts, so the guard stops its tool calls. */
  promptsGoThrough?: true;
  /** The names of the further instruction files that the user's own settings make it load in every project. */
  instructionNames?(env: NodeJS.ProcessEnv): Promise<string[]>;
  dialect(): Promise<Dialect>;
  installer(): Promise<{ setup(site: Site, host: Host): Setup }>;
}

/** Something that a session takes in from outside. */
export interface Intake {
  kind: 'web' | 'mcp' | 'skill';
  name: string;
}

export interface ToolCall {
  id: string;
  operation: string;
  /** The absolute paths of the files that it may write. Undefined if it may write anything. */
  paths?: string[];
  /** The paths are folders, in which it may write anything. */
  inFolders?: boolean;
  /** The absolute path of the file that it reads. */
  reads?: string;
  /** A shell command. It is never logged. */
  command?: string;
  /** The folder that the command starts in. */
  cwd?: string;
  intake?: Intake[];
}

export interface HookContext {
  /** The host that runs the session, where that is not the one whose hook it runs. */
  ranBy?: string;
  agent: string;
  session?: string;
  /** The session that started this one. */
  parent?: string;
  transcript?: string;
  /** Where the session works. The first is the folder that it was started in. */
  folders: [string, ...string[]];
  /** Other folders that it loads from. */
  memory?: string[];
}

export type HookMoment =
  | { type: 'session-start' | 'subagent-start' | 'turn-end' | 'session-end' }
  /** `finished` is the background call whose end the prompt reports. */
  | { type: 'prompt'; finished?: string }
  /** The host is about to load a skill or settings, with no tool call. */
  | { type: 'load'; intake?: Intake[] }
  | { type: 'call-start'; call: ToolCall }
  | { type: 'call-end'; call: ToolCall; outcome: CallOutcome };

export type HookEvent = HookContext & HookMoment;

export interface HookAnswer {
  /** Why the prompt or the call must not go on. */
  block?: string;
  /** Why the person must agree to the call. */
  ask?: string;
  /** What is wrong with the files that the host loads. */
  warning?: { person?: string; model?: string };
}

export type HookPayload = Record<string, unknown>;

export interface Dialect {
  /** Undefined for a payload that is of no concern. `named` are the folders that the hook's command names. */
  read(payload: HookPayload, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined;
  /** What to print, as JSON. A block for which there is nothing to print is given by exit code 2. */
  reply(answer: HookAnswer, event: HookEvent, payload: HookPayload): object | undefined;
}

/** One host's installation for one folder. */
export interface Setup {
  /** The project, or the host's own workspace. It gets a trail, unless it has one, and the skill. */
  folder: string;
  /** What a new trail tracks there. Undefined for a project: it gets the usual policy, and its links are not trusted. */
  patterns?: string;
  /** Further folders that hold this folder's memory, each with a trail of its own. */
  memory?: { folder: string; patterns: string }[];
  userFiles?: UserFiles[];
  /** The folders that the hook's command names. */
  named?: string[];
  skill: string;
  settings: string;
  /** `hook` is the command that the host is to run. Both return the text of the settings. */
  addHooks(text: string, hook: readonly string[]): string;
  removeHooks(text: string): string;
  /** The events whose hook is absent, or is not what `addHooks` writes. */
  missingHooks(text: string, hook: readonly string[]): string[];
  /** Why the host would not run hooks that are in its settings. `tracked` are the absolute paths of the folder's tracked files. */
  obstacle?(text: string, hook: readonly string[], tracked: readonly string[]): Words | undefined;
}

/** What a host loads from a folder of the user's, as patterns relative to that folder. */
export interface UserFiles {
  folder: string;
  critical: string[];
  /** Memory, and what the host updates by itself. */
  normal?: string[];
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
