import assert from 'node:assert/strict';
import { differences } from '../../../../harness/live/scenario/faults/kubelet-configuration.ts';
import { faultsFor } from '../../../../harness/live/scenario/faults/table.ts';
import { suite } from '../../../support/test.ts';
import { CONFIGURATION, mockCluster } from '../mock-cluster.ts';

const test = suite("changing a kubelet's configuration");

test('fields are replaced and gates added, and healing brings back the very file', async ({ defer }) => {
  const { script, workers, files } = mockCluster(defer);
  const before = new Map(files);
  const fault = await faultsFor(script()).configureKubelet(workers[0], { maxPods: 5, featureGates: { New: true } });
  assert.deepEqual(JSON.parse(files.get(CONFIGURATION)!), { maxPods: 5, featureGates: { Old: true, New: true } });
  await fault.heal();
  assert.deepEqual(files, before);
});

test('a field that the kubelet ignores is named', async ({ defer }) => {
  const { script, workers, quirks } = mockCluster(defer);
  quirks.configz = '{"maxPods": 5}';
  const configuring = faultsFor(script()).configureKubelet(workers[0], { maxPods: 5, evictoinHard: { x: '1%' } });
  await assert.rejects(configuring, /the kubelet did not take evictoinHard\.x$/);
});

test('a second configuration is refused, and its healing leaves the first standing', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const [first, second] = [cluster.script(), cluster.script()];
  await faultsFor(first).configureKubelet(cluster.workers[0], { maxPods: 5 });
  await assert.rejects(faultsFor(second).configureKubelet(cluster.workers[0], { maxPods: 6 }), /healed first/);
  assert.deepEqual(await second.healAll(), []);
  assert.match(cluster.files.get(CONFIGURATION)!, /"maxPods":5/);
  await first.healAll();
  assert.deepEqual([...cluster.effects], []);
});

test('images are loaded again only after settings under which the kubelet removes them', async ({ defer }) => {
  for (const [signal, reloads] of [
    ['imagefs.available', true],
    ['memory.available', false],
  ] as const) {
    const { script, workers, commands } = mockCluster(defer);
    const fault = await faultsFor(script()).configureKubelet(workers[0], { evictionHard: { [signal]: '99%' } });
    await fault.heal();
    assert.equal(commands.includes('systemctl restart kube-teardown-images.service'), reloads, signal);
  }
});

test('no settings is an error, and changes nothing', async ({ defer }) => {
  const { script, workers, faultEvents } = mockCluster(defer);
  await assert.rejects(faultsFor(script()).configureKubelet(workers[0], {}), /Expected fields of a Kubelet/);
  assert.deepEqual(faultEvents(), []);
});

test('a zero may be left out and a duration spelt anew, but nothing else may differ', () => {
  assert.deepEqual(differences({ a: 0, b: false, c: '60s', d: [{ e: 1 }] }, { c: '1m0s', d: [{ e: 1 }] }), []);
  assert.deepEqual(differences({ a: 1, b: false, c: '60s', d: [{ e: 1 }] }, { b: true, d: [{ e: 2 }] }), [
    'a',
    'b',
    'c',
    'd.0.e',
  ]);
});

test.run();
