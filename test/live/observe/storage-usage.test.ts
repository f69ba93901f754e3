import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { toPodRecord } from '../../../harness/live/observe/api/pod-record.ts';
import { excessesIn, storageUsageReader } from '../../../harness/live/observe/storage-usage.ts';
import { suite } from '../../support/test.ts';

const test = suite("pods' storage");
const pod = toPodRecord({
  metadata: { uid: 'a' },
  spec: {
    nodeName: 'w',
    containers: [{ name: 'main', resources: { limits: { 'ephemeral-storage': '1Ki' } } }],
    volumes: [{ name: 'scratch', emptyDir: { sizeLimit: '100' } }],
  },
  status: { phase: 'Running' },
});
const summary = ({ rootfs = 0, scratch = 0, whole = 0, imageDisk = 1 }) => ({
  node: { fs: { capacityBytes: 1 }, runtime: { imageFs: { capacityBytes: imageDisk } } },
  pods: [
    {
      podRef: { uid: 'a' },
      containers: [{ name: 'main', rootfs: { usedBytes: rootfs }, logs: { usedBytes: 24 } }],
      volume: [{ name: 'scratch', usedBytes: scratch }],
      'ephemeral-storage': { usedBytes: whole },
    },
    { podRef: { uid: 'b' }, containers: null },
  ],
});

test('a container, an emptyDir and the whole pod each have their limit', () => {
  const over = (used) =>
    excessesIn(summary(used), new Map([['a', pod]])).map((each) => each.container ?? each.volume ?? 'pod');
  assert.deepEqual(over({ rootfs: 1000, scratch: 100, whole: 1024 }), []);
  assert.deepEqual(over({ rootfs: 1001, imageDisk: 2 }), []);
  assert.deepEqual([{ rootfs: 1001 }, { scratch: 101 }, { whole: 1025 }].flatMap(over), ['main', 'scratch', 'pod']);
});

test('a kubelet is asked once a period, and only while it has such a pod', async ({ signal }) => {
  const paths = [];
  const get = async (path) => (paths.push(path), Readable.from([JSON.stringify(summary({ scratch: 101 }))]));
  const event = await new Promise((resolve) => {
    const hear = storageUsageReader({ get }, resolve, signal);
    const tick = (t) => ({ kind: 'tick', t });
    [
      tick(0),
      { kind: 'pod', pod },
      tick(1000),
      tick(2000),
      { kind: 'pod', pod: { ...pod, uid: 'b', node: 'x' } },
      { kind: 'pod', pod: { ...pod, uid: 'b' }, gone: true },
      tick(11_000),
    ].forEach(hear);
  });
  assert.deepEqual(paths, Array(2).fill('/api/v1/nodes/w/proxy/stats/summary'));
  assert.deepEqual(event, {
    kind: 'over-limit',
    node: 'w',
    pod: 'a',
    volume: 'scratch',
    usedBytes: 101,
    limitBytes: 100,
  });
});

test.run();
