/** Block headers, from a Bitcoin node or an Esplora server. It is trusted to know which chain is Bitcoin's. */
import { hash } from 'node:crypto';
import * as v from 'valibot';
import { Hex32, parseAs } from '../base/json.ts';
import { outage } from '../git/network.ts';
import { ask, under } from './http.ts';

export interface HeaderSource {
  /** Tells sources apart. It can hold a password, so it is never shown. */
  address: string;
  /** The 80 bytes, in hex. */
  header(height: number): Promise<string>;
}

/** What this machine names comes before what the config does. */
export function headerSource(env: NodeJS.ProcessEnv, configured: string | undefined): HeaderSource | undefined {
  const node = env.MNEMA_BITCOIN_RPC?.trim();
  if (node) {
    const call = async (method: string, ...params: unknown[]): Promise<string> => {
      const body = JSON.stringify({ jsonrpc: '1.0', id: 'mnema', method, params });
      const reply = await ask(node, env, { body, headers: { 'content-type': 'application/json' } });
      return parseAs(v.object({ result: v.string() }), reply.toString())?.result ?? '';
    };
    return source(
      node,
      (height) => call('getblockhash', height),
      (id) => call('getblockheader', id, false),
    );
  }
  const esplora = env.MNEMA_ESPLORA?.trim() || configured;
  if (!esplora) return undefined;
  const get = async (path: string): Promise<string> => (await ask(under(esplora, path), env)).toString().trim();
  return source(
    esplora,
    (height) => get(`block-height/${height}`),
    (id) => get(`block/${id}/header`),
  );
}

function source(
  address: string,
  idAt: (height: number) => Promise<string>,
  headerOf: (id: string) => Promise<string>,
): HeaderSource {
  return {
    address,
    async header(height) {
      const id = await idAt(height);
      const header = v.is(Hex32, id) ? await headerOf(id) : '';
      if (/^[0-9a-f]{160}$/.test(header) && blockId(Buffer.from(header, 'hex')) === id) return header;
      throw outage(`its reply is not the header of block ${height}`);
    },
  };
}

/** Ids are shown with their bytes reversed. */
function blockId(header: Buffer): string {
  return hash('sha256', hash('sha256', header, 'buffer'), 'buffer')
    .reverse()
    .toString('hex');
}

/** The block's time, if this is its Merkle root. A header is a version, the previous id, the root, the time, and more. */
export function timeIfRoot(headerHex: string, root: Uint8Array): string | undefined {
  const header = Buffer.from(headerHex, 'hex');
  return header.subarray(36, 68).equals(root) ? new Date(1000 * header.readUInt32LE(68)).toISOString() : undefined;
}
