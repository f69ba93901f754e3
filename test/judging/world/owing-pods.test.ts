import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Judge } from '../../../harness/judging/judge/judge.ts';
import { packageRoot } from '../../../harness/package.ts';
import { owedByPods } from '../../../harness/judging/world/owing-pods.ts';
import type { PodState } from '../../../harness/judging/world/state.ts';
import { World } from '../../../harness/judging/world/world.ts';
import { HEADER, load } from '../../history/synthetic.ts';
import { suite } from '../../support/test.ts';

const test = suite('owing pods');

test('a pod is asked again only while it owes, or once it has changed', () => {
  const world = new World('1.34.3');
  const [quiet, owing] = [world.pod('quiet'), world.pod('owing')];
  const asked: string[] = [];
  const owed = owedByPods(world, (pod) => (asked.push(`${pod.uid}@${world.now}`), pod === owing ? ['debt'] : []));
  for (world.now = 1; world.now <= 4; world.now++) {
    if (world.now === 3) quiet.changedAt = 2.5;
    assert.deepEqual(owed(), ['debt']);
  }
  assert.deepEqual(asked, ['quiet@1', 'owing@1', 'owing@2', 'quiet@3', 'owing@3', 'owing@4']);
});

test('over a real soak, no pod changes between two ticks without saying so', async () => {
  const judge = new Judge({ startedAt: HEADER.startedAt, knownIssues: [] });
  const seen = new WeakMap<PodState, string>();
  let [tickAt, changes] = [-Infinity, 0];
  for (const event of await load(join(packageRoot, 'test/fixtures/soak-format-1/history'))) {
    judge.take(event);
    if (event.kind !== 'tick') continue;
    for (const pod of judge.world.pods.values()) {
      const { record, goneAt, deletions, requests, calls, unmounted } = pod;
      const containers = pod.containers.map(({ id, diedAt, firstStop, lastStop }) => [id, diedAt, firstStop, lastStop]);
      const state = JSON.stringify([record, goneAt, deletions, requests, containers, [...calls], [...unmounted]]);
      if (seen.get(pod) === state) continue;
      assert.ok(pod.changedAt >= tickAt, `${pod.uid} at ${event.t}`);
      seen.set(pod, state);
      changes += 1;
    }
    tickAt = event.t;
  }
  assert.ok(changes > 100);
});

test.run();
