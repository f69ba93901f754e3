import assert from 'node:assert/strict';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findKubeletRoot } from '../../../harness/agent/observers/kubelet-root.ts';
import { observeMounts } from '../../../harness/agent/observers/mounts.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import { suite } from '../../support/test.ts';

const test = suite('mounts');

test("a subPath's file is told from its replacement, unless a server would have to be asked", async (context) => {
  const folder = findKubeletRoot([], 'agent', await context.folder());
  context.defer(() => findKubeletRoot([], 'agent'));
  const [file, parent] = [join(folder, 'mountinfo'), join(folder, 'pods/uid/volume-subpaths/conf/main')];
  mkdirSync(parent, { recursive: true });
  const state = stateIn<never>(join(folder, 'state'));
  const mounts = observeMounts({ report() {}, runtime: containerd, serial: () => 0, state, file });
  function mount(id: number, fs = 'ext4', name = '0') {
    writeFileSync(file, `${id} 1 8:1 /conf/key ${parent}/${name} rw - ${fs} /dev/sda1 rw\n`);
    mounts.poll();
    return mounts.inventory.items[0]!.file;
  }
  function replace() {
    writeFileSync(join(parent, 'new'), '');
    renameSync(join(parent, 'new'), join(parent, '0'));
  }

  replace();
  const first = mount(2);
  assert.ok(first);
  assert.equal(mount(3), first);
  replace();
  assert.notEqual(mount(4), first);
  assert.equal(mount(5, 'nfs4'), undefined);
  assert.equal(mount(6, 'ext4', '1'), undefined);
});

test.run();
