import assert from 'node:assert/strict';
import { worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/apply-nodes');

test('only a new kubelet process is a restart of the kubelet', () => {
  const restarts = (daemon, ...changes) => {
    const h = new History();
    for (const [state, pid] of changes) h.worker.report({ kind: 'daemon', daemon, state, pid });
    return worldOf(h).node('worker').kubeletRestartedAt > -Infinity;
  };
  assert.equal(restarts('kubelet', ['running', 200]), true);
  assert.equal(restarts('kubelet', ['down', 101], ['running', 101]), true);
  assert.equal(restarts('kubelet', ['paused', 101], ['running', 101]), false);
  assert.equal(restarts('kubelet', ['down']), false);
  assert.equal(restarts('containerd', ['running', 200]), false);
});

for (const [daemon, state, expected] of [
  ['kubelet', 'paused', ['kubelet-down']],
  ['containerd', 'down', ['runtime-down']],
  ['etcd', 'down', ['api-down']],
  ['etcd', 'paused', ['api-paused']],
  ['kube-controller-manager', 'paused', ['controllers-down']],
  ['kube-scheduler', 'down', []],
  ['kube-apiserver', 'running', ['api-down']],
] as const) {
  test(`${daemon} ${state} with a new pid leaves ${expected[0] ?? 'no condition'}`, () => {
    const h = new History();
    h.controlPlane.report({ kind: 'daemon', daemon, state, pid: 200 });
    const world = worldOf(h);
    const held = ({ conditions }, names) => names.filter((name) => conditions.until(name) >= h.t);
    const ofNode = held(world.node('control-plane'), ['kubelet-down', 'runtime-down']);
    assert.deepEqual([...ofNode, ...held(world, ['api-down', 'api-paused', 'controllers-down'])], expected);
  });
}

test('a pod that only a node has shown is on that node', () => {
  for (const report of [
    { kind: 'container', id: 'a', pod: 'orphan', pid: 1 },
    { kind: 'holding', what: 'folder', id: 'orphan', pod: 'orphan' },
    { kind: 'mount', id: 'a', path: '/pods/orphan/volumes/fc/a', device: '0:9', fs: 'ext4' },
    { kind: 'call', api: 'cri', id: 'a', method: 'RunPodSandbox', stage: 'begin', pod: 'orphan' },
  ]) {
    const h = new History();
    h.worker.report(report);
    assert.equal(worldOf(h).pod('orphan').node?.name, 'worker', report.kind);
  }
});

test('a pod keeps all of its live containers and the last twelve to die', () => {
  const h = new History();
  const pod = h.running();
  for (let run = 0; run < 14; run++) pod.start(`run-${run}`).exit(`run-${run}`);
  const names = worldOf(h)
    .pod(pod.uid)
    .containers.map(({ name }) => name);
  assert.deepEqual([names.length, ...names.slice(0, 3)], [14, undefined, 'main', 'run-2']);
});

test('a power cut ends a partition that only the agent saw, and a boot does not', () => {
  const [off, on] = [false, true].map((on) => {
    const h = new History();
    h.worker.report({ kind: 'reachability', reachable: false });
    return worldOf(h.emit({ kind: 'power', node: 'worker', on }))
      .node('worker')
      .conditions.until('partition');
  });
  assert.deepEqual([off, on], [1000, Infinity]);
});

test.run();
