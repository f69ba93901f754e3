import assert from 'node:assert/strict';
import type { CallRule } from '../../../../harness/agent/protocol.ts';
import type { Untimed } from '../../../../harness/history/events.ts';
import { healFault, standFor } from '../../../../harness/live/scenario/faults/by-name.ts';
import { faultsFor } from '../../../../harness/live/scenario/faults/table.ts';
import { servesAllFrom } from '../../../../harness/live/scenario/script/driver.ts';
import { Skip } from '../../../../harness/live/scenario/script/skip.ts';
import { abilitiesOf, type Evidence } from '../../../../harness/live/session/driver/abilities.ts';
import { diagnose } from '../../../../harness/live/session/driver/diagnosis.ts';
import { whyNotUp } from '../../../../harness/live/session/driver/readiness.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../mock-cluster.ts';

const test = suite("a third party's driver");
const NAME = 'example.csi.dev';

/** A node plugin on the first worker and a controller on the second. Their kubelets restart what no rule holds. */
function withDriver(defer: (cleanUp: () => unknown) => void, grace = 30) {
  const cluster = mockCluster(defer);
  const { emit, observed, effects } = cluster;
  const { world } = observed.recorder;
  const kubelet = {
    backsOff: false,
    deleted: [] as string[],
    graces: [] as unknown[],
    rules: [] as [string, CallRule][],
  };
  const pods = new Map([
    ['plugin', { node: 'worker', role: 'node', kind: 'DaemonSet' }],
    ['controller', { node: 'worker2', role: 'controller', kind: 'ReplicaSet' }],
  ]);
  let pid = 1000;
  function report(uid: string, serving: boolean, reason?: string) {
    const { node, role, kind } = pods.get(uid)!;
    const containers = [{ name: 'csi', role: 'main', state: serving ? 'running' : 'waiting', reason }];
    const spec = { namespace: 'csi', grace, restartPolicy: 'Always', owner: { kind, name: role, uid: role } };
    emit({
      kind: 'pod',
      pod: { ...spec, uid, name: uid, node, phase: 'Running', ready: serving, containers },
    } as Untimed);
    if (serving) emit({ kind: 'container', node, id: `${++pid}`, name: 'csi', pod: uid, pid });
    const says = { nodeId: `id-of-${node}`, stages: true, attaches: true };
    emit({
      kind: 'plugin',
      node,
      driver: NAME,
      role,
      socket: role,
      serving,
      recorded: true,
      pods: [uid],
      ...says,
    } as Untimed);
  }
  const runs = (uid: string) => world.pod(uid).containers.some(({ diedAt }) => diedAt === undefined);
  const isHeld = (uid: string) => kubelet.rules.some(([, { id, pod }]) => pod?.name === uid && effects.has(id));
  for (const uid of pods.keys()) report(uid, true);
  const agent = observed.recording.agent.bind(observed.recording);
  observed.recording.agent = (node) => ({
    ...agent(node),
    arm: (rule) => (kubelet.rules.push([node, rule]), agent(node).arm(rule)),
  });
  observed.recorder.listen(({ kind }) => {
    for (const uid of kind === 'tick' ? pods.keys() : []) {
      if (runs(uid)) continue;
      const backsOff = kubelet.backsOff && uid === 'plugin';
      report(uid, !isHeld(uid) && !backsOff, backsOff ? 'CrashLoopBackOff' : undefined);
    }
  });
  Object.assign(observed.api.core, {
    async deleteNamespacedPod({ name, body }: { name: string; body: { gracePeriodSeconds?: number } }) {
      kubelet.deleted.push(name);
      kubelet.graces.push(body.gracePeriodSeconds);
      pods.set('another', pods.get(name)!).delete(name);
    },
  });
  observed.driver = { name: NAME, storageClass: 'c', size: '1Gi', accessModes: [], workers: ['worker'], lacks: {} };
  return { ...cluster, world, kubelet, runs, report, faults: faultsFor(cluster.script()) };
}

