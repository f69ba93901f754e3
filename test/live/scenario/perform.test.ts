import assert from 'node:assert/strict';
import type { Untimed } from '../../../harness/history/events.ts';
import { perform } from '../../../harness/live/scenario/perform.ts';
import { checkScenario, type ScenarioContext } from '../../../harness/live/scenario/scenario.ts';
import { suite } from '../../support/test.ts';
import { mockCluster, type MockCluster } from './mock-cluster.ts';

const test = suite('performing a scenario');
const STEP_MS = 5000;

/** `log` gets what happens, in order. */
function performOn(
  { observed, workers, signal }: MockCluster,
  run: (context: ScenarioContext) => Promise<unknown>,
  log: string[] = [],
) {
  const release = (retired: unknown[] = []) => void log.push(retired.length > 0 ? 'retired' : 'released');
  const lease = { workers: [workers[0]!], exclusive: [workers[0]!], release };
  return perform(observed, checkScenario({ id: 'test/one', title: 'One', workers: 1, run }), lease, {
    run: 'run-1',
    signal,
  });
}

const timePasses = ({ witness, namespace: { script } }: ScenarioContext, from = script.world.now) =>
  witness('time passes', () => script.world.now > from);

/** Emits the events one after another, some seconds apart, and logs each by its name. */
function slowly({ observed, emit }: MockCluster, log: string[], steps: [string, Untimed][]): void {
  let last = observed.recorder.clock.now();
  observed.recorder.listen(({ kind, t }) => {
    if (kind !== 'tick' || t < last + STEP_MS || steps.length === 0) return;
    const [name, event] = steps.shift()!;
    last = t;
    log.push(name);
    emit(event);
  });
}

test('a script completes only if it saw a witness', async ({ defer }) => {
  const cluster = mockCluster(defer);
  assert.deepEqual(await performOn(cluster, timePasses), { outcome: 'completed' });
  assert.deepEqual(await performOn(cluster, async () => {}), {
    outcome: 'failed',
    reason: 'the script waited for no witness, so it proves nothing',
  });
  assert.deepEqual(await performOn(cluster, ({ witness }) => witness('a unicorn', () => false)), {
    outcome: 'failed',
    reason: 'never saw: a unicorn',
  });
});

test('a fault that the script left is healed before its worker is released', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const log: string[] = [];
  cluster.observed.recorder.listen((event) => event.kind === 'fault' && log.push(event.stage));
  await performOn(cluster, ({ faults, workers }) => faults.stopKubelet(workers[0]!), log);
  assert.deepEqual(log, ['begun', 'landed', 'healed', 'released']);
});

const LEFTOVERS = ['pod', 'folder', 'taint'] as const;

for (const slowest of LEFTOVERS) {
  test(`clean-up waits for the ${slowest} before it releases the worker, and then for the namespace`, async ({
    defer,
  }) => {
    const cluster = mockCluster(defer);
    const { emit, observed } = cluster;
    const log: string[] = [];
    Object.assign(observed.api.core, { async createNamespace() {}, async deleteNamespace() {} });

    async function run(context: ScenarioContext) {
      await context.namespace.made();
      const namespace = { uid: 'ns', name: context.namespace.name, terminating: false };
      const spec = { node: 'worker', grace: 30, restartPolicy: 'Always', containers: [] };
      const pod = { uid: 'p', name: 'p', namespace: namespace.name, phase: 'Pending', ...spec };
      const folder = { kind: 'holding', node: 'worker', what: 'folder', id: 'p', pod: 'p' } as const;
      const record = observed.recorder.world.node('worker').record!;
      emit({ kind: 'namespace', namespace });
      emit({ kind: 'pod', pod });
      emit(folder);
      emit({ kind: 'node', record: { ...record, taints: ['node.kubernetes.io/not-ready'] } });
      await timePasses(context);
      Object.assign(observed.api.core, { async deleteNamespacedPod() {} });
      emit({
        kind: 'audit',
        node: 'control-plane',
        verb: 'delete',
        resource: 'pods',
        namespace: pod.namespace,
        name: 'p',
        user: 'test',
        userAgent: '',
        code: 200,
        tookMs: 0,
      });
      emit({ kind: 'pod', pod: { ...pod, deletionGrace: 30 } });
      const ends: Record<typeof slowest, Untimed> = {
        pod: { kind: 'pod', pod: { ...pod, deletionGrace: 0 }, gone: true },
        folder: { ...folder, gone: true },
        taint: { kind: 'node', record },
      };
      const order = [...LEFTOVERS.filter((each) => each !== slowest), slowest];
      slowly(cluster, log, [
        ...order.map((name): [string, Untimed] => [name, ends[name]]),
        ['namespace', { kind: 'namespace', namespace, gone: true }],
      ]);
    }

    assert.deepEqual(await performOn(cluster, run, log), { outcome: 'completed' });
    assert.deepEqual(log.slice(2), [slowest, 'released', 'namespace']);
  });
}

test('a worker that does not come clean is retired, and the scenario fails', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const log: string[] = [];
  cluster.emit({ kind: 'node', record: { ...cluster.observed.recorder.world.node('worker').record!, ready: false } });
  const { outcome, reason } = await performOn(cluster, timePasses, log);
  assert.deepEqual([outcome, reason, log], ['failed', 'while cleaning up, never saw: worker is Ready', ['retired']]);
});

test.run();
