import assert from 'node:assert/strict';
import { Proof } from '../../../harness/judging/judge/proof.ts';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import { judged, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/proof');

const MEMBER = { owner: { kind: 'StatefulSet', name: 'set' } };

/** For each invariant, steps that stop short of what it judges, and then those that it counts. */
const CHECKED = {
  'rwo-single-attach': [
    [(h) => h.volume().mounted(h.worker), (h) => h.volume({ accessModes: ['ReadWriteMany'] }).arrive(h.worker)],
    (h, volume = h.volume()) => (volume.mounted(h.worker2), volume.attached(h.worker)),
  ],
  'rwo-single-mount': [
    [(h) => h.volume().inUse(h.worker), (h) => h.volume({ plugin: 'hostPath' }).arrive(h.worker)],
    (h, volume = h.volume()) => (volume.inUse(h.worker2), volume.mounted(h.worker)),
  ],
  'in-use-covers-mounts': [
    [(h) => h.volume().inUse(h.worker), (h) => h.volume().mounted(h.worker)],
    (h, volume = h.volume()) => (volume.inUse(h.worker2), volume.arrive(h.worker)),
  ],
  'volume-moves': [
    [(h) => h.volume().inUse(h.worker), (h) => h.volume({ uniqueName: undefined }).mounted(h.worker)],
    (h) => h.volume().mounted(h.worker),
  ],
  'stage-before-publish': [
    [(h) => h.volume({ plugin: 'csi' }).arrive(h.worker)],
    (h) => h.volume().call(h.worker, 'ControllerPublishVolume'),
  ],
  'no-unmount-under-container': [
    [(h) => h.running({ volume: h.volume() }), (h) => h.pod({ volume: h.volume() }).sandbox().mounted().mounted(false)],
    (h) => h.running({ volume: h.volume() }).stop().mounted(false),
  ],
  'single-pod-instance': [
    [(h) => h.pod(MEMBER), (h) => h.running({ volume: h.volume() })],
    (h) => h.running({ volume: h.volume({ accessModes: ['ReadWriteOncePod'] }) }),
  ],
  'grace-period-honoured': [
    [
      (h) => h.running().stop(),
      (h) => h.running().delete(),
      (h) => h.running({ mirrorOf: 'static' }).delete().stop(),
      (h, pod = h.running().exit()) => h.wait(1) && pod.delete(),
    ],
    (h) => h.running().delete().stop(),
  ],
  'status-tells-truth': [
    [(h) => h.pod(), (h) => h.running() && h.gap('worker')()],
    (h) => h.pod({ containers: WITH_SIDECAR }).show({ state: 'waiting' }),
  ],
  'deletion-has-a-cause': [[(h) => h.pod().request(), (h) => h.pod().vanish()], (h) => h.pod().delete()],
  'clean-delete-is-quiet': [[(h) => h.running(), (h) => h.pod().sandbox().delete()], (h) => h.running().delete()],
  'pod-leaves-terminating': [[(h) => h.running()], (h) => h.pod().delete()],
  'nothing-outlives-pod': [
    [(h) => h.running().delete(), (h) => h.pod().forceDelete()],
    (h) => h.pod().holds('folder').forceDelete(),
  ],
  'namespace-leaves-terminating': [[(h) => h.namespace()], (h) => h.namespace({ terminating: true })],
};

for (const [invariant, [tooLittle, enough]] of Object.entries(CHECKED)) {
  test(`${invariant} counts an object only once it could have broken the promise`, () => {
    for (const act of [...tooLittle, enough]) {
      const h = new History();
      act(h);
      assert.equal(judged(h).main.checked[invariant], act === enough ? 1 : undefined, String(act));
    }
  });
}

test('a node is counted only if its daemons were seen, and a pod even if it is forgotten before the end', () => {
  const h = new History({ begin: { catchAll: true } });
  h.emit({ kind: 'node', record: { ...h.worker.record, uid: 'unseen', name: 'unseen' } });
  h.pod().forceDelete();
  const { checked } = judged(h.wait(60)).main;
  assert.deepEqual([checked['daemons-stay-up'], checked['pod-leaves-terminating']], [3, 1]);
});

test('what happens after the last run has ended is counted at the close', () => {
  const h = new History().end();
  h.pod().forceDelete();
  assert.deepEqual(judgeEvents(h.emit({ kind: 'close' }).events).main.judged, { pods: 1, volumes: 0 });
});

test('past a hundred, an excuse is counted under one of its own invariant and condition, which keeps the longest', () => {
  const proof = new Proof();
  const add = (invariant, condition, overdueMs) => proof.addExcuse(invariant, { subject: {}, condition, overdueMs });
  for (let index = 0; index < 100; index++) add('a', 'down', 1000);
  add('b', 'down', 1);
  add('a', 'off', 1);
  for (const overdueMs of [2050, 1500]) add('a', 'down', overdueMs);
  assert.deepEqual(
    proof
      .summary()
      .excused.slice(99)
      .map(({ seconds, count }) => [seconds, count]),
    [
      [2.1, 3],
      [0.1, undefined],
      [0.1, undefined],
    ],
  );
});

test.run();
