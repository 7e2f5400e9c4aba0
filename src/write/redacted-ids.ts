/** An id that holds a secret is logged as a keyed digest, so that its events still group and a member still finds them. */
import { hex } from '@scure/base';
import { hmacWith } from '#crypto';
import type { HmacKey } from '../chain/event.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { heldHmacKeys } from '../identity/credentials.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from './redact.ts';

const DIGITS = 16;

/**
 * A digest that only holders of the secret can compute. Its key is derived for one purpose, so no
 * digest is ever the MAC of an event, and every event starts with `{`, so no MAC is that key.
 */
export function keyedDigester(key: HmacKey, purpose: string): (text: string) => string {
  return hmacWith(hex.decode(key.mac(`mnema ${purpose} key`)));
}

/** `founding` is the project's first HMAC key, which every envelope holds: an id keeps its digest through a rotation. */
export function idRedactor(redactor: Redactor, founding: HmacKey): (id: string) => string {
  const digest = keyedDigester(founding, 'id');
  return (id) => (redactor.redact(id) === id ? id : `redacted:${digest(id).slice(0, DIGITS)}`);
}

/** What to search the trail for, given an id as its owner knows it. Without the secret that is the id itself. */
export async function loggedId(workspace: Workspace, id: string): Promise<string> {
  const project = workspace.claimedProject()?.id;
  const isPinnedOne = project !== undefined && project === (workspace.place.pin?.project ?? project);
  const [founding] = isPinnedOne ? heldHmacKeys(workspace, workspace.storeOf(project)) : [];
  if (!founding || id.startsWith('redacted:')) return id;
  return idRedactor(new Redactor((await settingsInForce(workspace)).config.redact), founding)(id);
}
