import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { connectionTo } from '../../../../harness/live/cluster/api.ts';
import { captureEvidence, type Sources } from '../../../../harness/live/modes/soak/evidence.ts';
import { judged } from '../../../support/history-verdicts.ts';
import { History } from '../../../support/history.ts';
import { suite } from '../../../support/test.ts';

const test = suite('evidence');

test('keeps what can be had, says why the rest cannot, and holds no token', async ({ folder, defer }) => {
  const server = createServer(({ url = '' }, response) =>
    url.includes('pprof') ? response.writeHead(503).end('the kubelet is down') : response.end(url),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = connectionTo(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  defer(() => (api.close(), server.close()));
  const agent: Sources['agent'] = (node) => ({
    run: async ({ argv }) => ({ exitCode: 0, stdout: `${argv[0]} on ${node} abcdef.0123456789abcdef`, stderr: '' }),
  });
  const history = new History();
  history.running({ name: 'stuck' }).delete();
  const breach = judged(history.wait(300)).breaches.find(
    ({ violation }) => violation.invariant === 'pod-leaves-terminating',
  )!;

  const saved = await captureEvidence(await folder(), breach, { api, agent });
  const read = (name: string) => readFile(join(saved, name), 'utf8');
  assert.match(saved, /evidence\/2026-01-01T\d{6}-pod-leaves-terminating-stopping$/);
  assert.match(await read('finding.json'), /"name": "stuck"/);
  assert.equal(await read('objects/pods-ns.json'), '/api/v1/namespaces/ns/pods?pretty=true');
  assert.equal(await read('worker/mounts.txt'), 'cat on worker [redacted]');
  assert.equal(await read('worker/journal.log'), 'journalctl on worker [redacted]');
  assert.match(await read('worker/kubelet-goroutines.txt'), /could not be read.*503: the kubelet is down/);
});

test.run();
