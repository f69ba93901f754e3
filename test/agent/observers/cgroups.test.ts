import assert from 'node:assert/strict';
import fs, { mkdirSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { anyProcessIn, podCgroups } from '../../../harness/agent/observers/cgroups.ts';
import { suite } from '../../support/test.ts';

const test = suite('cgroups');

function makeCgroup(folder: string, procs = '') {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'cgroup.procs'), procs);
}

test('the pods of each QoS class are found under the systemd driver', async ({ folder }) => {
  const root = await folder();
  const uids = ['a', 'b', 'c'].map((digit) => `${digit.repeat(8)}-0123-0123-0123-0123456789ab`);
  const [guaranteed, burstable, bestEffort] = uids.map((uid) => uid.replaceAll('-', '_'));
  for (const slice of [
    `kubelet-kubepods-pod${guaranteed}.slice`,
    `kubelet-kubepods-burstable.slice/kubelet-kubepods-burstable-pod${burstable}.slice`,
    `kubelet-kubepods-besteffort.slice/kubelet-kubepods-besteffort-pod${bestEffort}.slice`,
  ]) {
    makeCgroup(join(root, 'kubelet.slice/kubelet-kubepods.slice', slice, 'cri-containerd-abc.scope'));
  }
  assert.deepEqual(
    podCgroups(root)
      .map(({ pod }) => pod)
      .sort(),
    uids,
  );
});

test('a threaded cgroup, whose processes cannot be listed, is passed over', async ({ defer, folder }) => {
  const root = await folder();
  for (const name of ['.', 'threaded', 'workers']) makeCgroup(join(root, name));
  const { readFileSync } = fs;
  const use = (read: unknown) => {
    Object.assign(fs, { readFileSync: read });
    syncBuiltinESMExports();
  };
  defer(() => use(readFileSync));
  use((path: string, encoding: 'utf8') => {
    if (path !== join(root, 'threaded/cgroup.procs')) return readFileSync(path, encoding);
    throw Object.assign(new Error('operation not supported'), {
      code: getSystemErrorName(-constants.errno.EOPNOTSUPP),
    });
  });

  assert.equal(anyProcessIn(root), undefined);
  makeCgroup(join(root, 'workers'), '42\n');
  assert.equal(anyProcessIn(root), 42);
});

test.run();
