import assert from 'node:assert/strict';
import { toPodRecord } from '../../../../harness/live/observe/api/pod-record.ts';
import { toNodeRecord, toVolumeRecord } from '../../../../harness/live/observe/api/records.ts';
import { suite } from '../../../support/test.ts';

const test = suite('API records');
const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

test('a container has an id and an exit code only from its current state', () => {
  const id = `containerd://${'ab'.repeat(32)}`;
  const { containers, deletionGrace } = toPodRecord({
    metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' },
    spec: {
      initContainers: [{ name: 'init' }, { name: 'side', restartPolicy: 'Always', lifecycle: { preStop: {} } }],
      containers: [{ name: 'crashing' }],
    },
    status: {
      initContainerStatuses: [{ name: 'init', containerID: id, state: { terminated: { exitCode: 0 } } }],
      containerStatuses: [
        {
          name: 'crashing',
          containerID: id,
          state: { waiting: { reason: 'Off' } },
          lastState: { terminated: { exitCode: 1 } },
        },
      ],
    },
  } as never);
  assert.equal(deletionGrace, 0);
  assert.deepEqual(plain(containers.map((each) => ({ ...each, revision: undefined }))), [
    { name: 'init', role: 'init', state: 'terminated', id: 'ababababababa', exitCode: 0 },
    { name: 'side', role: 'sidecar', preStop: true },
    { name: 'crashing', role: 'main', state: 'waiting', reason: 'Off', lastState: { exitCode: 1 } },
  ]);
});

test('of a termination message, only that there is one is kept', () => {
  const ended = { terminated: { exitCode: 1, message: 'secret' } };
  const record = toPodRecord({
    spec: { containers: [{ name: 'main' }] },
    status: { containerStatuses: [{ name: 'main', state: ended, lastState: ended }] },
  } as never);
  const { hasMessage, lastState } = record.containers[0];
  assert.deepEqual([hasMessage, lastState?.hasMessage], [true, true]);
  assert.doesNotMatch(JSON.stringify(record), /secret/);
});

test('a container has a new revision only after a change that restarts it', () => {
  const revision = (image, memory, restartPolicy) => {
    const resizePolicy = [{ resourceName: 'memory', restartPolicy }];
    const containers = [{ name: 'main', image, resizePolicy, resources: { limits: { memory } } }];
    return toPodRecord({ spec: { containers } }).containers[0].revision;
  };
  assert.notEqual(revision('a', '1Mi', 'NotRequired'), revision('b', '1Mi', 'NotRequired'));
  assert.equal(revision('a', '1Mi', 'NotRequired'), revision('a', '2Mi', 'NotRequired'));
  assert.notEqual(revision('a', '1Mi', 'RestartContainer'), revision('a', '2Mi', 'RestartContainer'));
});

test('only tolerations that cover NoExecute are kept, with Exists as any value', () => {
  const tolerations = [
    { key: 'a', effect: 'NoSchedule' },
    { key: 'b', value: 'x', effect: 'NoExecute', tolerationSeconds: 0 },
    { operator: 'Exists' },
  ];
  assert.deepEqual(plain(toPodRecord({ spec: { containers: [], tolerations } }).tolerations), [
    { key: 'b', value: 'x', seconds: 0 },
    {},
  ]);
});

test('a claim is unused if no container mounts it or takes it raw, under any name', () => {
  const claims = { mounted: 'a', again: 'a', raw: 'b', idle: 'c' };
  const { unusedClaims } = toPodRecord({
    spec: {
      volumes: Object.entries(claims).map(([name, claimName]) => ({ name, persistentVolumeClaim: { claimName } })),
      initContainers: [{ name: 'init', volumeMounts: [{ name: 'mounted', mountPath: '/a' }] }],
      containers: [{ name: 'main', volumeDevices: [{ name: 'raw', devicePath: '/b' }] }],
    },
  });
  assert.deepEqual(unusedClaims, ['c']);
});

test('a volume has the name by which nodes list it', () => {
  const fc = toVolumeRecord({ spec: { capacity: {}, fc: { targetWWNs: ['a1', 'b2'], lun: 0 } } });
  const csi = toVolumeRecord({
    spec: { claimRef: { namespace: 'n', name: 'c' }, csi: { driver: 'd', volumeHandle: 'h' } },
  });
  assert.deepEqual([fc.plugin, fc.uniqueName], ['fc', 'kubernetes.io/fc/[a1 b2]:0']);
  assert.deepEqual([csi.plugin, csi.uniqueName, csi.claim], ['csi', 'kubernetes.io/csi/d^h', 'n/c']);
});

test("a node's heartbeat and the order of its volumes are no change", () => {
  const node = (lastHeartbeatTime: Date, volumesInUse: string[]) =>
    toNodeRecord({ status: { volumesInUse, conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime }] } });
  assert.deepEqual(node(new Date(0), ['a', 'b']), node(new Date(1), ['b', 'a']));
});

test("a container's restart rules are kept", () => {
  const restartPolicyRules = ['In', 'NotIn'].map((operator) => ({
    action: 'Restart',
    exitCodes: { operator, values: [4] },
  }));
  const { containers } = toPodRecord({ spec: { containers: [{ name: 'main', restartPolicyRules }] } });
  assert.deepEqual(plain(containers[0].restartsOn), [{ exitCodes: [4] }, { exitCodes: [4], except: true }]);
});

test('a pod needs only room if nothing else can set it against a neighbour', () => {
  const plainSpec = {
    schedulerName: 'default-scheduler',
    containers: [{ name: 'main', ports: [{ containerPort: 80 }] }],
  };
  const flagOf = (spec) => toPodRecord({ spec: { ...plainSpec, ...spec } }).needsOnlyRoom;
  assert.equal(flagOf({ affinity: { nodeAffinity: {} }, volumes: [{ name: 'token', projected: {} }] }), true);
  for (const spec of [
    { schedulerName: 'other' },
    { affinity: { podAffinity: {} } },
    { affinity: { podAntiAffinity: {} } },
    { topologySpreadConstraints: [{}] },
    { resourceClaims: [{ name: 'gpu' }] },
    { overhead: { 'example.com/gpu': '1' } },
    { initContainers: [{ name: 'proxy', ports: [{ hostPort: 80 }] }] },
    { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
  ])
    assert.equal(flagOf(spec), undefined, JSON.stringify(spec));
});

test.run();
