import { MnemaError } from '../base/errors.ts';
import type { Dialect, Setup, Site } from './host.ts';

export interface Host {
  name: string;
  dialect(): Promise<Dialect>;
  setup(site: Site): Promise<Setup>;
}

export const HOSTS: readonly Host[] = [
  {
    name: 'claude-code',
    dialect: () => import('./claude-code/dialect.ts'),
    setup: async (site) => (await import('./claude-code/setup.ts')).setup(site),
  },
  {
    name: 'hermes',
    dialect: () => import('./hermes/dialect.ts'),
    setup: async (site) => (await import('./hermes/setup.ts')).setup(site),
  },
  {
    name: 'openclaw',
    dialect: () => import('./openclaw/dialect.ts'),
    setup: async (site) => (await import('./openclaw/setup.ts')).setup(site),
  },
];

export function hostNamed(name = ''): Host {
  const host = HOSTS.find((it) => it.name === name.trim().toLowerCase());
  if (host) return host;
  throw new MnemaError('usage', `there is no host "${name}"`, `Name one of: ${HOSTS.map((it) => it.name).join(', ')}`);
}
