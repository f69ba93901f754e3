import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observeMounts } from '../../../harness/agent/observers/mounts.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite('reports of mounts');
const OWN = '1 0 7:0 / / rw - ext4 /dev/loop0 rw\n2 1 254:0 /volumes/x /var rw shared:1 - ext4 /dev/vda rw\n';
const VOLUME = '9 2 7:3 / /var/lib/kubelet/plugins/a\\040b rw shared:5 master:2 - ext4 /dev/loop3 rw\n';

const mountsIn = (root: string, file: string) =>
  observeMounts({ report() {}, runtime: containerd, serial: () => 0, state: stateIn(join(root, 'state')), file });

test('a mount keeps its id across a restart, and a kernel id used again is another mount', async ({ folder }) => {
  const root = await folder();
  const file = join(root, 'mountinfo');
  const told: string[] = [];
  const report = (event: NodeReport) =>
    event.kind === 'mount' && told.push(event.gone ? 'gone' : `${event.id} ${event.path}`);
  const start = () =>
    observeMounts({
      report,
      runtime: containerd,
      serial: () => told.length,
      state: stateIn(join(root, 'state')),
      file,
    });
  writeFileSync(file, OWN + VOLUME);
  start().poll();
  const mounts = start();
  for (const table of [OWN + VOLUME, OWN, OWN + VOLUME]) {
    writeFileSync(file, table);
    mounts.poll();
  }
  const path = '/var/lib/kubelet/plugins/a b';
  assert.deepEqual(told, [`9.0 ${path}`, `9.0 ${path}`, 'gone', `9.3 ${path}`]);
  assert.deepEqual(
    ['7:0', '254:0', '7:3'].map((device) => mounts.storage().isOwnDisk(device)),
    [true, true, false],
  );
});

test("a tmpfs is reported only under the kubelet's folder", async ({ folder }) => {
  const root = await folder();
  const file = join(root, 'mountinfo');
  const tmpfs = (path: string) => `7 2 0:149 / ${path} rw shared:9 - tmpfs tmpfs rw\n`;
  writeFileSync(file, OWN + tmpfs('/run/containerd/shm') + tmpfs('/var/lib/kubelet/pods/token'));
  const mounts = mountsIn(root, file);
  mounts.poll();
  assert.deepEqual(
    mounts.inventory.items.map(({ path }) => path),
    ['/var/lib/kubelet/pods/token'],
  );
});

test('a stray mount is reported with its folder, and stays stray after a restart', async ({ folder }) => {
  const root = await folder();
  const file = join(root, 'mountinfo');
  const start = () => mountsIn(root, file);
  writeFileSync(file, OWN);
  start().poll();
  const stray = '5 1 254:0 /share/v /mnt/a rw - ext4 /dev/vda rw\n6 1 8:16 / /mnt/b rw - xfs /dev/sdb rw\n';
  writeFileSync(file, `${OWN}${stray}7 1 0:150 / ${containerd.bundles}/abc/rootfs rw - overlay overlay rw\n`);
  const mounts = start();
  mounts.poll();
  assert.deepEqual(
    mounts.inventory.items.map((mount) => `${mount.device} ${mount.root}`),
    ['254:0 /share/v', '8:16 /'],
  );
  assert.deepEqual([mounts.hasVolumes(), mounts.storage().isOwnDisk('8:16')], [true, false]);
});

test("an earlier mount is the node's own unless it was made of a volume that the kubelet had mounted", async ({
  folder,
}) => {
  const root = await folder();
  const file = join(root, 'mountinfo');
  const mount = (id: number, device: string, of: string, path: string) =>
    `${id} 2 ${device} ${of} ${path} rw - ext4 x rw\n`;
  const local = mount(3, '8:1', '/', '/mnt/disk') + mount(4, '8:1', '/', '/var/lib/kubelet/pods/local');
  writeFileSync(file, OWN + local + VOLUME + mount(10, '7:3', '/data', '/mnt/stray') + mount(11, '8:1', '/a', '/srv'));
  const mounts = mountsIn(root, file);
  mounts.poll();
  assert.deepEqual(
    mounts.inventory.items.map(({ path }) => path).filter((path) => !path.includes('kubelet')),
    ['/mnt/stray'],
  );
});

test.run();
