import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parseAuditEntry } from '../../../harness/agent/observers/audit-entry.ts';
import { observeAudit } from '../../../harness/agent/observers/audit.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { suite } from '../../support/test.ts';

const test = suite('audit log');

const entry = (changes: object = {}, name = 'web') =>
  JSON.stringify({
    stage: 'ResponseComplete',
    verb: 'delete',
    requestURI: '/api/v1/namespaces/n/pods/web',
    user: { username: 'kubernetes-admin' },
    objectRef: { resource: 'pods', namespace: 'n', name },
    responseStatus: { code: 200 },
    requestReceivedTimestamp: '2020-01-01T00:00:00.100000Z',
    stageTimestamp: '2020-01-01T00:00:00.125000Z',
    ...changes,
  });
const request = (changes: object) => parseAuditEntry(entry(changes))?.request;
const EVICTION = { verb: 'create', objectRef: { resource: 'pods', subresource: 'eviction', name: 'web' } };

test("reads a real API server's entry", () => {
  const deletion = parseAuditEntry(readFileSync(new URL('audit-1.34.3.jsonl', import.meta.url), 'utf8'));
  assert.ok(deletion);
  const { verb, namespace, name, user, grace, code } = deletion.request;
  assert.deepEqual([verb, namespace, name, user, grace, code], ['delete', 'default', 'a', 'kubernetes-admin', 3, 200]);
  assert.equal(deletion.answeredAt - deletion.receivedAt, 29);
});

test('the grace period is the one that the server reads', () => {
  assert.equal(request({ requestObject: { gracePeriodSeconds: 0 } })?.grace, 0);
  assert.equal(request({ requestURI: '/x?gracePeriodSeconds=5' })?.grace, 5);
  assert.equal(request({ requestURI: '/x?gracePeriodSeconds=5', requestObject: {} })?.grace, undefined);
  const eviction = request({ ...EVICTION, requestObject: { deleteOptions: { gracePeriodSeconds: 7 } } });
  assert.deepEqual([eviction?.verb, eviction?.grace], ['evict', 7]);
});

test('dry runs and other requests are left out', () => {
  assert.equal(request({ requestObject: { dryRun: ['All'] } }), undefined);
  assert.equal(request({ requestURI: '/x?dryRun=All' }), undefined);
  assert.equal(request({ ...EVICTION, requestURI: '/x?dryRun=All', requestObject: {} }), undefined);
  assert.equal(request({ verb: 'create' }), undefined);
  assert.equal(request({ objectRef: { resource: 'secrets' } }), undefined);
});

test('each entry is read once, across rotations and a restart', async ({ folder }) => {
  const path = await folder();
  const log = join(path, 'audit.log');
  const names: unknown[] = [];
  const append = (event: NodeReport) => event.kind === 'audit' && names.push(event.name);
  const start = () => observeAudit(log, { append, stampFor: (at) => at }, stateIn(join(path, 'state')), () => {});
  const write = (name: string) => appendFileSync(log, `${entry({}, name)}\n`);
  const poll = start();
  poll();
  write('a');
  poll();
  write('b');
  renameSync(log, join(path, 'audit-1.log'));
  write('c');
  poll();
  write('d');
  renameSync(log, join(path, 'audit-2.log'));
  write('e');
  start()();
  assert.deepEqual(names, ['a', 'b', 'c', 'd', 'e']);
});

test("reads a controller's write, and nobody else's", () => {
  const user = { username: 'system:serviceaccount:kube-system:pvc-protection-controller' };
  const target = { resource: 'persistentvolumeclaims', namespace: 'n', name: 'data' };
  const update = { verb: 'update', objectRef: target };
  const write = { kind: 'write', controller: 'pvc-protection-controller', verb: 'update', ...target };
  assert.deepEqual(request({ ...update, user }), write);
  for (const other of [{}, { user, verb: 'get' }, { user, responseStatus: { code: 409 } }])
    assert.equal(request({ ...update, ...other }), undefined);
});

test.run();
