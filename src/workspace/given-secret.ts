/** The secret that a run is handed in `MNEMA_SECRET`, beside what the machine's home holds. */
import { hex } from '@scure/base';
import { type Collection, decodeEnvelope, type Envelope } from '../auth/envelope.ts';
import { MnemaError } from '../base/errors.ts';
import { type HmacKey, hmacKey } from '../chain/event.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Workspace } from './workspace.ts';

/** Of several projects' secrets, that of the folder's project; or else any, which is then another project's. */
export function environmentEnvelope(workspace: Workspace): Envelope | undefined {
  const given = decodeGiven(workspace.env.MNEMA_SECRET);
  if (given?.role !== 'collection') return given;
  const claimed = workspace.claimedProject()?.id;
  return given.projects.find(({ project }) => project === claimed) ?? given.projects[0];
}

/** A writer asks for the secret several times at each append. */
let lastDecoded: { text: string; given: Envelope | Collection } | undefined;

function decodeGiven(text: string | undefined): Envelope | Collection | undefined {
  if (!text?.trim()) return undefined;
  try {
    if (lastDecoded?.text !== text) lastDecoded = { text, given: decodeEnvelope(text) };
    return lastDecoded.given;
  } catch (error) {
    if (!(error instanceof MnemaError)) throw error;
    throw new MnemaError(error.code, `MNEMA_SECRET: ${error.message}`, error.remedy);
  }
}

export function envelopeFor(workspace: Workspace, store: ProjectStore): Envelope | undefined {
  const envelope = environmentEnvelope(workspace);
  return envelope?.project === store.project ? envelope : undefined;
}

/** None for a stranger. */
export function heldHmacKeys(workspace: Workspace, store: ProjectStore): HmacKey[] {
  const given = envelopeFor(workspace, store)?.hmac.map((key) => hex.decode(key)) ?? [];
  return [...store.secrets.hmacKeys(), ...given].map(hmacKey);
}
