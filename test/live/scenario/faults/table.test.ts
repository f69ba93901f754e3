import assert from 'node:assert/strict';
import { faultNamed, healFault, injectNamed } from '../../../../harness/live/scenario/faults/by-name.ts';
import type { FaultDefinition, FaultRecord } from '../../../../harness/live/scenario/faults/definition.ts';
import { inject } from '../../../../harness/live/scenario/faults/inject.ts';
import { FAULTS, faultsFor } from '../../../../harness/live/scenario/faults/table.ts';
import type { Volume } from '../../../../harness/live/scenario/storage/volume.ts';
import { suite } from '../../../support/test.ts';
import { DEVICE, mockCluster, type MockCluster } from '../mock-cluster.ts';

const test = suite('the table of faults');

/** The name in each fault's events, which histories hold. */
const RECORDED_AS = {
  stop: ['stopKubelet', 'stopRuntime'],
  pause: ['pauseKubelet', 'pauseRuntime'],
  restart: ['restartKubelet', 'restartRuntime'],
  kill: ['killKubelet', 'killRuntime', 'restartControllerManager'],
  'other-kubelet': ['useOlderKubelet'],
  partition: ['partition'],
  'kill-node': ['killNode'],
  'shut-down-node': ['shutDownNode', 'rebootNode'],
  'configure-kubelet': ['configureKubelet'],
  'graceful-shutdown': ['enableGracefulShutdown'],
  taint: ['taintNoExecute'],
  'out-of-service': ['markOutOfService'],
  'kill-sandbox': ['killSandbox'],
  'hold-mount': ['holdMountBusy'],
  'stray-mount': ['mountBehindKubernetes'],
  'corrupt-volume-data': ['truncateVolumeData'],
  'lose-mounts': ['loseMounts'],
  'catch-calls': [
    'catchCalls',
    'failCni',
    'slowCalls',
    'failingStops',
    'failingUnmounts',
    'failingDetach',
    'failingDriver',
  ],
  'stop-driver': ['stopDriver'],
  'dead-apiservice': ['registerDeadApiService'],
  cordon: ['cordon', 'drain'],
  label: ['label'],
  restore: ['restore'],
};
const CONFINED = ['killSandbox', 'holdMountBusy', 'mountBehindKubernetes', 'truncateVolumeData'];
const RULE = { methods: ['StopContainer'], action: { do: 'hold' as const } };

/** A pod with a sandbox and a CSI volume on the first worker. */
function targetsIn({ emit, observed, workers: [node] }: MockCluster) {
  const { world } = observed.recorder;
  const uid = '00000000-0000-0000-0000-000000000001';
  emit({ kind: 'disk', volume: 'pv', device: DEVICE });
  emit({ kind: 'container', node: node.name, id: 'sandbox', pod: uid, pid: 7 });
  for (const folder of ['plugins/csi/globalmount', `pods/${uid}/volumes/kubernetes.io~csi/pv/mount`]) {
    const path = `/var/lib/kubelet/${folder}`;
    emit({ kind: 'mount', node: node.name, id: path, path, device: DEVICE, root: '/', fs: 'ext4' });
  }
  const pod = { name: 'web', namespace: 'shop', state: world.pod(uid) };
  const volume = { name: 'pv', state: world.volume('pv'), disk: { path: '/dev/loop3', device: DEVICE } } as Volume;
  return {
    node,
    pod,
    volume,
    pods: [pod.state],
    volumes: [volume.state],
    options: RULE,
    command: 'ADD',
    settings: { maxPods: 5 },
  };
}

function injectIn(cluster: MockCluster, definition: FaultDefinition, script = cluster.script()) {
  const targets: Record<string, unknown> = targetsIn(cluster);
  const args = definition.parameters.map((name) => targets[name]);
  return inject(script, definition as FaultDefinition<unknown[]>, ...args);
}

