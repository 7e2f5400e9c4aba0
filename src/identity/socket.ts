import { connect, type NetConnectOpts } from 'node:net';

const LONGEST_REPLY = 256 * 1024;

/**
 * Sends one request and returns the reply, as soon as `read` can make one of what has arrived. The
 * sending half stays open meanwhile, so the other side can tell when this process has gone.
 */
export function exchange<Reply>(
  to: NetConnectOpts,
  request: readonly (Uint8Array | string)[],
  patienceMs: number,
  read: (received: Buffer) => Reply | undefined,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    let received = Buffer.alloc(0);
    const socket = connect(to);
    socket.setTimeout(patienceMs, () => socket.destroy(new Error(`no answer in ${patienceMs / 1000} seconds`)));
    socket.on('data', (part) => {
      received = Buffer.concat([received, part]);
      const reply = read(received);
      if (reply !== undefined) {
        resolve(reply);
        socket.destroy();
      } else if (received.length > LONGEST_REPLY) socket.destroy(new Error('its answer is too long'));
    });
    socket.on('error', reject);
    socket.on('close', () => reject(new Error('it hung up without an answer')));
    // One write: the other side may answer and close once it has the first part, and a later write would then fail.
    socket.cork();
    for (const part of request) socket.write(part);
    socket.uncork();
  });
}
