import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, Socket, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { observeReachability } from '../../../harness/agent/observers/reachability.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { until } from '../../live/observe/until.ts';
import { suite } from '../../support/test.ts';

const test = suite('reachability');

function start(folder: string, server: string, open?: () => Socket) {
  const told: boolean[] = [];
  const kubeconfig = join(folder, 'kubelet.conf');
  writeFileSync(kubeconfig, `clusters:\n- cluster:\n    server: https://${server}\n`);
  const report = (event: NodeReport) => event.kind === 'reachability' && told.push(event.reachable);
  return { told, ...observeReachability(report, kubeconfig, open) };
}

test('a server that stops listening is told once, and stands in a census', async ({ defer, folder, signal }) => {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close());
  const { told, tick, standing } = start(await folder(), `127.0.0.1:${(server.address() as AddressInfo).port}`);
  await until(signal, () => (tick(), told.length === 1));
  assert.deepEqual(standing(), []);
  server.close();
  await until(signal, () => (tick(), told.length === 2));
  assert.deepEqual([told, standing()], [[true, false], [{ kind: 'reachability', reachable: false }]]);
});

test('silence counts after twenty ticks, and a name that is slow to resolve never does', async ({ folder }) => {
  const byAddress = start(await folder(), '127.0.0.1:1', () => new Socket());
  const byName = start(await folder(), 'localhost:1', () => new Socket());
  const counts = Array.from({ length: 100 }, () => (byAddress.tick(), byName.tick(), byAddress.told.length));
  assert.deepEqual([counts.indexOf(1), byAddress.told, byName.told], [20, [false], []]);
});

test.run();
