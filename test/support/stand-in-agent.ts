import { join } from 'node:path';
import { serveControl, type Handlers } from '../../harness/agent/control.ts';
import { CONTROL_SOCKET, SPOOL_FOLDER } from '../../harness/agent/paths.ts';
import { monotonicMs } from '../../harness/agent/spool-format.ts';
import { Spool } from '../../harness/agent/spool.ts';

/** A real spool and control socket, of an agent that sees nothing. It answers a census, and what `handlers` do. */
export async function standInAgent(
  exchange: string,
  defer: (cleanUp: () => unknown) => void,
  handlers: object,
): Promise<Spool> {
  const spool = new Spool(join(exchange, SPOOL_FOLDER), 'boot');
  const heartbeat = setInterval(() => spool.heartbeat(monotonicMs()), 20);
  function census() {
    const seq = spool.nextSeq;
    spool.append({ kind: 'census', mounts: [], containers: [], holdings: [] });
    return { seq };
  }
  // As an agent does when it starts.
  census();
  const control = await serveControl(join(exchange, CONTROL_SOCKET), { census, ...handlers } as unknown as Handlers);
  defer(() => (clearInterval(heartbeat), spool.close(), control.close().closeAllConnections()));
  return spool;
}