test('a stop keeps that node plugin away until it is healed, also from its event alone', async ({ defer }) => {
  const { faults, workers, runs, script, faultEvents, kubelet } = withDriver(defer);
  await faults.stopDriver(workers[0]);
  await standFor(script(), 'the stop', 60_000);
  assert.deepEqual([runs('plugin'), runs('controller')], [false, true]);
  const { t: _, ...record } = faultEvents()[0]!;
  await healFault(script(), { ...record, node: record.node! });
  assert.deepEqual([runs('plugin'), kubelet.deleted], [true, []]);
});

test('a kill returns once the pod is back, and replaces it if its kubelet backs off', async ({ defer }) => {
  const { faults, workers, world, runs, kubelet } = withDriver(defer);
  await faults.killDriver(workers[0]);
  assert.deepEqual([world.pod('plugin').containers.length, runs('plugin'), kubelet.deleted], [2, true, []]);
  kubelet.backsOff = true;
  await faults.killDriver(workers[0]);
  assert.deepEqual([kubelet.deleted, runs('another')], [['plugin'], true]);
});

test('a pod that is replaced gets 5 s of grace, or its own if that is less', async ({ defer }) => {
  for (const [own, given] of [
    [30, 5],
    [2, 2],
  ]) {
    const { faults, workers, kubelet } = withDriver(defer, own);
    kubelet.backsOff = true;
    await faults.killDriver(workers[0]);
    assert.deepEqual(kubelet.graces, [given]);
  }
});

test("a node serves all volumes if it has that driver's controller, unless every node has one", ({ defer }) => {
  const { world, observed, emit } = withDriver(defer);
  const serving = (name = NAME) =>
    ['worker', 'worker2'].filter((node) => servesAllFrom(world, { ...observed.driver!, name }, node));
  assert.deepEqual([serving(), serving('other.dev')], [['worker2'], []]);
  const pod = world.pod('controller').record!;
  emit({ kind: 'pod', pod: { ...pod, owner: { ...pod.owner!, kind: 'DaemonSet' } } });
  assert.deepEqual(serving(), []);
});

test('a node serves all volumes while a storage server is there and has not finished', ({ defer }) => {
  const { world, observed, emit } = withDriver(defer);
  const serves = () => servesAllFrom(world, { ...observed.driver!, servers: ['nfs', 'bare'] }, 'worker');
  const plugin = world.pod('plugin').record!;
  const owned = { ...plugin, uid: 'nfs-0', name: 'nfs-0', owner: { kind: 'StatefulSet', name: 'nfs', uid: 'nfs' } };
  const bare = { ...plugin, uid: 'bare', name: 'bare', owner: undefined };
  const steps: [Untimed, boolean][] = [
    [{ kind: 'pod', pod: { ...bare, uid: 'other', name: 'other' } }, false],
    [{ kind: 'pod', pod: owned }, true],
    [{ kind: 'pod', pod: { ...owned, phase: 'Failed' } }, false],
    [{ kind: 'pod', pod: bare }, true],
    [{ kind: 'pod', pod: bare, gone: true }, false],
  ];
  for (const [event, expected] of steps) {
    emit(event);
    assert.equal(serves(), expected, JSON.stringify(event));
  }
});

test('a stop that leaves the plugin running has not landed', async ({ defer }) => {
  const { faults, workers, quirks } = withDriver(defer);
  quirks.ignores = true;
  await assert.rejects(faults.stopDriver(workers[0]), /did not land/);
});

test('the controller is stopped where it runs, and only with the cluster to oneself', async ({ defer }) => {
  const { faults, workers, runs, script } = withDriver(defer);
  await assert.rejects(faultsFor(script(workers)).killDriverController(), /disturbs: 'cluster'/);
  const away = await faults.stopDriverController();
  assert.deepEqual([runs('plugin'), runs('controller')], [true, false]);
  await away.heal();
  assert.ok(runs('controller'));
  await assert.rejects(faultsFor(mockCluster(defer).script()).stopDriverController(), Skip);
});

