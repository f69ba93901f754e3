import assert from 'node:assert/strict';
import {
  awaitsKubeadm,
  failingContainers,
  failingUnit,
  fatalLine,
  ranOutOfPatience,
} from '../../../../../harness/live/cluster/kind/node/crash-loop.ts';
import { suite } from '../../../../support/test.ts';

const test = suite('crash loops');
const state = (unit: string, restarts: number, active = 'active') =>
  `NRestarts=${restarts}\nId=${unit}\nActiveState=${active}\n`;

test('one restart is not a loop, and the first unit that fails is the cause', () => {
  assert.equal(failingUnit(''), undefined);
  assert.equal(failingUnit([state('a', 0), state('b', 1)].join('\n')), undefined);
  assert.equal(failingUnit([state('a', 0), state('b', 0, 'failed'), state('c', 9)].join('\n')), 'b');
});

test('two restarts of a static pod make a loop, and etcd is blamed before the API server that needs it', () => {
  const log = (name: string, run: number) => `/var/log/pods/kube-system_${name}-node_1a/${name}/${run}.log`;
  assert.deepEqual(failingContainers([log('etcd', 0), log('etcd', 1), log('coredns', 5)].join('\n')), []);
  assert.deepEqual(failingContainers([log('kube-apiserver', 3), log('etcd', 1), log('etcd', 2)].join('\n')), [
    { name: 'etcd', log: log('etcd', 1) },
    { name: 'kube-apiserver', log: log('kube-apiserver', 2) },
  ]);
});

test('a container that gave up waiting for another may yet start', () => {
  const waited = 'E1229 08:14:23.0 1 controllermanager.go:245] err="failed to wait for apiserver being healthy"';
  assert.equal(ranOutOfPatience(waited), true);
  assert.equal(ranOutOfPatience(`${waited}\nError: unknown flag: --no`), false);
});

test('finds the fatal line above a stack trace or a page of usage', () => {
  const fatals = [
    'panic: failed to merge global and in-flight KubeletConfiguration',
    'F0101 10:00:00.000000 212 server.go:182] unrecognized feature gate: NoSuchGate',
    'E0101 10:00:00.000000 212 run.go:72] "command failed" err="failed to parse kubelet flag"',
    "Error: Cannot find module 'x'",
    'runtime/cgo: pthread_create failed: Operation not permitted',
    'SIGSEGV: segmentation violation',
  ];
  for (const fatal of fatals) assert.equal(fatalLine(`starting\n${fatal}\n\ngoroutine 1 [running]:\n`), fatal);
  assert.equal(fatalLine('one\ntwo\n'), 'two');
});

test('a kubelet that only lacks the keys which kubeadm has yet to make is not failing', () => {
  const early =
    'F1229 05:10:19.7 541 server.go:274] stat /etc/kubernetes/bootstrap-kubelet.conf: no such file or directory';
  assert.equal(awaitsKubeadm(early), true);
  assert.equal(awaitsKubeadm(`${early}\nF1229 05:10:29.7 542 server.go:156] unrecognized feature gate: A`), false);
});

test.run();
