import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { toPodRecord } from '../../../harness/live/observe/api/pod-record.ts';
import { MEASURE } from '../../../harness/live/observe/storage-on-node.ts';
import { excessesIn, excessOnDisk, storageUsage } from '../../../harness/live/observe/storage-usage.ts';
import { summaryReader } from '../../../harness/live/observe/summary.ts';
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
    const hear = summaryReader({ get }, signal, [storageUsage(resolve)]);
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

test('on disk an excess must be more than two ways of counting can differ by', () => {
  const over = (what, name, bytes) => {
    const excess = excessOnDisk(pod, [{ what, name, bytes: 128 * 1024 + bytes }]);
    return excess && `${excess.container ?? excess.volume ?? 'pod'} ${excess.onDisk}`;
  };
  assert.deepEqual([over('hosts', '-', 1024), over('volume', 'scratch', 100)], [undefined, undefined]);
  assert.deepEqual(
    [over('hosts', '-', 1025), over('logs', 'main', 1025), over('layer', 'main', 1025), over('volume', 'scratch', 101)],
    ['pod logs-and-hosts', 'main logs-and-hosts', 'main all', 'scratch all'],
  );
});

test('the hosts file, the emptyDirs and the logs are measured, and what is missing is passed over', () => {
  const root = mkdtempSync(join(tmpdir(), 'storage-'));
  try {
    for (const file of ['etc-hosts', 'volumes/kubernetes.io~empty-dir/scratch/a', 'logs/main/0.log']) {
      mkdirSync(dirname(join(root, file)), { recursive: true });
      writeFileSync(join(root, file), 'a');
    }
    const { stdout } = spawnSync('sh', ['-c', MEASURE, 'sh', root, join(root, 'logs'), 'main', '0', 'gone', '0']);
    assert.match(String(stdout), /^hosts - \d+\nvolume scratch \d+\nlogs main \d+\n$/);
  } finally {
    rmSync(root, { recursive: true });
  }
});

test.run();
