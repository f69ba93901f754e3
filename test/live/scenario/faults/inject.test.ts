import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { stop } from '../../../../harness/live/scenario/faults/daemons.ts';
import { carryOut } from '../../../../harness/live/scenario/faults/inject.ts';
import { faultsFor } from '../../../../harness/live/scenario/faults/table.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../mock-cluster.ts';

const test = suite('injecting and healing');

test('a fault is not carried out if its script ended while it was being recorded', async ({ defer }) => {
  const { workers, commands, quirks, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  quirks.flush = async () => {
    script.scriptEnded = true;
    script.restart();
    await script.healAll();
  };
  await assert.rejects(faultsFor(script).stopKubelet(workers[0]), /the script has ended/);
  assert.deepEqual(commands, ['systemctl start kubelet']);
});

test('a fault that is being carried out is healed only afterwards', async ({ defer }) => {
  const { workers, commands, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  const injection = stop('kubelet').plan(script, workers[0]);
  let healing: Promise<string[]> | undefined;
  async function act(id: string) {
    healing = script.healAll();
    await setImmediate();
    await injection.act(id);
  }
  await carryOut(script, stop('kubelet'), { ...injection, act });
  assert.deepEqual(await healing, []);
  assert.deepEqual(commands, ['systemctl stop kubelet', 'systemctl start kubelet']);
});

test('a pause is undone although the history has yet to show it', async ({ defer }) => {
  const { workers, commands, quirks, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  const { pid } = script.world.node('worker').daemons.get('kubelet')!;
  quirks.ignores = true;
  await assert.rejects(faultsFor(script).pauseKubelet(workers[0]), /never saw: kubelet is paused/);
  assert.deepEqual(await script.healAll(), []);
  assert.deepEqual(commands, [`kill -STOP ${pid}`, `kill -CONT ${pid}`, 'systemctl start kubelet']);
});

test('a heal that succeeded is not repeated', async ({ defer }) => {
  const { workers, commands, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  const fault = await faultsFor(script).stopKubelet(workers[0]);
  await Promise.all([fault.heal(), fault.heal(), script.healAll()]);
  await fault.heal();
  assert.deepEqual(commands, ['systemctl stop kubelet', 'systemctl start kubelet']);
});

test("a script's failed heal is tried again at clean-up, and until then the node counts as down", async ({ defer }) => {
  const { workers, effects, quirks, observed, faultEvents, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  const fault = await faultsFor(script).stopKubelet(workers[0]);
  quirks.refuses = /start/;
  await assert.rejects(fault.heal(), /could not be healed \(stop kubelet on worker\)/);
  assert.ok(observed.outages.take('worker2'));
  assert.equal(observed.outages.take('control-plane'), undefined);

  quirks.refuses = undefined;
  assert.deepEqual(await script.healAll(), []);
  assert.deepEqual([...effects], []);
  assert.equal(faultEvents().at(-1)?.stage, 'healed');
  assert.ok(observed.outages.take('control-plane'));
});

test('clean-up tries once more after a heal that was under way, and reports its own failure once', async ({
  defer,
}) => {
  const { workers, commands, quirks, faultEvents, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  const fault = await faultsFor(script).stopKubelet(workers[0]);
  quirks.refuses = /start/;
  const [, failures] = await Promise.all([assert.rejects(fault.heal()), script.healAll()]);
  assert.equal(failures.length, 1);
  assert.deepEqual(await script.healAll(), []);
  assert.deepEqual(commands.slice(1), ['systemctl start kubelet', 'systemctl start kubelet']);
  assert.equal(faultEvents().at(-1)?.stage, 'landed');
});

test.run();
