import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { kubeletConfigReader, toKubeletRecord } from '../../../harness/live/observe/kubelet-config.ts';
import { suite } from '../../support/test.ts';

const test = suite("a kubelet's configuration");

test('a threshold that cannot be met is left out, and a soft one with no wait is hard', () => {
  const { evictionHard, evictionSoft } = toKubeletRecord({
    kubeletconfig: {
      evictionHard: { 'nodefs.available': '0%', 'memory.available': '100Mi' },
      evictionSoft: { 'pid.available': '10%', 'imagefs.available': '1Gi' },
      evictionSoftGracePeriod: { 'pid.available': '0s', 'imagefs.available': '1m30s' },
    },
  });
  assert.deepEqual([evictionHard, evictionSoft], [['memory.available', 'pid.available'], ['imagefs.available']]);
});

test('both ways of giving shutdown periods become periods by priority', () => {
  const periods = (kubeletconfig) => toKubeletRecord({ kubeletconfig }).shutdownGracePeriods.map(Object.values);
  assert.deepEqual(periods({ shutdownGracePeriod: '0s' }), []);
  assert.deepEqual(periods({ shutdownGracePeriod: '1m30s', shutdownGracePeriodCriticalPods: '10s' }), [
    [0, 80],
    [2e9, 10],
  ]);
  const shutdownGracePeriodByPodPriority = [9, 1].map((priority) => ({ priority, shutdownGracePeriodSeconds: 5 }));
  assert.deepEqual(periods({ shutdownGracePeriodByPodPriority }), [
    [1, 5],
    [9, 5],
  ]);
});

test('it is asked for until it answers, and once for each process', async ({ signal }) => {
  const paths = [];
  const get = async (path) => {
    if (paths.push(path) === 1) throw new Error('not serving yet');
    return Readable.from(['{"kubeletconfig":{"evictionMaxPodGracePeriod":7}}']);
  };
  const event = await new Promise((resolve) => {
    const hear = kubeletConfigReader({ get }, resolve, signal);
    for (const state of ['running', 'paused']) hear({ kind: 'daemon', daemon: 'kubelet', node: 'w', pid: 5, state });
  });
  assert.deepEqual(paths, Array(2).fill('/api/v1/nodes/w/proxy/configz'));
  assert.deepEqual([event.node, event.pid, event.evictionMaxPodGracePeriod], ['w', 5, 7]);
});

test('a setting or a gate can shorten the back-off', () => {
  const capped = (maxContainerRestartPeriod) => ({ crashLoopBackOff: { maxContainerRestartPeriod } });
  const configs = [{}, capped('5m0s'), capped('30s'), { featureGates: { ReduceDefaultCrashLoopBackOffDecay: true } }];
  assert.deepEqual(
    configs.map((kubeletconfig) => toKubeletRecord({ kubeletconfig }).usualBackOff),
    [true, true, false, false],
  );
});

test.run();
