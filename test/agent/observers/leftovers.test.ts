import assert from 'node:assert/strict';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseBundle } from '../../../harness/agent/observers/bundle.ts';
import { observeHoldings } from '../../../harness/agent/observers/holdings.ts';
import { parseMountTable } from '../../../harness/agent/observers/mount-table.ts';
import { observeMounts } from '../../../harness/agent/observers/mounts.ts';
import { sandboxLister } from '../../../harness/agent/observers/sandboxes.ts';
import { criO } from '../../../harness/agent/runtimes/cri-o.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite('mounts and holdings');
const OWN = '1 0 7:0 / / rw - ext4 /dev/loop0 rw\n2 1 254:0 /volumes/x /var rw shared:1 - ext4 /dev/vda rw\n';
const VOLUME = '9 2 7:3 / /var/lib/kubelet/plugins/a\\040b rw shared:5 master:2 - ext4 /dev/loop3 rw\n';
const UID = '01234567-0123-0123-0123-0123456789ab';
const NETNS = `cni-${UID}`;
const BUNDLE = {
  pod: UID,
  name: undefined,
  cgroup: '',
  rawDevices: [],
  netns: NETNS,
  sandbox: undefined,
  paths: [],
};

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
    helpers: () => [],
    daemons: () => [],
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

test("of CRI-O's folders, only those whose configuration says so are sandboxes", async ({ folder }) => {
  const root = await folder();
  const write = (id: string, type?: string) => {
    mkdirSync(join(root, criO.sandboxes, id, 'userdata'), { recursive: true });
    const annotations = { 'io.kubernetes.cri-o.ContainerType': type };
    if (type) writeFileSync(join(root, criO.sandboxes, id, criO.specFile), JSON.stringify({ annotations }));
  };
  const list = sandboxLister(criO, root);
  write('container', 'container');
  write('late');
  assert.deepEqual(list(), []);
  write('late', 'sandbox');
  assert.deepEqual(list(), ['late']);
  rmSync(join(root, criO.sandboxes, 'late'), { recursive: true });
  assert.deepEqual(list(), []);
});

