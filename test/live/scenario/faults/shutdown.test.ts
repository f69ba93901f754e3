import assert from 'node:assert/strict';
import { healFault } from '../../../../harness/live/scenario/faults/by-name.ts';
import { faultsFor } from '../../../../harness/live/scenario/faults/table.ts';
import { Skip } from '../../../../harness/live/scenario/script/skip.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../mock-cluster.ts';

const test = suite('shutting a node down');
const SETTINGS = { shutdownGracePeriod: '30s' };

test('a systemd that may take itself for the host is never told to power off', async ({ defer }) => {
  const { script, workers, quirks, commands } = mockCluster(defer);
  quirks.refuses = /systemd-detect-virt/;
  await assert.rejects(faultsFor(script()).rebootNode(workers[0]), Skip);
  assert.deepEqual(commands, ['systemd-detect-virt --container']);
});

test('a node without logind skips the scenario, and no fault is recorded', async ({ defer }) => {
  const { script, workers, quirks, faultEvents } = mockCluster(defer);
  quirks.refuses = /^ls .*logind/;
  const skips = (error: unknown) => error instanceof Skip && /no systemd-logind/.test(error.message);
  await assert.rejects(faultsFor(script()).enableGracefulShutdown(workers[0], SETTINGS), skips);
  assert.deepEqual(faultEvents(), []);
});

test('a graceful shutdown is not enabled until the kubelet holds its lock', async ({ defer }) => {
  const { script, workers, quirks, commands } = mockCluster(defer);
  quirks.refuses = /WHO=kubelet/;
  const running = script();
  await assert.rejects(faultsFor(running).enableGracefulShutdown(workers[0], SETTINGS), /took no lock/);
  await running.healAll();
  assert.equal(commands.at(-1), 'systemctl stop kube-teardown-logind.service');
});

test('healing ends a shutdown that is under way, and leaves any other node running', async ({ defer }) => {
  for (const isUnderWay of [true, false]) {
    const { script, quirks, events } = mockCluster(defer);
    quirks.refuses = isUnderWay ? /shutting-down/ : undefined;
    await healFault(script(), { id: 'f', name: 'shut-down-node', node: 'worker', detail: 'shut worker down' });
    assert.deepEqual(
      events.filter((event) => event.kind === 'power').map(({ on }) => on),
      isUnderWay ? [false, true] : [],
    );
  }
});

test.run();
