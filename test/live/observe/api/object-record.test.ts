import assert from 'node:assert/strict';
import { toObjectRecord } from '../../../../harness/live/observe/api/object-record.ts';
import { toLabels } from '../../../../harness/live/observe/api/records.ts';
import { suite } from '../../../support/test.ts';

const test = suite('API object records');

const metadata = { uid: 'u', namespace: 'n', name: 'it' };
const recorded = (kind, object) => JSON.parse(JSON.stringify(toObjectRecord(kind, { metadata, ...object })));

test("a ConfigMap's data is not kept", () => {
  assert.deepEqual(recorded('ConfigMap', { data: { a: 'b' } }), { ...metadata, kind: 'ConfigMap' });
});

test('a Job keeps its true conditions, and not its template', () => {
  const conditions = [
    { type: 'Suspended', status: 'False' },
    { type: 'Failed', status: 'True', reason: 'DeadlineExceeded' },
  ];
  const { job } = recorded('Job', { spec: { managedBy: 'example.com/queue', template: {} }, status: { conditions } });
  assert.deepEqual(job, {
    parallelism: 1,
    foreign: true,
    counts: { active: 0 },
    ended: { succeeded: 0, failed: 0 },
    conditions: { Failed: 'DeadlineExceeded' },
  });
});

test("an owner of another group is not taken for Kubernetes' own kind of that name", () => {
  const ownerReferences = ['apps/v1', 'example.com/v1'].map((apiVersion) => ({
    apiVersion,
    kind: 'StatefulSet',
    uid: 'o',
  }));
  const { owners } = recorded('Service', { metadata: { ownerReferences } });
  assert.deepEqual(
    owners.map(({ kind }) => kind),
    ['StatefulSet', 'StatefulSet.example.com'],
  );
});

test("a budget's selector meets a pod's labels by their digests, and a stale status asks for nothing", () => {
  const labels = { application: 'storefront' };
  const status = { observedGeneration: 1, desiredHealthy: 2 };
  const { budget } = recorded('PodDisruptionBudget', {
    metadata: { generation: 2 },
    spec: { selector: { matchLabels: labels } },
    status,
  });
  const [[key, value]] = Object.entries(toLabels({ labels }));
  assert.deepEqual(budget, { selector: [{ key, values: [value] }], spec: {} });
  assert.doesNotMatch(key + value, /application|storefront/);
});

test("a Deployment's maxUnavailable is rounded down, but not to where it could do nothing", () => {
  const allowed = (maxSurge) =>
    recorded('Deployment', { spec: { replicas: 3, strategy: { rollingUpdate: { maxSurge, maxUnavailable: '25%' } } } })
      .rollout.maxUnavailable;
  assert.deepEqual(['25%', 0].map(allowed), [0, 1]);
});

test("a StatefulSet's revision meets its pods' label, once its status has caught up", () => {
  const revision = (generation) =>
    recorded('StatefulSet', { metadata: { generation }, status: { observedGeneration: 1, updateRevision: 'it-5d' } })
      .revision;
  assert.deepEqual([1, 2].map(revision), [...Object.values(toLabels({ labels: { hash: 'it-5d' } })), undefined]);
});

test.run();