test('a stray mount is reported with its folder, and stays stray after a restart', async ({ folder }) => {
  const root = await folder();
  const file = join(root, 'mountinfo');
  const start = () =>
    observeMounts({ report() {}, runtime: containerd, serial: () => 0, state: stateIn(join(root, 'state')), file });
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

function holdingsIn(root: string, table = '', now?: () => number, runtime = containerd) {
  const state = stateIn<[string, string][]>(join(root, 'state'));
  const mountTable = () => parseMountTable(table);
  const holdings = observeHoldings({
    report() {},
    runtime,
    root,
    hierarchy: root,
    mountTable,
    helpers: () => [7],
    daemons: () => [
      { name: runtime.name, pid: 2 },
      { name: 'kubelet', pid: 3 },
    ],
    now,
    state,
  });
  const held = () => (holdings.poll(), holdings.inventory.items.map(({ what, id, pod }) => `${what} ${id} ${pod}`));
  return { ...holdings, held };
}

test("a root file system and a network namespace keep their pod after a restart, and others' are left out", async (context) => {
  const root = await context.folder();
  const id = 'f'.repeat(13);
  const overlay = (path: string) => `7 1 0:150 / ${path} rw - overlay overlay rw,upperdir=/snapshots/2/fs`;
  for (const path of [
    `${containerd.bundles}/${id}`,
    `${containerd.bundles}/mine`,
    `run/netns/${NETNS}`,
    'run/netns/mine',
  ]) {
    mkdirSync(join(root, path), { recursive: true });
  }
  const expected = [`netns ${NETNS} ${UID}`, `rootfs ${id} ${UID}`];
  const first = holdingsIn(root, overlay(`${containerd.bundles}/${id}/rootfs`));
  first.noteBundle(id, BUNDLE);
  assert.deepEqual(first.held(), expected);
  rmSync(join(root, containerd.bundles), { recursive: true });
  assert.deepEqual(holdingsIn(root, overlay('/mnt/elsewhere')).held(), expected);
});

test('the network namespace of a sandbox that never ran belongs to the pod that was being started', async (context) => {
  const root = await context.folder();
  const holdings = holdingsIn(root);
  holdings.poll();
  const call = { kind: 'call', api: 'cri', id: '1', method: 'RunPodSandbox', pod: UID } as const;
  for (const stage of ['begin', 'end'] as const) holdings.noteCall({ ...call, stage });
  mkdirSync(join(root, 'run/netns', NETNS), { recursive: true });
  assert.deepEqual(holdings.held(), [`netns ${NETNS} ${UID}`]);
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
  const mounts = observeMounts({
    report() {},
    runtime: containerd,
    serial: () => 0,
    state: stateIn(join(root, 'state')),
    file,
  });
  mounts.poll();
  assert.deepEqual(
    mounts.inventory.items.map(({ path }) => path).filter((path) => !path.includes('kubelet')),
    ['/mnt/stray'],
  );
});

function put(root: string, path: string, text = '') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}

test("a pod's shim is reported once its bundle has gone", async (context) => {
  const root = await context.folder();
  const id = 'f'.repeat(64);
  put(root, 'proc/7/cmdline', ['containerd-shim-runc-v2', '-namespace', 'k8s.io', '-id', id, ''].join('\0'));
  put(root, `${containerd.bundles}/${id}/config.json`);
  const holdings = holdingsIn(root);
  holdings.noteBundle(id, BUNDLE);
  assert.deepEqual(holdings.held(), [`rootfs ${shortId(id)} ${UID}`]);
  rmSync(join(root, containerd.bundles), { recursive: true });
  assert.deepEqual(holdings.held(), [`shim ${shortId(id)} ${UID}`]);
});

test("rotated logs are reported once their container's own log has gone", async (context) => {
  const root = await context.folder();
  for (const file of ['0.log.20260101-000000.gz', '0.log.20260101-000100', '1.log', '1.log.20260101-000200'])
    put(root, `var/log/pods/default_web_${UID}/main/${file}`);
  const holdings = holdingsIn(root);
  holdings.noteCall({ kind: 'call', api: 'cri', id: '1', method: 'RemoveContainer', stage: 'end', pod: UID });
  assert.deepEqual(holdings.held(), [`logs ${UID} ${UID}`, `rotated-logs ${UID}/main/0.log ${UID}`]);
});

test("exclusive CPUs are read from the CPU manager's checkpoint, if it names pods", async (context) => {
  const root = await context.folder();
  const held = (entries?: object) => {
    put(root, 'var/lib/kubelet/cpu_manager_state', JSON.stringify({ policyName: 'static', entries }));
    return holdingsIn(root).held();
  };
  assert.deepEqual(held({ [UID]: { main: '1' } }), [`cpus ${UID} ${UID}`]);
  assert.deepEqual([held(), held({ ['f'.repeat(64)]: '1' })], [[], []]);
});

test("a container's files and its writable layer are reported once its pod has no sandbox, the layer after a later removal", async (context) => {
  const root = await context.folder();
  const [sandbox, container, another] = ['a', 'b', 'c'].map((digit) => digit.repeat(64));
  const files = [
    `/var/log/containers/web_default_main-${container}.log`,
    `/var/lib/cni/results/pods-${sandbox}-eth0`,
    `${containerd.records[0]}/${container}`,
    '/snapshots/2/fs',
  ];
  for (const path of [...files, `${containerd.sandboxes}/${sandbox}`, `${containerd.records[0]}/${another}`])
    put(root, path);
  const first = holdingsIn(
    root,
    `7 1 0:150 / ${containerd.bundles}/${container}/rootfs rw - overlay x upperdir=${files[3]}`,
  );
  first.noteBundle(sandbox, BUNDLE);
  first.noteCall({
    kind: 'call',
    api: 'cri',
    id: '1',
    method: 'CreateContainer',
    stage: 'end',
    pod: UID,
    container: shortId(container),
  });
  assert.deepEqual(
    first.held().filter((each) => each.startsWith('file')),
    [],
  );
  rmSync(join(root, containerd.sandboxes), { recursive: true });
  let now = 0;
  const later = holdingsIn(root, '', () => now);
  const afterRemoval = (seconds: number) => {
    now = seconds * 1000;
    later.noteCall({ kind: 'call', api: 'cri', id: '2', method: 'RemovePodSandbox', stage: 'end' });
    return later.held();
  };
  const all = files.map((path) => `file ${path} ${UID}`);
  assert.deepEqual([0, 30, 31].map(afterRemoval), [all.slice(0, -1), all.slice(0, -1), all]);
});

test("a link to a log is reported only once its pod's log folder has gone", async (context) => {
  const root = await context.folder();
  const container = 'b'.repeat(64);
  const [link, logs] = [`/var/log/containers/web_default_main-${container}.log`, `/var/log/pods/default_web_${UID}`];
  for (const path of [link, `${logs}/main/0.log`]) put(root, path);
  const holdings = holdingsIn(root);
  holdings.noteBundle(container, BUNDLE);
  assert.deepEqual(holdings.held(), [`logs ${UID} ${UID}`]);
  rmSync(join(root, logs), { recursive: true });
  assert.deepEqual(holdingsIn(root).held(), [`file ${link} ${UID}`]);
});

test("each volume's folder under the kubelet's plugins is reported, and not those that volumes share", async (context) => {
  const root = await context.folder();
  const folders = [
    'csi/example.test/0a1b',
    'csi/volumeDevices/pv',
    'csi/volumeDevices/staging/pv',
    'local-volume/mounts/pv',
  ];
  for (const path of [...folders, 'csi/unused.test', 'csi/volumeDevices/publish'])
    mkdirSync(join(root, 'var/lib/kubelet/plugins/kubernetes.io', path), { recursive: true });
  assert.deepEqual(
    holdingsIn(root).held(),
    folders.map((path) => `plugin-folder ${path} undefined`),
  );
});

test('an address belongs to the pod that is being started, although its sandbox had a file first', async (context) => {
  const root = await context.folder();
  const id = 'f'.repeat(64);
  const holdings = holdingsIn(root);
  holdings.poll();
  holdings.noteCall({ kind: 'call', api: 'cri', id: '1', method: 'RunPodSandbox', pod: UID, stage: 'begin' });
  put(root, `/var/lib/cni/results/pods-${id}-lo`);
  holdings.poll();
  put(root, 'var/lib/cni/networks/pods/10.244.1.2', id);
  assert.deepEqual(holdings.held(), [`address 10.244.1.2 ${UID}`]);
});

const SANDBOX = 'a'.repeat(64);
const specOf = (annotations: object, root: string, namespaces: object[] = []) =>
  JSON.stringify({ annotations, root: { path: root }, linux: { cgroupsPath: `/kubepods/pod${UID}/a`, namespaces } });

test("CRI-O's layer, pinned namespaces, exit file, link and scope are reported once their pod has no sandbox", async (context) => {
  const root = await context.folder();
  const [layer, pin] = [`/var/lib/containers/storage/overlay/${'c'.repeat(64)}`, `/var/run/ipcns/${UID}`];
  const spec = specOf({ 'io.kubernetes.cri-o.ContainerType': 'sandbox' }, `${layer}/merged`, [
    { type: 'ipc', path: pin },
    { type: 'pid', path: '/proc/7/ns/pid' },
  ]);
  const named = [
    `/run/systemd/transient/crio-conmon-${SANDBOX}.scope`,
    `/run/crio/${SANDBOX}`,
    `/run/crio/exits/${SANDBOX}`,
  ];
  for (const path of [...named, `${layer}/diff`, pin, '/proc/7/ns/pid']) put(root, path);
  put(root, `${criO.sandboxes}/${SANDBOX}/${criO.specFile}`, spec);
  const holdings = holdingsIn(root, '', undefined, criO);
  holdings.noteBundle(SANDBOX, parseBundle(spec, criO)!);
  assert.deepEqual(holdings.held(), [`sandbox ${shortId(SANDBOX)} ${UID}`]);
  rmSync(join(root, criO.sandboxes), { recursive: true });
  assert.deepEqual(
    holdings.held(),
    [...named, layer, pin].map((path) => `file ${path} ${UID}`),
  );
});

test("a shim's socket is reported, unless the shim itself was", async (context) => {
  const socket = '/run/containerd/s/b259e06518a758007cbc6c24e0453df944539c16fc68d4e4677401789084a8d5';
  const spec = specOf({ 'io.kubernetes.cri.sandbox-id': SANDBOX }, 'rootfs');
  for (const runsOn of [false, true]) {
    const root = await context.folder();
    put(root, socket);
    if (runsOn) put(root, 'proc/7/cmdline', `containerd-shim-runc-v2\0-id\0${SANDBOX}\0`);
    const holdings = holdingsIn(root);
    holdings.noteBundle(SANDBOX, parseBundle(spec, containerd)!);
    const file = `file ${socket} ${UID}`;
    assert.deepEqual(holdings.held(), [runsOn ? `shim ${shortId(SANDBOX)} ${UID}` : file]);
    rmSync(join(root, 'proc'), { recursive: true, force: true });
    assert.deepEqual(holdingsIn(root).held(), runsOn ? [] : [file]);
  }
});

test("a leaked shim's socket does not pass to a container that outlives its sandbox", async (context) => {
  const root = await context.folder();
  const annotations = { 'io.kubernetes.cri.sandbox-id': SANDBOX };
  const sandbox = parseBundle(specOf(annotations, 'rootfs'), containerd)!;
  const container = specOf({ ...annotations, 'io.kubernetes.cri.container-name': 'main' }, 'rootfs');
  put(root, sandbox.paths[0]);
  put(root, 'proc/7/cmdline', `containerd-shim-runc-v2\0-id\0${SANDBOX}\0`);
  const holdings = holdingsIn(root);
  holdings.noteBundle(SANDBOX, sandbox);
  holdings.poll();
  holdings.noteBundle('f'.repeat(64), parseBundle(container, containerd)!);
  assert.deepEqual(holdings.held(), [`shim ${shortId(SANDBOX)} ${UID}`]);
});

test('a shim that has ended is not reported while the list of helpers still has it, and its socket is', async (context) => {
  const root = await context.folder();
  const bundle = parseBundle(specOf({ 'io.kubernetes.cri.sandbox-id': SANDBOX }, 'rootfs'), containerd)!;
  put(root, 'proc/7/cmdline', `containerd-shim-runc-v2\0-id\0${SANDBOX}\0`);
  for (const path of [`${containerd.bundles}/${SANDBOX}/config.json`, ...bundle.paths]) put(root, path);
  const holdings = holdingsIn(root);
  holdings.noteBundle(SANDBOX, bundle);
  holdings.poll();
  for (const path of ['proc', containerd.bundles]) rmSync(join(root, path), { recursive: true });
  assert.deepEqual(holdings.held(), [`file ${bundle.paths[0]} ${UID}`]);
});

async function nodeWithConmon(context) {
  const root = await context.folder();
  const id = 'f'.repeat(64);
  put(root, 'proc/7/cmdline', `conmon\0-c\0${id}\0`);
  put(root, `${criO.bundles}/${id}/${criO.specFile}`);
  const holdings = holdingsIn(root, '', undefined, criO);
  holdings.noteBundle(id, BUNDLE);
  return { id, holdings };
}

test('a conmon is reported once its container has exited, although the bundle stays', async (context) => {
  const { id, holdings } = await nodeWithConmon(context);
  const bundle = `rootfs ${shortId(id)} ${UID}`;
  assert.deepEqual(holdings.held(), [bundle]);
  holdings.noteExit(shortId(id));
  assert.deepEqual(holdings.held(), [bundle, `shim ${shortId(id)} ${UID}`]);
});

test('so is one whose container the runtime failed to start, but not if a fault gave that answer', async (context) => {
  for (const rule of [undefined, 'fault-1']) {
    const { id, holdings } = await nodeWithConmon(context);
    holdings.noteCall({ method: 'StartContainer', stage: 'end', container: shortId(id), code: 'Unknown', rule });
    assert.equal(holdings.held().includes(`shim ${shortId(id)} ${UID}`), !rule);
  }
});

test('what a failed CreateContainer has made belongs to its pod, unless another was creating too', async (context) => {
  const left = async (...pods: string[]) => {
    const root = await context.folder();
    const holdings = holdingsIn(root);
    put(root, `${containerd.records[0]}/${'b'.repeat(64)}`);
    holdings.poll();
    for (const pod of pods)
      holdings.noteCall({ kind: 'call', api: 'cri', id: '1', method: 'CreateContainer', stage: 'end', pod });
    put(root, `${containerd.records[0]}/${SANDBOX}`);
    return holdings.held();
  };
  assert.deepEqual(await left(UID), [`file ${containerd.records[0]}/${SANDBOX} ${UID}`]);
  assert.deepEqual([await left(), await left(UID, 'another')], [[], []]);
});

test("a container's cgroup is reported from its removal until it goes", async (context) => {
  const root = await context.folder();
  const scope = `crio-conmon-${SANDBOX}.scope`;
  for (const name of [scope, 'b'.repeat(64)]) put(root, `kubepods/pod${UID}/${name}/cgroup.procs`);
  const holdings = holdingsIn(root);
  const held = () => holdings.held().filter((each) => each.startsWith('container-cgroup'));
  const call = { kind: 'call', api: 'cri', id: '1', method: 'RemoveContainer', stage: 'end', pod: UID } as const;
  holdings.noteCall({ ...call, container: shortId(SANDBOX), effect: false });
  assert.deepEqual(held(), []);
  holdings.noteCall({ ...call, container: shortId(SANDBOX), effect: true });
  for (const found of [held(), held()]) assert.deepEqual(found, [`container-cgroup ${scope} ${UID}`]);
  rmSync(join(root, `kubepods/pod${UID}/${scope}`), { recursive: true });
  assert.deepEqual(held(), []);
});

for (const [runtime, command] of [
  [criO, '/usr/bin/runc --root /run/runc exec --process /tmp/exec-process-1 ID'],
  [criO, '/usr/bin/conmon -c ID -n main -r /usr/bin/runc -e --exec-process-spec /tmp/exec-process-1'],
  [containerd, 'runc --root /run/containerd/runc/k8s.io exec --process /tmp/runc-process1 --detach ID'],
] as const) {
  test(`an exec's helper is reported from its container's exit until its own: ${command}`, async (context) => {
    const root = await context.folder();
    const id = 'f'.repeat(64);
    put(root, 'proc/7/cmdline', `${command.replace('ID', id).replaceAll(' ', '\0')}\0`);
    put(root, `${runtime.bundles}/${id}/${runtime.specFile}`);
    const holdings = holdingsIn(root, '', undefined, runtime);
    const held = () => holdings.held().filter((each) => each.startsWith('shim'));
    holdings.noteBundle(id, { ...BUNDLE, name: 'main' });
    assert.deepEqual(held(), []);
    holdings.noteExit(shortId(id));
    const whileBundled = held();
    rmSync(join(root, runtime.bundles), { recursive: true });
    for (const found of [whileBundled, held(), held()]) assert.deepEqual(found, [`shim ${shortId(id)} ${UID}`]);
    rmSync(join(root, 'proc'), { recursive: true });
    assert.deepEqual(held(), []);
  });
}

const ENDED = 'e'.repeat(64);
const fifoOf = (container: string, process = container) =>
  `${containerd.records[1]}/${container}/io/123/${process}-stdout (deleted)`;

/** A pod with a shim (pid 7) and one container, beside the runtime (2) and the kubelet (3). */
function openFilesIn(root: string, runtime = containerd) {
  let now = 0;
  const holdings = holdingsIn(root, '', () => now, runtime);
  put(root, 'proc/7/cmdline', `shim\0-id\0${SANDBOX}\0`);
  put(root, `var/lib/kubelet/pods/${UID}/etc-hosts`);
  for (const id of [SANDBOX, ENDED]) {
    put(root, `${runtime.bundles}/${id}/${runtime.specFile}`);
    holdings.noteBundle(id, { ...BUNDLE, netns: runtime === criO ? UID : NETNS });
  }
  put(root, `run/netns/${UID}`);
  holdings.poll();
  return {
    exit: () => holdings.noteExit(shortId(ENDED)),
    call: (method: string, details: { stage?: 'begin'; effect?: boolean } = { effect: true }) =>
      holdings.noteCall({
        kind: 'call',
        api: 'cri',
        id: '1',
        method,
        stage: 'end',
        pod: UID,
        container: shortId(ENDED),
        ...details,
      }),
    removePod() {
      rmSync(join(root, 'var/lib/kubelet/pods'), { recursive: true });
      holdings.poll();
    },
    link(pid: number, fd: number, target?: string) {
      const path = join(root, `proc/${pid}/fd/${fd}`);
      mkdirSync(dirname(path), { recursive: true });
      rmSync(path, { force: true });
      if (target) symlinkSync(target, path);
    },
    after(seconds: number) {
      now += seconds * 1000;
      return holdings.held().filter((each) => /^(descriptor|terminal)/.test(each));
    },
  };
}

test("a removed container's open files are looked for once, and reported until they are closed", async (context) => {
  const node = openFilesIn(await context.folder());
  for (const pid of [2, 7]) node.link(pid, 10, fifoOf(ENDED));
  node.link(2, 11, fifoOf(SANDBOX));
  node.call('RemoveContainer', { effect: false });
  assert.deepEqual(node.after(60), []);
  node.call('RemoveContainer');
  const held = ['containerd', `the shim of ${shortId(SANDBOX)}`].map(
    (name) => `descriptor ${fifoOf(ENDED)} in ${name} ${UID}`,
  );
  assert.deepEqual([node.after(4), node.after(1)], [[], held]);
  node.link(2, 10, 'socket:[1]');
  node.link(3, 10, fifoOf(ENDED));
  assert.deepEqual([node.after(4), node.after(1)], [held, held.slice(1)]);
});

test("a pod's open files are reported once it has gone, and not when it has come back", async (context) => {
  const root = await context.folder();
  const node = openFilesIn(root);
  const files = [
    `/var/log/pods/default_web_${UID}/main/0.log (deleted)`,
    `/var/lib/kubelet/pods/${UID}/volumes/kubernetes.io~empty-dir/d/file (deleted)`,
    `/sys/fs/cgroup/kubepods.slice/kubepods-pod${UID.replaceAll('-', '_')}.slice/cpu.stat`,
  ];
  for (const [fd, file] of files.entries()) node.link(2, fd, file);
  node.call('RemoveContainer');
  assert.deepEqual(node.after(5), []);
  node.removePod();
  assert.deepEqual(
    node.after(5),
    files.map((file) => `descriptor ${file} in containerd ${UID}`),
  );
  put(root, `var/lib/kubelet/pods/${UID}/etc-hosts`);
  assert.deepEqual(node.after(0), []);
});

test('what a client of logs or exec may still be reading is not reported, nor a watch', async (context) => {
  const node = openFilesIn(await context.folder());
  node.link(3, 10, `/var/log/pods/default_web_${UID}/main/0.log (deleted)`);
  node.link(3, 11, 'anon_inode:inotify');
  for (const pid of [2, 7]) node.link(pid, 10, fifoOf(ENDED, 'b'.repeat(64)));
  node.link(7, 11, '/ptmx');
  node.call('RemoveContainer');
  node.removePod();
  assert.deepEqual(node.after(5), []);
});

test("a shim's terminal is reported once its container has ended, and anew after each exit", async (context) => {
  const node = openFilesIn(await context.folder());
  node.link(7, 10, '/ptmx');
  node.link(7, 11, '/dev/pts/ptmx');
  const held = [`terminal ${shortId(SANDBOX)}/10 ${UID}`];
  node.exit();
  assert.deepEqual(node.after(5), held);
  node.exit();
  assert.deepEqual([node.after(0), node.after(5)], [[], held]);
});

test("a namespace that CRI-O keeps open is known by its link before the sandbox's stop", async (context) => {
  const node = openFilesIn(await context.folder(), criO);
  // The network namespace has a port-forward.
  for (const [fd, kind] of ['ipc', 'uts', 'net', 'net'].entries()) node.link(2, fd, `/run/${kind}ns/${UID}`);
  node.call('StopPodSandbox', { stage: 'begin' });
  for (const fd of [0, 3, 4]) node.link(2, fd, '/');
  for (const fd of [1, 2]) node.link(2, fd);
  node.removePod();
  assert.deepEqual(node.after(5), [`descriptor /run/ipcns/${UID} in crio ${UID}`]);
});

test.run();
