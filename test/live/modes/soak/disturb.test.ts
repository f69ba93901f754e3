import assert from 'node:assert/strict';
import { disturb } from '../../../../harness/live/modes/soak/disturb.ts';
import { SAFE_FAULTS } from '../../../../harness/live/modes/soak/plan.ts';
import { faultNamed } from '../../../../harness/live/scenario/faults/by-name.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster, type MockCluster } from '../../scenario/mock-cluster.ts';

const test = suite("the soak's faults");
const holdMs = 20_000;

/** Gives the soak's notes. */
async function carryOut({ observed, signal }: MockCluster, names: string[]): Promise<string[]> {
  const notes: string[] = [];
  const note = (line: string) => void notes.push(line);
  await disturb(
    { observed, signal, note, position: () => 0, isWindingDown: () => false, inTurn: (work) => work() },
    names.map((name) => ({ at: 0, name, worker: 1, holdMs })),
  );
  return notes;
}

for (const name of SAFE_FAULTS) {
  const { recordedAs, parameters, reach, lasts } = faultNamed(name);
  // These make a pod of their own, which takes a real cluster.
  if (parameters.length > 1 || reach === 'pod') continue;
  test(`${name} lands on its node, stands for its time and is healed`, async ({ defer }) => {
    const cluster = mockCluster(defer);
    assert.deepEqual(await carryOut(cluster, [name]), []);
    const [, landed, healed] = cluster.faultEvents();
    const node = reach === 'control-plane' ? reach : 'worker2';
    assert.deepEqual([landed?.name, landed?.node, healed?.stage], [recordedAs, node, 'healed']);
    assert.equal(healed!.t - landed!.t >= holdMs, lasts);
    assert.deepEqual([...cluster.effects], []);
  });
}

test('a fault that the history does not show landing is noted, and the next one follows', async ({ defer }) => {
  const cluster = mockCluster(defer);
  cluster.observed.recording.emit = (event) => {
    if (event.kind !== 'fault' || event.name !== 'partition') cluster.emit(event);
  };
  assert.deepEqual(await carryOut(cluster, ['partition', 'restart-kubelet']), [
    'The fault partition on worker2 did not go as planned: never saw: partition has landed',
  ]);
  assert.equal(cluster.faultEvents().at(-1)?.name, 'restart');
});

test('a fault that cannot be healed stops the soak', async ({ defer }) => {
  const cluster = mockCluster(defer);
  cluster.quirks.refuses = /systemctl start/;
  await assert.rejects(carryOut(cluster, ['stop-kubelet']), /could not be healed/);
});

test('no fault begins while the API server is away, and each is recorded as planned', async ({ defer }) => {
  const cluster = mockCluster(defer);
  const gap = { kind: 'gap', source: 'api', since: 0, reason: 'refused' } as const;
  cluster.emit({ ...gap, open: true });
  const stop = cluster.observed.recorder.listen(
    ({ t }) => t > 200_000 && (stop(), cluster.emit({ ...gap, open: false })),
  );
  assert.deepEqual(await carryOut(cluster, ['restart-kubelet']), []);
  const planned = cluster.events.find((event) => event.kind === 'plan')!;
  assert.deepEqual(planned.moves, [{ step: '0s', action: 'restart-kubelet', node: 'worker2', holdMs }]);
  assert.ok(planned.t > 200_000);
});

test.run();
