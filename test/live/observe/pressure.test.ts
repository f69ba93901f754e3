import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { toPodRecord } from '../../../harness/live/observe/api/pod-record.ts';
import { toKubeletRecord } from '../../../harness/live/observe/kubelet-config.ts';
import { pressure } from '../../../harness/live/observe/pressure.ts';
import { summaryReader } from '../../../harness/live/observe/summary.ts';
import { suite } from '../../support/test.ts';

const test = suite("nodes' pressure");
const config = toKubeletRecord({
  kubeletconfig: {
    evictionHard: { 'nodefs.available': '10%', 'pid.available': '5' },
    evictionMinimumReclaim: { 'nodefs.available': '1k' },
  },
});
const summary = (availableBytes) => ({ node: { fs: { availableBytes, capacityBytes: 10_000 } } });

test('a reported signal is recorded below its threshold plus its minimum reclaim, and once on recovering', async ({
  signal,
}) => {
  const [answers, events] = [[2000, 1999, undefined, 2000, 2001, 5], []];
  const get = async () => Readable.from([JSON.stringify(summary(answers.shift()))]);
  const hear = summaryReader({ get }, signal, [pressure((event) => events.push(event))]);
  hear({ kind: 'kubelet', node: 'w', pid: 1, ...config });
  for (let t = 0; answers.length > 0; t += 10_000) {
    hear({ kind: 'tick', t });
    await setTimeout(10);
  }
  const look = { kind: 'pressure', node: 'w', pid: 1, signal: 'nodefs.available', waitSeconds: 0 };
  assert.deepEqual(
    events,
    [1999, 2000, 5].map((available) => ({ ...look, available, threshold: 1000, goal: 2000 })),
  );
});

test('only a kubelet that has a threshold is asked, and not its successor', async ({ signal }) => {
  const paths = [];
  const get = async (path) => (paths.push(path), Readable.from([JSON.stringify(summary(1))]));
  await new Promise((resolve) => {
    [
      { kind: 'kubelet', node: 'plain', pid: 1, ...toKubeletRecord({ kubeletconfig: {} }) },
      { kind: 'kubelet', node: 'w', pid: 1, ...config },
      { kind: 'tick', t: 0 },
      { kind: 'tick', t: 1000 },
      { kind: 'daemon', daemon: 'kubelet', node: 'w', pid: 2 },
      { kind: 'tick', t: 20_000 },
    ].forEach(summaryReader({ get }, signal, [pressure(resolve)]));
  });
  assert.deepEqual(paths, ['/api/v1/nodes/w/proxy/stats/summary']);
});

test("a pod's requests are bounded from both sides during a resize, and other resources are flagged", () => {
  const { requests, leastRequests, requestsOthers } = toPodRecord({
    spec: { containers: [{ name: 'a', resources: { requests: { cpu: '2', 'example.com/card': '1' } } }] },
    status: { containerStatuses: [{ name: 'a', allocatedResources: { cpu: '1' } }] },
  });
  assert.deepEqual([requests, leastRequests, requestsOthers], [{ cpu: 2 }, { cpu: 1 }, true]);
});

test.run();
