/** Hooks in a JSON file, as `hooks.<event>`: a list of commands, or of groups that each have a list of `hooks`. */
import { isDeepStrictEqual } from 'node:util';
import { JsonSettings } from '../../disk/json-settings.ts';
import type { Setup } from '../host.ts';
import type { HookTable } from '../payloads/command-hooks.ts';
import { toolMatcher } from '../payloads/tools.ts';
import { recordOf } from '../payloads/values.ts';
import { isHookEntry } from './hook-command.ts';

export interface HookSlot {
  event: string;
  /** The command that the host is to run. */
  hook: readonly string[];
  /** For an event around a tool call, the tools that mnema must see. */
  matcher?: string;
  /** The hook decides whether something may go on, so its failure must block. */
  mustRun: boolean;
}

export type HookEditor = Pick<Setup, 'settings' | 'addHooks' | 'removeHooks' | 'missingHooks'>;

/** `entryFor` gives the item of one event's list. `version` is what the file must state, if it must. */
export function jsonHooks(
  settings: string,
  table: HookTable,
  entryFor: (slot: HookSlot) => object,
  version?: number,
): HookEditor {
  const entries = (hook: readonly string[]): [event: string, entry: unknown][] =>
    Object.entries(table.events).map(([event, moment]) => {
      const matcher = moment.startsWith('call-')
        ? toolMatcher(table.tools, moment === 'call-start' ? 'before' : 'after')
        : undefined;
      const entry = entryFor({ event, hook, matcher, mustRun: ['prompt', 'load', 'call-start'].includes(moment) });
      return [event, JSON.parse(JSON.stringify(entry))];
    });
  return {
    settings,
    removeHooks(text) {
      const json = new JsonSettings(settings, text);
      for (const event of Object.keys(table.events)) removeEntries(json, ['hooks', event], table.host);
      return json.text;
    },
    addHooks(text, hook) {
      const json = new JsonSettings(settings, text);
      if (version !== undefined && json.get(['version']) === undefined) json.add(['version'], version);
      for (const [event, entry] of entries(hook)) {
        // An entry that is right keeps its place, since Codex trusts each hook, the user's too, by its position.
        const ours = json.items(['hooks', event]).filter((it) => isHookEntry(it, table.host));
        if (ours.length === 1 && includes(ours[0], entry)) continue;
        removeEntries(json, ['hooks', event], table.host);
        json.append(['hooks', event], entry);
      }
      return json.text;
    },
    missingHooks(text, hook) {
      const json = new JsonSettings(settings, text);
      const has = (event: string, entry: unknown): boolean =>
        json.items(['hooks', event]).some((it) => includes(it, entry));
      return entries(hook).flatMap(([event, entry]) => (has(event, entry) ? [] : [event]));
    },
  };
}

/** A person may have put hooks of their own into mnema's group. */
function includes(found: unknown, entry: unknown): boolean {
  const [{ hooks: theirs, ...group }, { hooks: ours, ...wanted }] = [recordOf(found), recordOf(entry)];
  const hasAll = [ours ?? []].flat().every((hook) => [theirs].flat().some((it) => isDeepStrictEqual(it, hook)));
  return hasAll && isDeepStrictEqual(group, wanted);
}

function removeEntries(json: JsonSettings, list: (string | number)[], host: string): void {
  for (const [index, entry] of [...json.items(list).entries()].reverse()) {
    const { hooks } = recordOf(entry);
    const isMixed = Array.isArray(hooks) && !hooks.every((hook) => isHookEntry(hook, host));
    if (isMixed) removeEntries(json, [...list, index, 'hooks'], host);
    else if (isHookEntry(entry, host)) json.remove([...list, index]);
  }
}