test('a rule on detaches goes to every node, and one on calls that never come skips', async ({ defer }) => {
  const { faults, workers, kubelet, observed } = withDriver(defer);
  const hold = (method: string) => faults.catchCalls(workers[0], { methods: [method], action: { do: 'hold' } });
  await hold('ControllerUnpublishVolume');
  assert.deepEqual(
    kubelet.rules.map(([node, { nodeId }]) => `${node} ${nodeId}`),
    ['control-plane', 'worker', 'worker2'].map((node) => `${node} id-of-worker`),
  );
  observed.driver!.lacks = { stage: 'does not stage' };
  await assert.rejects(hold('NodeStageVolume'), (error) => error instanceof Skip && /not stage/.test(error.message));
  await hold('NodePublishVolume');
});

test('it is up once its pods are Ready and a plugin of its name serves', ({ defer }) => {
  const { world, report } = withDriver(defer);
  const why = (name = NAME) => whyNotUp(world, name, [...world.pods.values()]);
  assert.equal(why(), undefined);
  assert.match(why('other.dev')!, /no node has a plugin of that name, only example.csi.dev/);
  report('controller', false, 'ImagePullBackOff');
  assert.match(why()!, /container csi of pod controller .*ImagePullBackOff.*Install.images/);
});

test("one that is not up is shown with the warnings and the ends of its pods' logs", async ({ defer }) => {
  const { observed, world } = withDriver(defer);
  const entries = Array.from({ length: 30 }, (_, index) => `2026-01-01T00:00:00Z stderr F line ${index}.`).join('\n');
  const run = async ({ argv }: { argv: string[] }) => ({ exitCode: 0, stdout: argv[0] === 'find' ? '0.log' : entries });
  const event = (type: string) => ({
    type,
    reason: 'Why',
    message: type,
    metadata: {},
    involvedObject: { kind: 'Pod', name: 'plugin' },
  });
  Object.assign(observed.recording, { agent: () => ({ run }) });
  Object.assign(observed.api.core, {
    listEventForAllNamespaces: async () => ({ items: ['Normal', 'Warning'].map(event) }),
  });
  const { whole, brief } = await diagnose(observed, [world.pod('plugin')], 'helm failed');
  const parts = ['helm failed', 'Warning Why pod/plugin', 'line 29.', 'Normal Why', 'line 0.'];
  assert.ok(parts.every((part) => whole.includes(part)));
  assert.deepEqual(
    parts.filter((part) => brief.includes(part)),
    parts.slice(0, 3),
  );
});

test('what it lacks is learnt from its file, its objects and its answers', () => {
  const workers = ['a1', 'a2', 'b1'].map((name) => ({ metadata: { name, labels: { host: name, zone: name[0]! } } }));
  const able: Evidence = {
    declared: { block: true, multipods: true, readWriteOncePod: true },
    accessModes: ['ReadWriteOnce'],
    attachRequired: true,
    stages: true,
    publishes: true,
    hasController: true,
    workers,
  };
  const only = (key: string, value: string) => ({
    trialAffinity: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] },
  });
  const cases: [Partial<Evidence>, string, string?][] = [
    [{}, ''],
    [{ declared: { singleNodeVolume: true } }, 'block move multipods readWriteOncePod'],
    [{ attachRequired: false }, 'attach controllerPublish'],
    [{ accessModes: ['ReadWriteMany'] }, 'attach'],
    [{ stages: false, publishes: false }, 'controllerPublish stage'],
    [{ hasController: false }, 'controller controllerPublish'],
    [{ workers: workers.slice(2) }, 'move', 'b1'],
    [only('host', 'a1'), 'move'],
    [only('host', 'b1'), 'move', 'b1'],
    [only('zone', 'a'), '', 'a1 a2'],
  ];
  for (const [change, lacking, usable = 'a1 a2 b1'] of cases) {
    const { lacks, workers } = abilitiesOf({ ...able, ...change });
    assert.deepEqual([Object.keys(lacks).join(' '), workers.join(' ')], [lacking, usable]);
  }
});

test.run();
