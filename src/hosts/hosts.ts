import { MnemaError } from '../base/errors.ts';
import type { Host, Setup, Site } from './host.ts';

export const HOSTS: readonly Host[] = [
  {
    name: 'claude-code',
    program: 'claude',
    homeFolder: '.claude',
    hookFiles: /\/\.claude(\/settings(\.local)?\.json)?$/i,
    canAsk: true,
    dialect: () => import('./claude-code/dialect.ts'),
    installer: () => import('./claude-code/setup.ts'),
  },
  {
    name: 'codex',
    program: 'codex',
    homeFolder: '.codex',
    hookFiles: /\/\.codex(\/hooks\.json|\/config\.toml)?$/i,
    everywhere: true,
    async instructionNames(env) {
      return (await import('./codex/setup.ts')).instructionNames(this, env);
    },
    dialect: () => import('./codex/dialect.ts'),
    installer: () => import('./codex/setup.ts'),
  },
  {
    name: 'gemini',
    program: 'gemini',
    homeFolder: '.gemini',
    hookFiles: /\/\.gemini(\/settings\.json)?$/i,
    everywhere: true,
    async instructionNames(env) {
      return (await import('./gemini/setup.ts')).instructionNames(this, env);
    },
    dialect: () => import('./gemini/dialect.ts'),
    installer: () => import('./gemini/setup.ts'),
  },
  {
    name: 'copilot',
    program: 'copilot',
    homeFolder: '.copilot',
    hookFiles: /\/(\.copilot|\.github\/copilot)(\/hooks(\/.*)?|\/(config|settings(\.local)?)\.json)?$/i,
    everywhere: true,
    canAsk: true,
    showsNoMessages: true,
    dialect: () => import('./copilot/dialect.ts'),
    installer: () => import('./copilot/setup.ts'),
  },
  {
    name: 'opencode',
    program: 'opencode',
    homeFolder: '.config/opencode',
    hookFiles: /\/\.config\/opencode(\/plugins(\/mnema\.js)?)?$/i,
    everywhere: true,
    dialect: () => import('./opencode/dialect.ts'),
    installer: () => import('./opencode/setup.ts'),
  },
  {
    name: 'cursor',
    program: 'cursor-agent',
    homeFolder: '.cursor',
    hookFiles: /\/\.cursor(\/hooks\.json)?$/i,
    everywhere: true,
    dialect: () => import('./cursor/dialect.ts'),
    installer: () => import('./cursor/setup.ts'),
  },
  {
    name: 'hermes',
    program: 'hermes',
    homeFolder: '.hermes',
    hookFiles: /\/((\.|Local\/)hermes(\/profiles\/[^/]+)?\/config\.yaml|shell-hooks-allowlist\.json)$/i,
    editsItself: true,
    showsNoMessages: true,
    promptsGoThrough: true,
    dialect: () => import('./hermes/dialect.ts'),
    installer: () => import('./hermes/setup.ts'),
  },
  {
    name: 'openclaw',
    program: 'openclaw',
    homeFolder: '.openclaw',
    hookFiles: /\/openclaw\.json$/i,
    canAsk: true,
    editsItself: true,
    dialect: () => import('./openclaw/dialect.ts'),
    installer: () => import('./openclaw/setup.ts'),
  },
];

export function hostNamed(name = ''): Host {
  const host = HOSTS.find((it) => it.name === name.trim().toLowerCase());
  if (host) return host;
  throw new MnemaError('usage', `there is no host "${name}"`, `Name one of: ${HOSTS.map((it) => it.name).join(', ')}`);
}

export async function setupOf(host: Host, site: Site): Promise<Setup> {
  return (await host.installer()).setup(site, host);
}
