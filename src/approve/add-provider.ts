import * as v from 'valibot';
import { sha256 } from '#crypto';
import { createGist } from '../anchor/gist.ts';
import { MnemaError } from '../base/errors.ts';
import { isRecord, parseJson } from '../base/json.ts';
import { CONFIG } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { checkFolder } from '../check/check.ts';
import { settingsText } from '../check/settings.ts';
import { writeInFolder } from '../disk/safe-write.ts';
import { AnchorPins } from '../home/anchor-pins.ts';
import { appendKey, identityFor, requireMember } from '../identity/credentials.ts';
import { formatConfig } from '../memory/config.ts';
import { ProviderConfig, providerId } from '../memory/providers.ts';
import { requireSound } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { record } from './record.ts';
import { checkSettings } from './signatures.ts';

/** A provider as a person gave it, not checked yet. A gist with no address is created. */
export type ProviderInput = { provider: string } & Partial<Record<'url' | 'ca' | 'chain' | 'esplora', string>>;

/** Errors name the command and the option that gave the address. */
export function checkProvider(input: ProviderInput, command = 'anchor-add', urlOption = 'url'): ProviderConfig {
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
  const result = v.safeParse(ProviderConfig, given);
  const refuse = (problem: string): never => {
    throw new MnemaError('usage', problem, `See: mnema ${command} --help`);
  };
  if (!result.success) {
    const name = v.getDotPath(result.issues[0]);
    return refuse(
      `${name === 'provider' ? 'the provider' : `--${name === 'url' ? urlOption : name}`} ${result.issues[0].message}`,
    );
  }
  const stray = Object.keys(given).find((name) => !(name in result.output));
  return stray === undefined ? result.output : refuse(`--${stray} does not apply to ${input.provider}`);
}

/** Adds a provider to the config, or replaces the one at its address, and signs that change and nothing else. */
export async function addProvider(workspace: Workspace, input: ProviderInput): Promise<ProviderConfig> {
  // The stand-in lets a gist's other options be checked before one is created.
  const creates = input.provider === 'gist' && input.url === undefined;
  const checked = checkProvider(creates ? { ...input, url: '/gist' } : input);
  appendKey(workspace);
  const basis = requireSound(await checkFolder(workspace, { trailOnly: true }));
  const { store, trail, settings } = basis;
  requireMember(await identityFor(workspace, store, trail), 'add an anchor provider');
  // Asked now so that no gist is created in vain, and again at the last moment.
  signedBytes(workspace, settings.texts.config);

  const url = creates ? await createGist(store.project, workspace.root, workspace.env) : checked.url;
  const config = checkProvider({ ...checked, url });
  const others = settings.config.anchors.filter((other) => providerId(other) !== providerId(config));
  const signed = parseJson(settings.texts.config.join().trim());
  const text = formatConfig({ ...(isRecord(signed) ? signed : {}), anchors: [...others, config] });
  checkSettings(CONFIG, text);
  await signConfig(workspace, signedBytes(workspace, settings.texts.config), text, `Anchor with ${config.provider}`);
  await new AnchorPins(store).addProviders([config], 'named');
  return config;
}

/** The config's bytes, if they are the signed ones. */
function signedBytes({ tree }: Workspace, texts: readonly string[]): Uint8Array {
  const bytes = readOne(tree, CONFIG, LIMITS.settingsBytes);
  if (bytes && texts.length === 1 && settingsText(CONFIG, bytes) === texts[0]) return bytes;
  throw new MnemaError(
    'not-allowed',
    `${CONFIG} is not as it was signed, and adding a provider would sign that too`,
    `Look: mnema diff ${CONFIG}. Then sign it (mnema record ${CONFIG}) or put it back (mnema restore ${CONFIG})`,
  );
}

async function signConfig(workspace: Workspace, before: Uint8Array, text: string, message: string): Promise<void> {
  writeInFolder(workspace.root, CONFIG, text);
  try {
    const { moved, declined } = await record(workspace, {
      exactly: new Map([[CONFIG, sha256(text)]]),
      message,
    });
    if (declined) throw new MnemaError('declined', declined.message, declined.remedy);
    if (moved.length > 0) throw new MnemaError('busy', `${CONFIG} changed meanwhile`, 'Run this again');
  } catch (error) {
    const now = readOne(workspace.tree, CONFIG, LIMITS.settingsBytes);
    if (now && settingsText(CONFIG, now) === text) writeInFolder(workspace.root, CONFIG, before);
    throw error;
  }
}
