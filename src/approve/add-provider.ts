import * as v from 'valibot';
import { createGist } from '../anchor/gist.ts';
import { tryAddress } from '../anchor/try-address.ts';
import { MnemaError } from '../base/errors.ts';
import { withSafePath } from '../disk/programs.ts';
import { isOutage } from '../git/network.ts';
import { AnchorPins } from '../home/anchor-pins.ts';
import { ProviderConfig, providerId } from '../memory/providers.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { changeConfig, readyToChangeConfig } from './change-config.ts';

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
export async function addProvider(
  workspace: Workspace,
  input: ProviderInput,
  { offline = false } = {},
): Promise<ProviderConfig> {
  // The stand-in lets a gist's other options be checked before one is created.
  const creates = input.provider === 'gist' && input.url === undefined;
  const checked = checkProvider(creates ? { ...input, url: '/gist' } : input);
  const basis = await readyToChangeConfig(workspace, 'add an anchor provider');
  const { store, settings } = basis;

  const url = creates ? await createGist(store.project, workspace.root, workspace.env) : checked.url;
  const config = checkProvider({ ...checked, url });
  if (!creates && !offline) await requireAnswer(workspace, config);
  const others = settings.config.anchors.filter((other) => providerId(other) !== providerId(config));
  await changeConfig(workspace, basis, { anchors: [...others, config] }, `Anchor with ${config.provider}`);
  await new AnchorPins(store).addProviders([config], 'named');
  return config;
}

/** Every machine that sees a provider goes on asking it, so a mistyped address must not get into the config. */
async function requireAnswer({ root, home, env }: Workspace, config: ProviderConfig): Promise<void> {
  try {
    await tryAddress(config, home, withSafePath(env, [root]));
  } catch (error) {
    if (!isOutage(error)) throw error;
    const remedy = 'Check the address and the network. To add it without trying it, give --offline';
    throw new MnemaError('unchecked', `${config.url} was not added: ${error.message}`, remedy, error);
  }
}
