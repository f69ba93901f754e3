// Near misses: the same clause is broken, for want of the one thing that the mechanism is about.
import assert from 'node:assert/strict';
import {
  createdOnly,
  dropAddress,
  evict,
  EVICTED,
  failedInit,
  keepProbing,
  lose,
  loseSandbox,
  MADE_UP,
  misreport,
  oomKill,
  pending,
  probe,
  probed,
  ready,
  refuse,
  remove,
  runtimeSays,
  showEnded,
  showReady,
  specs,
  startAgain,
  STATUS_BUGS,
  warn,
} from '../../support/history-status.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite("mechanisms of a pod's status");

function twinOf(h, stopsInTime) {
  h.worker.update({ allocatable: { cpu: 1 } });
  const first = showEnded(ready(h, { name: 'first', restartPolicy: 'Never', requests: { cpu: 1 } }).exit(), 0);
  first.sandbox(!stopsInTime).update({ phase: 'Succeeded' });
  refuse(pending(h.wait(1), { requests: { cpu: 1 } }));
}

const unreadied = (h, pod, seconds) => (
  h.worker.restart('kubelet'),
  keepProbing(h, pod, true, seconds),
  showReady(pod, false),
  h.wait(11)
);

/** It is Running before its first sandbox has been initialized. */
const runningAtFirst = (role) => (h) =>
  startAgain(pending(h, specs({ name: 'first', role }, {})).sandbox(), 'first').update({ phase: 'Running' });

const NEAR_MISSES = {
  'runtime-misses-oom-kill': [(h) => showEnded(runtimeSays(oomKill(ready(h)).exit(), 137, 'OOMKilled'), 137)],
  'restart-discards-exit': [
    (h) => {
      const pod = ready(h);
      h.wait(5).worker.restart('containerd');
      h.wait(5);
      runtimeSays(pod.exit(), 255, 'Unknown');
    },
  ],
  'late-conmon-loses-exit': [(h) => misreport(h, 1), (h) => misreport(h, 255, 'containerd://2.1.9')],
  'refusal-drops-qos-class': [(h) => pending(h, { qosClass: 'Burstable' }).delete().update({ qosClass: undefined })],
  'created-container-skips-init': [(h) => startAgain(loseSandbox(h, 'init'), 'main')],
  'phase-ignores-init-rerun': [runningAtFirst('init')],
  'phase-ignores-sidecar-rerun': [runningAtFirst('sidecar')],
  'stopped-sandbox-hides-address': [(h) => dropAddress(h, (pod) => pod)],
  'status-waits-for-sibling-stop': [(h) => ready(h, specs({}, { name: 'other' })).exit() && h.wait(29)],
  'exit-zero-hides-eviction': [
    (h) => showEnded(evict(h, ready(h)).stop().cleanUp(), 0).update({ ...EVICTED, reason: undefined }) && h.wait(3),
  ],
  'created-container-blocks-new-sandbox': [
    (h) => createdOnly(h) && h.wait(94),
    (h) => createdOnly(h, { restartPolicy: 'OnFailure' }).sandbox(false) && h.wait(94),
    (h) => pending(h, { restartPolicy: 'Never' }).sandbox().sandbox(false) && h.wait(94),
  ],
  'terminal-phase-before-stop': [(h) => ready(h).update({ phase: 'Failed' }) && h.wait(3)],
  'failed-pod-not-reported-on': [(h) => evict(h, ready(h)).stop() && h.wait(29)],
  'evicted-container-removed-unreported': [(h) => runtimeSays(evict(h, ready(h)).stop(), 0).show(MADE_UP)],
  'deleted-container-removed-unreported': [
    (h) => remove(ready(h).exit()).show(MADE_UP),
    (h) => runtimeSays(ready(h).delete().stop(), 0).show(MADE_UP),
  ],
  'failed-init-terminates-the-rest': [(h) => failedInit(h).show(MADE_UP)],
  'kubelet-restart-resets-readiness': [(h) => unreadied(h, ready(h), 1), (h) => unreadied(h, probed(h), 90)],
  'kubelet-restart-presumes-readiness': [
    (h, pod = showReady(probe(probed(h), false), false)) =>
      keepProbing(h, pod, false, 30) && showReady(pod, true) && h.wait(3),
  ],
  'probes-stop-when-kubelet-ends-pod': [(h, pod = probed(h)) => h.wait(8) && evict(h, pod) && h.wait(8)],
  'probes-stop-on-delete': [(h, pod = probed(h)) => h.wait(8) && pod.delete() && h.wait(8)],
  'ended-pod-stays-ready': [(h) => ready(h).update({ phase: 'Failed' }) && h.wait(3)],
  'unready-node-then-lost': [(h) => (ready(h), lose(h), h.wait(29))],
};

function mechanismsOf(invariant, act) {
  const h = new History();
  act(h);
  return judged(h).breaches.flatMap(({ violation }) =>
    violation.invariant === invariant ? [violation.mechanism] : [],
  );
}

for (const [mechanism, { invariant }] of Object.entries(STATUS_BUGS)) {
  test(`${mechanism} does not name its near misses`, () => {
    for (const act of NEAR_MISSES[mechanism]) assert.deepEqual(mechanismsOf(invariant, act), [undefined], String(act));
  });
}

test("an evicted pod's restart count is lost only with its container, and by a new kubelet", () => {
  const after = (isRemoved, isRestarted) =>
    mechanismsOf('status-tells-truth', (h) => {
      const pod = evict(h, ready(h).show({ restartCount: 0 })).stop();
      if (isRemoved) remove(pod);
      if (isRestarted) h.wait(1).worker.restart('kubelet');
      pod.show({ id: 'next', restartCount: 0 });
    });
  const named = [after(true, true), after(false, true), after(true, false)];
  assert.deepEqual(named, [['evicted-container-removed-unreported'], [undefined], [undefined]]);
});

test('a pod that the kubelet preempts loses its container as an evicted one does', () => {
  const act = (h) => remove(warn(h, ready(h), 'Preempting').stop()).show(MADE_UP);
  assert.deepEqual(mechanismsOf('status-tells-truth', act), ['evicted-container-removed-unreported']);
});

test('a refusal follows from an early phase only if that sandbox still ran', () => {
  assert.deepEqual(
    mechanismsOf('pod-runs-or-ends', (h) => twinOf(h, false)),
    ['terminal-phase-before-stop'],
  );
  assert.deepEqual(
    mechanismsOf('pod-runs-or-ends', (h) => twinOf(h, true)),
    [undefined],
  );
});

test.run();
