import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observeHoldings } from '../../../harness/agent/observers/holdings.ts';
import { observeMounts } from '../../../harness/agent/observers/mounts.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite('mounts and holdings');
const OWN = '1 0 7:0 / / rw - ext4 /dev/loop0 rw\n2 1 254:0 /volumes/x /var rw shared:1 - ext4 /dev/vda rw\n';
const VOLUME = '9 2 7:3 / /var/lib/kubelet/plugins/a\\040b rw shared:5 master:2 - ext4 /dev/loop3 rw\n';
const UID = '01234567-0123-0123-0123-0123456789ab';
const NETNS = `cni-${UID}`;
const BUNDLE = { pod: UID, name: undefined, podName: 'default/web', cgroup: '', rawDevices: [], netns: NETNS };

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
  const mounts = observeMounts({
    report() {},
    runtime: containerd,
    serial: () => 0,
    state: stateIn(join(root, 'state')),
    file,
  });
  mounts.poll();
  assert.deepEqual(
    mounts.inventory.items.map(({ path }) => path),
    ['/var/lib/kubelet/pods/token'],
  );
});

test('each thing kept for a pod is reported with its pod when it comes and goes', async ({ folder }) => {
  const root = await folder();
  const sandbox = 'f'.repeat(64);
  for (const path of [
    `var/lib/kubelet/pods/${UID}`,
    `var/log/pods/default_web_${UID}`,
    `var/lib/containerd/io.containerd.grpc.v1.cri/sandboxes/${sandbox}`,
    `var/lib/cni/networks/pods`,
    `cgroup/kubelet/kubepods/besteffort/pod${UID}`,
  ]) {
    mkdirSync(join(root, path), { recursive: true });
  }
  writeFileSync(join(root, 'var/lib/cni/networks/pods/10.244.1.2'), `${sandbox}\r\neth0`);
  writeFileSync(join(root, 'var/lib/cni/networks/pods/last_reserved_ip.0'), '10.244.1.2');
  const told: string[] = [];
  const report = (event: NodeReport) =>
    event.kind === 'holding' && told.push(`${event.what} ${event.gone ?? event.pod}`);
  const holdings = observeHoldings({
    report,
    root,
    runtime: containerd,
    mountTable: () => [],
    hierarchy: join(root, 'cgroup'),
    state: stateIn(join(root, 'state')),
  });
  holdings.noteBundle(sandbox, BUNDLE);
  holdings.poll();
  rmSync(join(root, 'var/lib/cni'), { recursive: true });
  holdings.poll();
  const kept = ['folder', 'logs', 'cgroup', 'sandbox', 'address'].map((what) => `${what} ${UID}`);
  assert.deepEqual(told, [...kept, 'address true']);
});

test.run();
