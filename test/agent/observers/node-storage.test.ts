import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parseMountTable } from '../../../harness/agent/observers/mount-table.ts';
import { NodeStorage } from '../../../harness/agent/observers/node-storage.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite('what may be a volume');
const POD = '/var/lib/kubelet/pods/a';
const OWN = `1 0 0:48 / / rw shared:1 - overlay overlay rw
2 1 254:0 /volumes/x /var rw shared:2 - ext4 /dev/vda rw
3 1 254:0 /srv/share /share rw shared:3 - ext4 /dev/vda rw
4 1 0:30 /memory /memory rw shared:4 - tmpfs tmpfs rw`;
const KUBELETS = `10 2 254:0 /srv/share/v ${POD}/volumes/kubernetes.io~csi/pv/mount rw shared:3 - ext4 /dev/vda rw
11 2 0:90 / ${POD}/volumes/kubernetes.io~projected/token rw shared:11 - tmpfs tmpfs rw`;
const storage = new NodeStorage(parseMountTable(`${OWN}\n${KUBELETS}`), parseMountTable(OWN), containerd);
const volumesIn = (table: string) => storage.volumesIn(parseMountTable(table)).map(({ path }) => path);
const ROOT = '20 19 0:150 / / rw master:20 - overlay overlay rw';

test("a container's volumes count whatever backs them, and its plumbing does not", () => {
  const table = `${ROOT}
21 20 0:151 / /proc rw - proc proc rw
22 20 0:152 / /dev rw - tmpfs tmpfs rw
23 20 0:90 / /token rw - tmpfs tmpfs rw
24 20 254:0 /volumes/x/lib/kubelet/pods/a/etc-hosts /etc/hosts rw - ext4 /dev/vda rw
25 20 254:0 /volumes/x/lib/containerd/sandboxes/b/hostname /etc/hostname rw - ext4 /dev/vda rw
26 20 0:48 /etc/ssl /certificates rw - overlay overlay rw
27 20 254:0 /srv/share/v /folder rw - ext4 /dev/vda rw
28 20 8:16 / /disk rw - xfs /dev/sdb rw
29 20 0:30 /memory/v /in-memory rw - tmpfs tmpfs rw
30 20 0:99 / /remote rw - nfs4 server:/v rw
31 20 254:0 /srv/share /share rw - ext4 /dev/vda rw`;
  assert.deepEqual(volumesIn(table), ['/folder', '/disk', '/in-memory', '/remote', '/share']);
});

test("a propagated copy is no use, but a container's own mount with propagation is", () => {
  const table = `${ROOT}
21 20 254:0 /volumes/x/lib/kubelet/pods /pods rw master:2 - ext4 /dev/vda rw
22 21 254:0 /srv/share/v /pods/a/volumes/kubernetes.io~csi/pv/mount rw master:3 - ext4 /dev/vda rw
23 20 254:0 /srv/share/v /data rw master:3 - ext4 /dev/vda rw`;
  assert.deepEqual(volumesIn(table), ['/data']);
});

test("a private copy of the node's table holds its volumes, and not the node's own mounts", () => {
  const table = `${OWN}\n${KUBELETS}`.replaceAll(/shared:\d+ /g, '');
  assert.deepEqual(volumesIn(table), [`${POD}/volumes/kubernetes.io~csi/pv/mount`]);
});

const [disk] = readdirSync('/sys/class/block');
if (!disk) test.skip('a bound device file needs a host with a block device');
else {
  test('a bound device file is that device, whole', () => {
    const table = parseMountTable(`9 2 0:60 /${disk} /raw rw - tmpfs tmpfs rw\n8 2 0:60 /null /n rw - tmpfs tmpfs rw`);
    const device = readFileSync(`/sys/class/block/${disk}/dev`, 'utf8').trim();
    const backings = storage.withRawDevices(table).map((entry) => `${entry.device} ${entry.root}`);
    assert.deepEqual(backings, [`${device} /`, '0:60 /null']);
  });
}

test.run();
