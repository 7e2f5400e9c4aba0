/** The publishers of skills that the signed config names. */
import * as v from 'valibot';
import { MnemaError } from '../base/errors.ts';
import { Publisher } from '../memory/config.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { changeConfig, readyToChangeConfig } from './change-config.ts';

const isNamed = ({ name }: Publisher, wanted: string): boolean => name.toLowerCase() === wanted.trim().toLowerCase();

/** Adds a publisher, or replaces the one of that name. */
export async function trustPublisher(workspace: Workspace, given: Publisher): Promise<Publisher> {
  const { success, output: publisher, issues } = v.safeParse(Publisher, given);
  if (!success) throw new MnemaError('usage', `the name ${issues[0].message}`, 'See: mnema skill trust --help');
  const basis = await readyToChangeConfig(workspace, 'trust a publisher');
  const publishers = [...basis.settings.config.publishers.filter((it) => !isNamed(it, publisher.name)), publisher];
  await changeConfig(workspace, basis, { publishers }, `Trust the publisher ${publisher.name}`);
  return publisher;
}

export async function removePublisher(workspace: Workspace, name: string): Promise<void> {
  const basis = await readyToChangeConfig(workspace, 'stop trusting a publisher');
  const all = basis.settings.config.publishers;
  const publishers = all.filter((it) => !isNamed(it, name));
  if (publishers.length === all.length) {
    const remedy = `The trusted publishers are: ${all.map((it) => it.name).join(', ') || 'none'}`;
    throw new MnemaError('usage', `no publisher is named ${name}`, remedy);
  }
  await changeConfig(workspace, basis, { publishers }, `Stop trusting the publisher ${name.trim()}`);
}
