import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { daemonFaults } from '../../../../harness/live/scenario/faults/daemons.ts';
import { inject } from '../../../../harness/live/scenario/faults/inject.ts';
import { Outages } from '../../../../harness/live/scenario/faults/outages.ts';
import type { ClusterNode } from '../../../../harness/live/cluster/types.ts';
import { RunningScript } from '../../../../harness/live/scenario/running-script.ts';
import type { ObservedCluster } from '../../../../harness/live/scenario/observed-cluster.ts';
import { suite } from '../../../support/test.ts';

const test = suite('injecting and healing');
const node = { name: 'worker', role: 'worker' } as ClusterNode;

/** The history shows a running kubelet whatever is done to it, and a wait gives up at once. */
function scriptOnStaleHistory(flush = async () => {}) {
  const commands: string[] = [];
  const run = async ({ argv }: { argv: string[] }) => {
    commands.push(argv.join(' '));
    return { exitCode: 0, stdout: '', stderr: '' };
  };
  const daemons = new Map([['kubelet', { state: 'running', pid: 42 }]]);
  const { signal } = new AbortController();
  const observed = {
    broken: signal,
    outages: new Outages(3),
    recording: { emit() {}, async caughtUp() {}, agent: () => ({ run }) },
    recorder: { world: { node: () => ({ daemons }) }, history: { flush } },
    waits: { until: async (condition: () => unknown) => condition() || undefined },
  } as unknown as ObservedCluster;
  return { script: new RunningScript(observed, { run: 'run-1', workers: [node], disturbs: [node], signal }), commands };
}

test('a fault is not carried out if its script ended while it was being recorded', async () => {
  const { script, commands } = scriptOnStaleHistory(async () => {
    script.scriptEnded = true;
    script.restart();
    await script.healAll();
  });
  const failure = await daemonFaults(script).stopKubelet(node).catch(String);
  assert.deepEqual(commands, ['systemctl start kubelet']);
  assert.match(failure as string, /the script has ended/);
});

test('a fault that is being carried out is healed only afterwards', async () => {
  const { script, commands } = scriptOnStaleHistory();
  let healing: Promise<string[]> | undefined;
  await inject(script, { name: 'stop', node, daemons: ['kubelet'], detail: 'stop the kubelet' }, async () => {
    healing = script.healAll();
    await setImmediate();
    await script.exec(node, ['systemctl', 'stop', 'kubelet']);
  });
  assert.deepEqual(await healing, []);
  assert.deepEqual(commands, ['systemctl stop kubelet', 'systemctl start kubelet']);
});

test('a pause is undone although the history has yet to show it', async () => {
  const { script, commands } = scriptOnStaleHistory();
  await assert.rejects(daemonFaults(script).pauseKubelet(node), /never saw: kubelet is paused/);
  assert.deepEqual(await script.healAll(), []);
  assert.deepEqual(commands, ['kill -STOP 42', 'kill -CONT 42', 'systemctl start kubelet']);
});

test.run();
