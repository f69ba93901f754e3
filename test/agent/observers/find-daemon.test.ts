import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { daemonFinder } from '../../../harness/agent/observers/find-daemon.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite("finding a daemon's process");

test("the control plane's etcd is known by its pod's logs, and a user's is not taken for it", async ({ folder }) => {
  const logs = await folder();
  for (const name of ['shop_etcd-0_aa', 'kube-system_etcd-control-plane_bb']) mkdirSync(join(logs, name));
  const live = [
    { bundle: { name: 'etcd', pod: 'aa' }, firstPid: 7 },
    { bundle: { name: 'etcd', pod: 'bb' }, firstPid: 8 },
  ];
  const find = daemonFinder(containerd, () => live, logs);
  assert.equal(find('etcd'), 8);
  assert.equal(find('kube-apiserver'), undefined);
});

test.run();
