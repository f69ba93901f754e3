import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseBundle } from '../../../harness/agent/observers/bundle.ts';
import { MOST_LEAKING_PODS } from '../../../harness/agent/observers/leak-limit.ts';
import { observeHoldings } from '../../../harness/agent/observers/holdings.ts';
import { sandboxLister } from '../../../harness/agent/observers/sandboxes.ts';
import { criO } from '../../../harness/agent/runtimes/cri-o.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';
import { BUNDLE, holdingsIn, NETNS, put, SANDBOX, UID } from '../../support/node-folder.ts';

const test = suite('holdings');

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

test('a leak of every pod is reported and remembered for only so many, and crowds out no other', async (context) => {
  const root = await context.folder();
  const holdings = holdingsIn(root, '', undefined, criO);
  const leak = (n: number, folder = '/run/crio') => {
    const id = `${n}e`.padEnd(64, 'a');
    put(root, `${folder}/${id}`);
    holdings.noteBundle(id, { ...BUNDLE, pod: `pod-${n}` });
    return `file ${folder}/${id} pod-${n}`;
  };
  const first = Array.from({ length: MOST_LEAKING_PODS }, (_, n) => leak(n + 2));
  assert.deepEqual(holdings.held().toSorted(), first.toSorted());
  for (const n of [0, 1]) leak(n);
  const other = leak(1, '/run/runc');
  assert.deepEqual(holdings.held().toSorted(), [...first, other].toSorted());
  const owners = stateIn<[string, string][]>(join(root, 'state')).load()!;
  assert.ok(!owners.some(([, pod]) => pod === 'pod-0'));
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

test.run();
