import { once } from 'node:events';
import fs from 'node:fs';
import { createServer, type Server } from 'node:http';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import { listFolder, makeFolder } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { type Endpoint, formatAddress, LOOPBACK } from '../identity/signer-protocol.ts';
import { defaultHome } from '../workspace/default-home.ts';
import { realFolder } from '../workspace/find-trail.ts';
import { Workspace } from '../workspace/workspace.ts';
import { ApprovalQueue, type Person } from './approval-queue.ts';
import { Authenticator } from './authenticate.ts';
import { Nonces } from './nonces.ts';
import { OwnTrail } from './own-trail.ts';
import { PolicyCopy } from './policy-copy.ts';
import { Service } from './service.ts';
import { tokenSecret } from './token.ts';

/** For the request to arrive. The answer may take as long as a person does. */
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 5000 };

export interface SignerOptions {
  endpoint: Endpoint;
  /** Undefined if there is nobody to ask. */
  person?: Person;
  onListening(address: string, trailFolder: string, projects: string[]): void;
  /** Once it settles, the signer hangs up on its callers, seals its trail and returns. */
  stopped: Promise<unknown>;
}

/** Serves the projects of this machine's home. There is one signer to a home, since they share no nonces. */
export async function serve(options: SignerOptions): Promise<void> {
  const home = defaultHome();
  const folder = join(home, 'signer');
  makeFolder(folder);
  const env = { ...process.env, MNEMA_SECRET: undefined, MNEMA_TRUST: undefined };
  const workspace = new Workspace(realFolder(folder), { home, env, actor: 'signer' });
  const ran = await new Lock(join(folder, 'signer.lock')).holdIfFree(() => run(workspace, options).then(() => true));
  if (!ran) throw new MnemaError('busy', `a signer is running from ${home} already`, 'Stop it first');
}

async function run(workspace: Workspace, { endpoint, person, onListening, stopped }: SignerOptions): Promise<void> {
  const { home, root } = workspace;
  const authenticator = new Authenticator(home, await tokenSecret(home), new Nonces(join(root, 'nonces')));
  const trail = await OwnTrail.open(workspace);
  const service = new Service({ workspace, authenticator, trail, approvals: person && new ApprovalQueue(person) });
  const underWay = new Set<Promise<unknown>>();
  const server = createServer(TIMEOUTS, (request, response) => {
    const handled: Promise<unknown> = service.handle(request, response).finally(() => underWay.delete(handled));
    underWay.add(handled);
  });
  const projects = listFolder(join(home, 'projects')).filter((id) => new PolicyCopy(workspace.storeOf(id)).exists());
  onListening(await listen(server, endpoint), root, projects);
  await stopped;
  server.close().closeAllConnections();
  await Promise.all(underWay);
  await trail.close();
}

/** Any user may connect: it is the token that admits a caller. */
async function listen(server: Server, endpoint: Endpoint): Promise<string> {
  try {
    if ('path' in endpoint) await clearSocket(endpoint.path);
    await once(server.listen({ ...endpoint, readableAll: true, writableAll: true }), 'listening');
  } catch (error) {
    const problem = `the signer cannot listen at ${formatAddress(endpoint)}: ${messageOf(error)}`;
    throw new MnemaError('signer', problem, 'Choose an address that is free, and that this user may use', error);
  }
  const bound = server.address();
  return formatAddress(bound && typeof bound === 'object' ? { host: LOOPBACK, port: bound.port } : endpoint);
}

/** A signer that was killed leaves its socket behind. Nothing else is removed. */
async function clearSocket(path: string): Promise<void> {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = connect(path);
  const failure = await once(probe, 'connect').catch(systemCode);
  probe.destroy();
  if (failure === 'ECONNREFUSED') fs.unlinkSync(path);
}