for (const [key, definition] of Object.entries(FAULTS)) {
  // These need a third party's driver, which driver.test.ts has.
  if (key.endsWith('DriverController')) continue;
  test(`${key} lands, and clean-up heals it`, async ({ defer }) => {
    const cluster = mockCluster(defer);
    const script = cluster.script();
    const fault = await injectIn(cluster, definition, script);
    assert.equal(fault !== undefined, definition.lasts);
    assert.equal(cluster.effects.size, definition.lasts ? 1 : 0);
    assert.deepEqual(await script.healAll(), []);
    assert.deepEqual([...cluster.effects], []);
    assert.deepEqual(
      cluster.faultEvents().map(({ name, stage }) => `${name} ${stage}`),
      ['begun', 'landed', 'healed'].map((stage) => `${definition.recordedAs} ${stage}`),
    );
  });

  if (definition.lasts)
    test(`${key} is healed from its event alone, and again without harm`, async ({ defer }) => {
      const cluster = mockCluster(defer);
      await injectIn(cluster, definition);
      const record = JSON.parse(JSON.stringify(cluster.faultEvents()[0])) as FaultRecord & { t?: number };
      delete record.t;
      for (const _ of [1, 2]) {
        await healFault(cluster.script(), record);
        assert.deepEqual([...cluster.effects], []);
      }
    });

  if (definition.recordedAs !== 'catch-calls')
    test(`${key} does not land if it has no effect`, async ({ defer }) => {
      const cluster = mockCluster(defer);
      cluster.quirks.ignores = true;
      await assert.rejects(injectIn(cluster, definition), /The fault did not land/);
      assert.equal(cluster.faultEvents().at(-1)?.stage, 'begun');
    });

  const isConfined = CONFINED.includes(key);
  test(`${key} is ${isConfined ? 'allowed' : 'refused'} on a node that others use`, async ({ defer }) => {
    const cluster = mockCluster(defer);
    const injecting = injectIn(cluster, definition, cluster.script([]));
    await (isConfined ? injecting : assert.rejects(injecting, /which others may be using/));
    assert.equal(cluster.faultEvents().length > 0, isConfined);
  });
}

test('a rule for one pod or volume is allowed on a shared worker, and must catch a call', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const { node, pod, volume } = targetsIn(cluster);
  const script = cluster.script([]);
  const faults = faultsFor(script);
  const hit = await faults.catchCalls(node, { ...RULE, pod });
  await faults.catchCalls(node, { ...RULE, volume, methods: ['NodeStageVolume'] });
  await faults.catchCalls(node, { ...RULE, volume, mayCatchNothing: true });
  const call = { kind: 'call', api: 'cri', node: node.name, id: '1', method: 'StopContainer' } as const;
  cluster.emit({ ...call, stage: 'caught', rule: hit.id });
  await hit.caught();
  await script.healAll();
  assert.deepEqual(
    cluster.events.filter((event) => event.kind === 'witness').map(({ what, seen }) => [what, seen]),
    [
      ['hold StopContainer: caught a call', true],
      ['hold NodeStageVolume: caught a call', false],
    ],
  );
});

test('a pod does not confine a rule on detaches, which would catch those of every volume', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const { node, pod } = targetsIn(cluster);
  const rule = { ...RULE, pod, methods: ['ControllerUnpublishVolume'] };
  await assert.rejects(faultsFor(cluster.script([])).catchCalls(node, rule), /which others may be using/);
});

test('events keep their released names, and each name has one way to heal', async ({ defer }) => {
  for (const [name, keys] of Object.entries(RECORDED_AS))
    for (const key of keys) assert.equal(FAULTS[key]?.recordedAs, name, key);
  for (const { recordedAs, heal } of Object.values(FAULTS))
    assert.equal(heal, Object.values(FAULTS).find((other) => other.recordedAs === recordedAs)?.heal, recordedAs);
  const unknown = { id: 'f', name: 'constructor', node: 'worker', detail: 'from a later version' };
  await assert.rejects(healFault(mockCluster(defer).script(), unknown), /cannot heal a fault "constructor"/);
});

test('every spelling finds its fault, and a misspelling is told the nearest', () => {
  for (const name of ['killNode', 'kill-node', 'power-cut']) assert.equal(faultNamed(name), FAULTS.killNode);
  for (const [key, fault] of Object.entries(FAULTS))
    for (const name of [key, ...(fault.alsoCalled ?? [])]) assert.equal(faultNamed(name), fault, name);
  assert.throws(() => faultNamed('restart-kublet'), /no fault "restart-kublet"\. The nearest are restart-kubelet/);
});

test('by name, a fault stands for its time, and is refused if it needs more than a node', async ({ defer }) => {
  const { script, workers, faultEvents } = mockCluster(defer);
  await assert.rejects(injectNamed(script(), 'busy-mount', workers[0]), /needs more than a node: volume$/);
  const healAfter = await injectNamed(script(), 'partition', workers[0]);
  await healAfter(3_600_000);
  const [, landed, healed] = faultEvents();
  assert.ok(healed!.t - landed!.t >= 3_600_000);
});

test('by name, a fault that wore off is not taken to have stood', async ({ defer }) => {
  const { script, workers, effects } = mockCluster(defer);
  const healAfter = await injectNamed(script(), 'partition', workers[0]);
  effects.clear();
  await assert.rejects(healAfter(10_000), /did not last \(cut worker off\): it still reaches/);
});

test.run();
