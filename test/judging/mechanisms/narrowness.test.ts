import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { judged } from '../../support/history-verdicts.ts';
import { leakFiles, leakLinks, leakShim } from '../../support/history-runtime-leaks.ts';
import { attachAfter } from '../../support/history-controller-bugs.ts';
import {
  deleteMirror,
  ENCRYPTED_HOOK,
  evictAhead,
  failHttpHook,
  keepCpus,
  killRemovedPod,
  running,
  makeSandboxAfterExit,
  preempt,
} from '../../support/history-endings.ts';
import { recreate } from '../../support/history-objects.ts';
import { ready, runtimeSays } from '../../support/history-status.ts';
import { failPublish } from '../../support/history-volume-bugs.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';
import { BUGS, forgetOnRestart, startSuccessor } from '../../support/history-bugs.ts';
import { WITH_SIDECAR } from '../../support/history-pod.ts';

const test = suite('mechanisms/narrowness');

const KUBELET = { user: 'system:node:worker', grace: 0 };
const HOOKED = [{ name: 'main', role: 'main', preStop: true }];
const [MOUNT, RELEASE] = ['rwo-single-mount', 'in-use-covers-mounts'];
const [GRACE, REMOVAL] = ['grace-period-honoured', 'pod-leaves-terminating'];

/** Its global mount alone is there when the kubelet restarts. */
function staged(h) {
  const volume = h.volume();
  volume.arrive(h.worker);
  h.wait(1).worker.restart('kubelet');
  h.wait(1);
  return volume;
}

function forceDetached(h) {
  const volume = h.volume();
  h.running({ volume, name: 'old' }).delete().finish();
  h.repeat({ seconds: 360, every: 60 }, () => volume.refuseUnmount(h.worker));
  return volume;
}

/** Each is like a known bug, and ends in a finding of this invariant that the bug does not explain. */
const NEAR_MISSES = {
  'exclusive CPUs that stay after the next admission': [
    'nothing-outlives-pod',
    (h) => keepCpus(h, () => running(h, { name: 'next' }).update({ started: true })),
  ],
  'exclusive CPUs that stay with a cgroup': ['nothing-outlives-pod', (h) => keepCpus(h, (pod) => pod.holds('cgroup'))],
  'a new sandbox for a pod that is never restarted': [
    'ended-stays-ended',
    (h) => makeSandboxAfterExit(h, { restartPolicy: 'Never' }),
  ],
  "a container's exit file": ['nothing-outlives-pod', (h) => leakFiles(h, `/run/crio/exits/${'a'.repeat(64)}`)],
  'a link that only one conmon of a pod leaves': ['nothing-outlives-pod', (h) => leakLinks(h, { of: ['main'] })],
  'a shim that stays after an orderly stop': ['nothing-outlives-pod', (h) => leakShim(h, { isStopped: true })],
  'an HTTPS hook that is never sent': [
    GRACE,
    (h) => failHttpHook(h, 'failed to find networking container', ENCRYPTED_HOOK),
  ],
  "the release of a stuck pod's other volume, which was reconstructed": [
    RELEASE,
    (h) => {
      const [lost, other] = [h.volume(), h.volume({ name: 'lun-1', device: '7:1' })];
      const pod = h.running({ volume: lost, claims: ['lun-0', 'lun-1'] });
      other.arrive(h.worker);
      h.wait(1).worker.restart('kubelet');
      h.wait(1).worker.log('"Could not construct volume information" volumeSpecName="lun-0"');
      pod.delete().stop();
      other.inUse(h.wait(300).worker, false);
      h.wait(3);
    },
  ],
  'a running static pod with no mirror': ['static-pod-follows-manifest', (h) => deleteMirror(h, { isFinished: false })],
  'a removed static pod whose only run is killed': [GRACE, (h) => killRemovedPod(h, { startsAgain: false })],
  'a Recreate Deployment that makes nothing, with no finished pod': [
    'workloads-retire-pods',
    (h) => recreate(h, { hasFinishedPod: false }),
  ],
  'a double mount an hour after a forgotten mount was removed': [
    MOUNT,
    (h) => {
      const volume = h.volume();
      forgetOnRestart(h, volume);
      volume.mounted(h.wait(5).worker, false);
      volume.mounted(h.wait(3600).worker);
      startSuccessor(h.wait(1), volume);
    },
  ],
  'a third node beside the successor, while the forgotten mount stands': [
    MOUNT,
    (h) => {
      const volume = h.volume();
      forgetOnRestart(h, volume);
      startSuccessor(h, volume);
      volume.mounted(h.controlPlane);
    },
  ],
  'a release after the restarted kubelet has used the volume again': [
    RELEASE,
    (h) => {
      const volume = staged(h);
      h.running({ volume }).delete().finish();
      volume.inUse(h.worker, false);
    },
  ],
  'a release after the restarted kubelet has tried to unmount it': [
    RELEASE,
    (h) => {
      const volume = staged(h);
      volume.refuseUnmount(h.wait(5).worker);
      volume.inUse(h.worker, false);
    },
  ],
  'a release minutes after the restart': [RELEASE, (h) => staged(h).inUse(h.wait(125).worker, false)],
  'a release after another volume could not be reconstructed': [
    RELEASE,
    (h) => {
      const volume = h.volume();
      h.running({ volume });
      h.worker.restart('kubelet');
      h.wait(1).worker.log('"Could not construct volume information" podName="x" volumeSpecName="lun-9"');
      volume.inUse(h.worker, false);
    },
  ],
  'a release after a stage whose retry did not fail until much later': [
    RELEASE,
    (h) => {
      const volume = h.volume({ plugin: 'csi' });
      volume.call(h.worker, 'ControllerPublishVolume');
      volume.arrive(h.worker);
      volume.call(h.worker, 'NodeStageVolume', { code: 'Unavailable', effect: true });
      h.wait(140).worker.call('NodeGetCapabilities', { code: 'Internal' });
      volume.inUse(h.worker, false);
    },
  ],
  "a process that outlives a forgotten volume's pod": [
    'nothing-outlives-pod',
    (h) => {
      const volume = h.volume();
      forgetOnRestart(h, volume);
      h.pod({ volume }).start().forceDelete();
      h.wait(200);
    },
  ],
  'a detach from under a new pod, six minutes after an earlier one left': [
    MOUNT,
    (h) => {
      const volume = forceDetached(h);
      h.running({ volume, name: 'back' });
      volume.attached(h.worker, false);
      startSuccessor(h, volume);
    },
  ],
  'a mount that is made after a force detach': [
    MOUNT,
    (h) => {
      const volume = forceDetached(h);
      volume.attached(h.worker, false);
      volume.mounted(h.worker, false);
      volume.mounted(h.wait(5).worker);
      startSuccessor(h.wait(1), volume);
    },
  ],
  'a detach before the node was tainted out of service': [
    MOUNT,
    (h) => {
      const volume = h.volume();
      h.running({ volume });
      volume.attached(h.worker, false);
      h.worker.update({ ready: false, taints: ['node.kubernetes.io/out-of-service'] });
      startSuccessor(h, volume);
    },
  ],
  "an unmount under a terminating pod, long after its kubelet's restart": [
    'no-unmount-under-container',
    (h) => {
      const pod = h.running({ volume: h.volume(), grace: 600 }).delete();
      h.wait(1).worker.restart('kubelet');
      pod.signal();
      h.wait(110);
      pod.mounted(false);
    },
  ],
  'a publish with no stage by a kubelet that never saw the unstage fail': [
    'stage-before-publish',
    (h) => {
      const volume = h.volume({ plugin: 'csi' });
      volume.call(h.worker, 'NodeUnstageVolume', { code: 'Internal', effect: true });
      h.wait(1).worker.restart('kubelet');
      volume.call(h.wait(1).worker, 'NodePublishVolume');
    },
  ],
  'a pod that stays although its remount came to succeed': [
    REMOVAL,
    (h) => {
      const volume = h.volume({ plugin: 'csi' });
      volume.call(h.worker, 'ControllerPublishVolume');
      const pod = h.running({ volume });
      h.worker.restart('kubelet');
      for (const code of ['Internal', 'OK']) volume.call(h.wait(10).worker, 'NodeStageVolume', { code });
      pod.delete().stop().showFinished();
      h.wait(61);
    },
  ],
  'a pod that stays after its wait for a mount has timed out': [
    REMOVAL,
    (h) => {
      h.pod({ volume: h.volume() }).delete();
      h.wait(123 + 60);
    },
  ],
  "a container that runs on after the kubelet's own removal of its pod": [
    GRACE,
    (h) => {
      const pod = h.running({ grace: 60 }).delete().signal();
      h.wait(3);
      pod.request(KUBELET).vanish();
      h.wait(15);
    },
  ],
  'a second delete that the kubelet answers with a longer stop than either asked for': [
    GRACE,
    (h) => {
      h.running({ grace: 60 }).delete().signal({ timeout: 600 }).delete(5);
      h.wait(18);
    },
  ],
  'a force-deleted container that outlives even the grace of its spec': [
    GRACE,
    (h) => {
      h.running({ grace: 30 }).forceDelete().signal({ timeout: 30 });
      h.wait(32 + 14);
    },
  ],
  'a container that outlives the second grace that it got after its hook': [
    GRACE,
    (h) => {
      const pod = h.running({ grace: 20, containers: HOOKED }).delete();
      h.wait(20);
      pod.signal();
      h.wait(22 + 32);
    },
  ],
  'a hook that is never sent to a pod with an address of its own': [
    GRACE,
    (h) => failHttpHook(h, 'failed to find networking container'),
  ],
  'a stop that is never retried for a pod that nobody force-deleted': [
    GRACE,
    (h) => {
      h.running({ grace: 5 }).delete().signal({ code: 'Unavailable' }).remove();
      h.wait(35);
    },
  ],
  'a sidecar that waits although it was its own earlier stop that failed': [
    GRACE,
    (h) => {
      const pod = h.running({ containers: WITH_SIDECAR, grace: 90 });
      pod.signal({ code: 'Unavailable', effect: true }, 'proxy').exit('proxy').start('proxy');
      h.wait(20);
      pod.delete().signal().exit();
      h.wait(11);
    },
  ],
  'a container that is killed long after its sandbox was asked to stop': [
    GRACE,
    (h) => {
      const pod = h.running({ grace: 90 }).delete().signal({ code: 'Unavailable' }).call('StopPodSandbox');
      h.wait(15);
      pod.exit();
    },
  ],
  'no grace from a collection that took no finished pod': [
    'deletion-has-a-cause',
    (h) => {
      h.running().request({ verb: 'deletecollection', name: undefined }).vanish().finish();
      h.wait(11);
    },
  ],
  'a FailedKillPod event long after the NotFound': [
    'clean-delete-is-quiet',
    (h) => {
      const { uid } = h.running().delete().signal({ code: 'NotFound', effect: true }).exit();
      h.wait(20).emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'FailedKillPod', message: 'other' });
    },
  ],
  'a finalizer behind a ContainerStatus that answers NotFound': [
    REMOVAL,
    (h) => {
      const pod = h
        .running({ finalizers: ['x'] })
        .delete()
        .stop()
        .showFinished()
        .request(KUBELET)
        .update({ deletionGrace: 0 });
      h.repeat({ seconds: 70, every: 10 }, () => pod.call('ContainerStatus', { code: 'NotFound' }));
    },
  ],
  'a pod that stays long after the last failure to remove its sandbox': [
    REMOVAL,
    (h) => {
      BUGS['sandbox-removal-blocks-removal'].act(h);
      h.wait(60 + 60);
    },
  ],
  'a namespace with a second stuck pod that no mechanism explains': [
    'namespace-leaves-terminating',
    (h) => {
      const pod = h.running().delete().stop().showFinished();
      h.running({ name: 'other' }).delete().stop().showFinished();
      h.namespace({ terminating: true });
      h.repeat({ seconds: 120, every: 10 }, () => pod.call('RemovePodSandbox', { code: 'Unknown' }));
    },
  ],
  'a deleted pod that is Succeeded with a failed container': [
    'status-tells-truth',
    (h) => {
      h.pod().delete().show({ state: 'terminated', exitCode: 1 }).update({ phase: 'Succeeded' });
    },
  ],
  "a finished pod that is rejected long after its kubelet's restart": [
    'status-tells-truth',
    (h) => {
      const pod = h.running().exit().showFinished();
      h.worker.restart('kubelet');
      h.wait(110);
      pod.update({ phase: 'Failed', reason: 'NodeAffinity' });
    },
  ],
  'a namespace that a finalizer blocks as well as discovery': [
    'namespace-leaves-terminating',
    (h) => {
      const types = ['NamespaceDeletionDiscoveryFailure', 'NamespaceFinalizersRemaining'];
      h.namespace({ terminating: true, conditions: types.map((type) => ({ type, message: '' })) }).wait(87);
    },
  ],
};

for (const [what, [invariant, act]] of Object.entries(NEAR_MISSES)) {
  test(`${what} has no mechanism`, () => {
    const h = new History();
    act(h);
    const found = judged(h.wait(3)).main.violations.filter((each) => each.invariant === invariant);
    assert.ok(
      found.some(({ mechanism }) => !mechanism),
      JSON.stringify(found.map(({ mechanism }) => mechanism)),
    );
  });
}

const namesIn = (h) =>
  judged(h).main.violations.map(({ invariant, mechanism, count }) => [invariant, mechanism, count]);

test("a failed stop forfeits the grace even if another container's stop came later and worked", () => {
  const h = new History();
  const pod = h.running({ grace: 60, containers: [...HOOKED, { name: 'stubborn', role: 'main' }] }).delete();
  pod.signal({ code: 'Unavailable' }, 'stubborn');
  h.wait(20);
  pod.signal().exit().call('StopPodSandbox').exit('stubborn').showFinished().finish();
  assert.deepEqual(namesIn(h.wait(3)), [[GRACE, 'failed-stop-forfeits-grace', 1]]);
});

test('a second delete for less grace than has passed gets 1 s from the API server, which is no cut', () => {
  const shortened = (asked) => {
    const h = new History();
    const pod = h.running().delete().signal();
    h.wait(7);
    pod.request({ grace: asked }).update({ deletionGrace: 1 });
    h.wait(23);
    pod.exit().showFinished(137).finish();
    return namesIn(h.wait(15));
  };
  assert.deepEqual(shortened(5), [[GRACE, 'shortened-grace-ignored', 1]]);
  assert.ok(shortened(20).some(([invariant]) => invariant === 'deletion-has-a-cause'));
});

/** Takes the same steps for each value. All break the bug's invariant, and only those under `named` by that bug alone. */
function assertNamed(mechanism, { named = [], nameless = [] }, act, invariant = BUGS[mechanism].invariant) {
  for (const [index, value] of [...named, ...nameless].entries()) {
    const h = new History();
    act(h, value);
    const found = judged(h).breaches.flatMap(({ violation }) =>
      violation.invariant === invariant ? [violation.mechanism] : [],
    );
    const context = `value ${index}, ${inspect(value)}, gave [${found.map(String).join(', ')}]`;
    assert.ok(found.length > 0, context);
    assert.equal(
      found.every((each) => each === mechanism),
      index < named.length,
      context,
    );
  }
}

test('uncertain-attachment-ignored needs an attach or a detach that had failed or timed out', () => {
  const [attaching, failed] = [{ attached: false }, { attached: false, failed: true }];
  const detaching = [{}, true, false, { terminating: true }];
  const named = [[failed], [failed, {}], [attaching, 120], [...detaching, 120]];
  const nameless = [
    [attaching, 100],
    [...detaching, 100],
    [{}, 120],
    [{}, 200, { terminating: true }],
    [failed, {}, true],
    [failed, ...detaching],
  ];
  assertNamed('uncertain-attachment-ignored', { named, nameless }, attachAfter);
});

test('uncertain-publish-forgotten needs an open outcome, a failed retry, and a kubelet that did no more', () => {
  const again = (method) => (h) => {
    const pod = failPublish(h);
    h.worker.call(method, { pod: pod.uid, volume: 'lun-0' });
    return pod;
  };
  const nameless = [
    (h) => failPublish(h, { code: 'Internal' }),
    (h) => failPublish(h, { isDriverDown: false }),
    (h) => failPublish(h).mounted(false).holds('logs'),
    again('NodePublishVolume'),
    again('NodeUnpublishVolume'),
  ];
  assertNamed('uncertain-publish-forgotten', { named: [failPublish], nameless }, (h, act) => {
    act(h).forceDelete();
    h.wait(400);
  });
  const stays = (h) => failPublish(h).delete() && h.wait(400);
  assertNamed('uncertain-publish-forgotten', { nameless: [stays] }, (h, act) => act(h), REMOVAL);
});

test('failed-reconstruction keeps a pod Terminating only by the mount that it lost', () => {
  const act = (h, [whose, unpublishes]) => {
    const volume = h.volume();
    const pod = h.running({ volume });
    const start = h.worker.stop('kubelet');
    pod.delete();
    start();
    const podName = whose === 'own' ? pod.uid : whose;
    if (whose)
      h.wait(1).worker.log(`"Could not construct volume information" podName="${podName}" volumeSpecName="lun-0"`);
    pod.stop();
    if (unpublishes) h.worker.call('NodeUnpublishVolume', { pod: pod.uid, volume: 'lun-0' });
    h.wait(200);
  };
  assertNamed('failed-reconstruction', { named: [['own']], nameless: [[], ['other'], ['own', true]] }, act, REMOVAL);
});

test('preemption-blocks-retry needs a preemption, and a failed stop that the waiting kubelet has not tried again', () => {
  const nameless = [
    (h) => preempt(h, { code: 'OK' }),
    (h) => preempt(h, { reason: 'Evicted' }),
    (h) => preempt(h, { grace: 10 }),
    (h, pod = preempt(h)) => h.wait(10) && pod.call('StopPodSandbox'),
  ];
  assertNamed('preemption-blocks-retry', { named: [preempt], nameless }, (h, act) => act(h) && h.wait(70));
});

test('uncertain-stage-forgotten looks past a retry that did nothing, if both left the outcome open', () => {
  const named = [['Unavailable', 'Aborted']];
  const nameless = [
    ['OK', 'Aborted'],
    ['Unavailable', 'Internal'],
  ];
  const act = (h, [first, retry]) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.call(h.worker, 'ControllerPublishVolume');
    volume.arrive(h.worker);
    volume.call(h.worker, 'NodeStageVolume', { code: first, effect: true });
    volume.call(h.wait(1).worker, 'NodeStageVolume', { code: retry, effect: false });
    h.wait(1).worker.call('NodeGetCapabilities', { code: 'Internal' });
    volume.inUse(h.worker, false);
    h.wait(3);
  };
  assertNamed('uncertain-stage-forgotten', { named, nameless }, act, RELEASE);
});

const FAILS = { code: 'Unavailable' };

test('force-deleted-stop-not-retried needs a removed pod, and an error that this kubelet heard', () => {
  const nameless = [
    ...['OK', 'NotFound', 'Canceled'].map((code) => (pod) => pod.forceDelete().signal({ code })),
    (pod) => pod.delete(0).signal(FAILS),
    (pod, h) => pod.forceDelete().signal(FAILS) && h.wait(1).worker.restart('kubelet'),
    (pod) =>
      pod
        .forceDelete()
        .signal(FAILS)
        .node.hold('StopContainer', { pod: pod.uid, container: pod.idOf('main'), heldMs: 0 }),
  ];
  const named = [(pod) => pod.forceDelete().signal(FAILS).signal({}, 'other')];
  assertNamed('force-deleted-stop-not-retried', { named, nameless }, (h, act) => {
    act(h.running(), h);
    h.wait(40);
  });
});

test('shortened-grace-ignored needs a stop that began before the second delete, or a hook that still runs', () => {
  const later = (seconds) => (pod, h) => pod.delete(5) && h.wait(seconds) && pod.signal({ timeout: 60 });
  assertNamed(
    'shortened-grace-ignored',
    {
      named: [later(1.9), (pod) => pod.signal().forceDelete()],
      nameless: [later(2), (pod) => pod.signal().delete(17).signal(), (pod) => pod.delete(5)],
    },
    (h, act) => {
      act(h.running({ grace: 60 }).delete(), h);
      h.wait(30);
    },
  );
  assertNamed(
    'shortened-grace-ignored',
    { named: [() => {}, (pod) => pod.signal({ timeout: 60 })], nameless: [(pod) => pod.signal()] },
    (h, act) => {
      const pod = h.running({ grace: 60, containers: HOOKED }).delete().delete(5);
      h.wait(10);
      act(pod);
      h.wait(10);
    },
  );
});

test('it explains an overrun for the first grace and 2 s, or 10 s if the hook has not ended', () => {
  for (const [containers, most] of [
    [[{ name: 'main', role: 'main' }], 62],
    [HOOKED, 70],
  ]) {
    const h = new History();
    const pod = h.running({ grace: 60, containers }).delete();
    if (containers !== HOOKED) pod.signal();
    pod.delete(5);
    const shortened = () => judged(h).breaches.filter(({ subject }) => subject.deletion?.graceMs === 5000).length;
    h.wait(most + 17);
    assert.equal(shortened(), 1);
    h.wait(1);
    assert.equal(shortened(), 2);
  }
});

test("force-delete-keeps-pod-grace needs someone else's first delete, of no grace, and a stop for no more than the spec's", () => {
  const nameless = [
    (pod) => pod.forceDelete().signal({ timeout: 61 }),
    (pod) => pod.remove().signal({ timeout: 60 }),
    (pod) => pod.delete(1).signal({ timeout: 60 }),
    (pod, h) => pod.delete().forceDelete() && h.wait(3) && pod.signal({ timeout: 60 }),
    (pod, h) => pod.forceDelete().signal() && h.wait(13) && pod.signal(),
  ];
  assertNamed('force-delete-keeps-pod-grace', { nameless }, (h, act) => {
    act(h.running({ grace: 60 }), h);
    h.wait(16);
  });
});

test('prestop-not-counted-in-grace needs a hook that took no more than the grace, and then the whole grace again', () => {
  const named = [[30, 20, HOOKED]];
  const nameless = [
    [31, 20, HOOKED],
    [20, 19, HOOKED],
    [20, 21, HOOKED],
    [20, 20, [{ name: 'main', role: 'main' }]],
  ];
  assertNamed('prestop-not-counted-in-grace', { named, nameless }, (h, [hookTook, timeout, containers]) => {
    const pod = h.running({ grace: 20, containers }).delete();
    h.wait(hookTook);
    pod.signal({ timeout });
    h.wait(33 - hookTook);
  });
});

test('sidecar-waits-for-unstarted-container needs an unsignalled sidecar, and a later container that is no init container', () => {
  const [proxy, main] = WITH_SIDECAR;
  const other = (role) => ({ name: 'other', role });
  const [named, nameless] = [
    [[proxy, main, other('main')]],
    [
      [proxy, other('init'), main],
      [other('sidecar'), proxy, main],
      [{ ...proxy, role: 'main' }, main, other('main')],
    ],
  ];
  assertNamed('sidecar-waits-for-unstarted-container', { named, nameless }, (h, containers) => {
    h.pod({ containers }).sandbox().start('proxy').start().delete().signal().exit();
    h.wait(11);
  });
  assertNamed('sidecar-waits-for-unstarted-container', { nameless: [WITH_SIDECAR] }, (h, containers) => {
    h.pod({ containers, grace: 5 }).sandbox().start('proxy').delete().signal({}, 'proxy');
    h.wait(18);
  });
});

test('sidecar-waits-after-failed-stop needs one failed stop, from this deletion', () => {
  assertNamed('sidecar-waits-after-failed-stop', { named: [2], nameless: [3] }, (h, seconds) => {
    const pod = h
      .running({ containers: [...WITH_SIDECAR, { name: 'other', role: 'main' }], grace: 60 })
      .signal(FAILS)
      .exit();
    h.wait(seconds);
    pod.delete().signal({}, 'other').exit('other');
    h.wait(26);
  });
});

test('failed-stop-forfeits-grace needs a death within 10 s of the stop of the sandbox, after an error', () => {
  const nameless = [
    [10.1, FAILS, true],
    [1, { code: 'Canceled' }, true],
    [1, FAILS, false],
  ];
  assertNamed(
    'failed-stop-forfeits-grace',
    { named: [[10, FAILS, true]], nameless },
    (h, [seconds, answer, stopsSandbox]) => {
      const pod = h.running().delete().signal(answer);
      if (stopsSandbox) pod.call('StopPodSandbox');
      h.wait(seconds);
      pod.exit().showFinished(137);
      h.wait(3);
    },
  );
});

test('collection-delete-shares-grace needs a cut to 0 by the very request that took a finished pod', () => {
  const collection = { verb: 'deletecollection', name: undefined };
  const after = (seconds) => (pod, h) => pod.request(collection) && h.wait(seconds) && pod.vanish();
  const nameless = [
    after(3),
    (pod) => pod.request().vanish(),
    (pod) => pod.request(collection).update({ deletionGrace: 5 }),
    (pod, h) => h.wait(3) && pod.request(collection).vanish(),
  ];
  assertNamed('collection-delete-shares-grace', { named: [after(2)], nameless }, (h, act) => {
    const pod = h.running();
    h.pod({ name: 'finished', phase: 'Failed' }).request().vanish();
    act(pod, h);
    h.wait(11);
  });
});

test('stopped-pod-not-found needs the log line, and a pod with no live container', () => {
  const nameless = [
    (pod) => pod.node.log('"Failed to delete pod" pod="ns/app" err="pod not found"'),
    (pod) => pod.stop().node.log('Error syncing pod KillContainerError code = NotFound pod="ns/app"'),
  ];
  assertNamed('stopped-pod-not-found', { nameless }, (h, act) => act(h.running().delete()));
});

test('deleted-unstarted-pod-exits-zero needs a deleted pod of which nothing started or failed', () => {
  const nameless = [
    (pod) => pod,
    (pod) => pod.delete().call('StartContainer', { container: 'other' }),
    (pod) => pod.delete().show({ state: 'terminated', exitCode: 1 }, 'proxy'),
    (pod) => (pod.node.report({ kind: 'container', id: 'id', pod: pod.uid, name: 'main', pid: 9 }), pod.delete()),
  ];
  assertNamed('deleted-unstarted-pod-exits-zero', { nameless }, (h, act) => {
    act(h.pod({ containers: WITH_SIDECAR }).sandbox()).show({ state: 'terminated', exitCode: 0, id: 'id' });
    h.wait(3);
  });
  assertNamed('deleted-unstarted-pod-exits-zero', { nameless: ['Succeeded'] }, (h, phase) =>
    h.pod({ phase: 'Failed' }).delete().update({ phase }),
  );
});

test('it also names the empty state that replaces a true exit, and no other wrong code', () => {
  assertNamed('deleted-unstarted-pod-exits-zero', { named: [undefined], nameless: ['Completed'] }, (h, reason) => {
    const pod = runtimeSays(ready(h).delete().stop(), 137, 'Error');
    pod.show({ state: 'terminated', exitCode: 0, reason });
  });
});

test('finished-pod-readmitted needs a rejection by a kubelet that restarted during the life of the pod', () => {
  const named = ['MatchNodeSelector', 'OutOfcpu'].map((reason) => ({ phase: 'Failed', reason }));
  const nameless = [
    { phase: 'Running', reason: 'NodeAffinity' },
    ...[undefined, 'NotNodeAffinity', 'NodeAffinityLost'].map((reason) => ({ phase: 'Failed', reason })),
  ];
  assertNamed('finished-pod-readmitted', { named, nameless }, (h, change) => {
    const pod = h.running().exit().showFinished();
    h.worker.restart('kubelet');
    pod.update(change).update({ phase: 'Succeeded', reason: undefined });
  });
  assertNamed('finished-pod-readmitted', { nameless: named }, (h, change) => {
    h.worker.restart('kubelet');
    h.running().exit().showFinished().update(change);
  });
});

test('discovery-failure-blocks-namespace does not explain a pod that remains', () => {
  assertNamed('discovery-failure-blocks-namespace', { nameless: ['NamespaceDeletionDiscoveryFailure'] }, (h, type) => {
    h.running();
    h.namespace({ terminating: true, conditions: [{ type, message: '' }] }).wait(116);
  });
});

test('stop-not-found-taken-as-failure explains only a sandbox and logs, after a last stop that answered NotFound', () => {
  const named = [(pod) => pod.holds('sandbox'), (pod) => pod.holds('logs')];
  const nameless = [
    (pod) => pod.holds('cgroup'),
    (pod) => pod.sandbox(),
    (pod) => pod.mounted(),
    (pod) => pod.signal(),
    (pod) => pod.signal(FAILS),
    (pod, h) => h.wait(1).worker.restart('kubelet'),
  ];
  assertNamed(
    'stop-not-found-taken-as-failure',
    { named, nameless },
    (h, act) => {
      const volume = h.volume({ plugin: 'hostPath' });
      const pod = h.running({ volume }).holds('sandbox').delete().signal({ code: 'NotFound' }).exit().finish();
      volume.leave(h.worker);
      act(pod, h);
      h.wait(200);
    },
    'nothing-outlives-pod',
  );
});

test('it explains an event for 15 s', () => {
  assertNamed(
    'stop-not-found-taken-as-failure',
    {
      named: [[15, 'NotFound']],
      nameless: [
        [16, 'NotFound'],
        [1, 'OK'],
      ],
    },
    (h, [seconds, code]) => {
      const { uid } = h.running().delete().signal({ code }).exit();
      h.wait(seconds).emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'FailedKillPod', message: '' });
    },
  );
});

test('a failing status or removal explains only a pod whose containers are dead, and that waits for its kubelet', () => {
  for (const [mechanism, method] of [
    ['status-not-found-blocks-removal', 'ContainerStatus'],
    ['sandbox-removal-blocks-removal', 'RemovePodSandbox'],
  ]) {
    const named = [[(pod) => pod.stop().update({ finalizers: ['x'] })], [(pod) => pod.stop().delete(0)]];
    assertNamed(
      mechanism,
      { named, nameless: [[(pod) => pod], [(pod) => pod.stop(), 'OK']] },
      (h, [act, code = 'NotFound']) => {
        const pod = act(h.running({ grace: 5 }).delete());
        h.repeat({ seconds: 70, every: 10 }, () => pod.call(method, { code }));
      },
    );
  }
});

test('a forgotten volume explains a release until the back-off after the last outage or pod has run out', () => {
  const outages = [
    (h) => h.controlPlane.restart('kube-apiserver'),
    (h) => h.worker.restart('containerd'),
    (h) => h.fault({ node: 'worker', partitions: true })(),
    (h, volume) => h.pod({ volume }).forceDelete(),
  ];
  for (const outage of outages) {
    assertNamed(
      'kubelet-restart-before-unstage',
      { named: [122], nameless: [123] },
      (h, seconds) => {
        const volume = staged(h);
        outage(h.wait(10), volume);
        volume.inUse(h.wait(seconds).worker, false);
        h.wait(3);
      },
      RELEASE,
    );
  }
});

test('a second restart after the release, or an unmount that was refused within 2 s, changes nothing', () => {
  const named = [
    (h, volume) => volume.refuseUnmount(h.wait(1).worker),
    (h, volume) => (volume.inUse(h.worker, false), h.wait(1).worker.restart('kubelet')),
  ];
  assertNamed(
    'kubelet-restart-before-unstage',
    { named, nameless: [(h, volume) => volume.refuseUnmount(h.wait(1.1).worker)] },
    (h, act) => {
      const volume = staged(h);
      act(h, volume);
      volume.inUse(h.worker, false);
      h.wait(3);
    },
    RELEASE,
  );
});

test('it is not forgotten while the kubelet still lists it, nor if its only mount is a stray one', () => {
  const nameless = [
    staged,
    (h, volume = h.volume()) => (volume.mounted(h.worker), h.wait(1).worker.restart('kubelet'), volume),
  ];
  assertNamed('kubelet-restart-before-unstage', { nameless }, (h, act) => act(h).mounted(h.worker2) ?? h.wait(1));
});

test('a forgotten volume explains an early detach or unstage, and no step forward', () => {
  assertNamed(
    'kubelet-restart-before-unstage',
    { named: ['ControllerUnpublishVolume'], nameless: ['NodeStageVolume', 'NodePublishVolume'] },
    (h, method) => {
      const volume = h.volume({ plugin: 'csi' });
      volume.arrive(h.worker);
      const stage = { kind: 'call', api: 'csi', id: 'x', method: 'NodeStageVolume', volume: 'lun-0' };
      h.worker.report({ ...stage, stage: 'end', code: 'Unavailable', effect: true });
      h.wait(1).worker.restart('kubelet');
      volume.inUse(h.wait(1).worker, false);
      volume.call(h.worker, method);
    },
    'stage-before-publish',
  );
});

test("kubelet-restart-with-block-unlinked needs a raw volume without the kubelet's own bind mount", () => {
  assertNamed(
    'kubelet-restart-with-block-unlinked',
    {
      named: [[true, false]],
      nameless: [
        [true, true],
        [false, false],
      ],
    },
    (h, [block, isLinked]) => {
      const volume = h.volume({ plugin: 'csi', block });
      const { uid } = h.running({ volume });
      if (isLinked)
        h.worker.report({
          kind: 'mount',
          id: 'map',
          path: `/volumeDevices/lun-0/dev/${uid}`,
          device: '7:0',
          fs: 'devtmpfs',
        });
      h.wait(1).worker.restart('kubelet');
      volume.inUse(h.wait(1).worker, false);
      h.wait(3);
    },
    RELEASE,
  );
});

test('failed-reconstruction needs that line, about that volume, in any of its forms', () => {
  const line = (name) => `"Could not construct volume information" podName="x" ${name}`;
  const named = ['volumeSpecName="lun-0"', 'volume.SpecName lun-0'].map(line);
  const nameless = [
    'Reconciler: start to sync state',
    ...['volume.SpecName lun-01', 'volumeSpecName="lun-0.b"'].map(line),
  ];
  assertNamed(
    'failed-reconstruction',
    { named, nameless },
    (h, logged) => {
      const volume = h.volume();
      h.volume({ name: 'idle', device: '7:1' });
      h.running({ volume }).node.restart('kubelet');
      h.wait(1).worker.log(logged);
      volume.inUse(h.worker, false);
      h.wait(3);
    },
    RELEASE,
  );
});

test('uncertain-stage-forgotten needs a stage that failed yet mounted, a retry that failed before the driver, and no unstage', () => {
  const usual = {
    stage: { ...FAILS, effect: true },
    mountedAfter: 0.5,
    retryAfter: 131.5,
    retry: 'NodeGetCapabilities',
  };
  const nameless = [
    { stage: FAILS },
    { stage: { effect: true } },
    { mountedAfter: 0.6, retryAfter: 1 },
    { retryAfter: 132 },
    { retry: 'NodeGetInfo' },
    { next: 'NodeUnstageVolume' },
  ];
  assertNamed(
    'uncertain-stage-forgotten',
    { named: [{}], nameless },
    (h, change) => {
      const { stage, mountedAfter, retryAfter, retry, next } = { ...usual, ...change };
      const volume = h.volume({ plugin: 'csi' });
      volume.call(h.worker, 'NodeStageVolume', stage);
      volume.arrive(h.wait(mountedAfter).worker);
      h.wait(retryAfter).worker.call(retry, FAILS);
      if (next) volume.call(h.worker, next, FAILS);
      volume.inUse(h.worker, false);
      h.wait(3);
    },
    RELEASE,
  );
});

test('a force detach is of a volume in use that no pod has wanted for six minutes, to within 2 s', () => {
  for (const [mechanism, ready] of [
    ['force-detach-from-ready-node', true],
    ['force-detach-from-unready-node', false],
  ]) {
    assertNamed(
      mechanism,
      {
        named: [[358, true]],
        nameless: [
          [357, true],
          [358, false],
        ],
      },
      (h, [seconds, inUse]) => {
        const volume = h.volume();
        h.running({ volume }).stop().showFinished();
        h.worker.update({ ready });
        volume.inUse(h.wait(seconds).worker, inUse);
        volume.attached(h.worker, false);
        volume.mounted(h.worker2);
        h.wait(1);
      },
    );
  }
});

test('out-of-service-on-running-node needs both the taint and a node that is not Ready', () => {
  const taints = ['node.kubernetes.io/out-of-service'];
  assertNamed(
    'out-of-service-on-running-node',
    { named: [{ taints, ready: false }], nameless: [{ taints }, { ready: false }] },
    (h, change) => {
      const volume = h.volume();
      h.running({ volume }).node.update(change);
      volume.attached(h.worker, false);
      startSuccessor(h, volume);
    },
  );
});

test('terminating-pod-unmounted-after-restart needs the deletion, the restart and the unmount in that order', () => {
  assertNamed(
    'terminating-pod-unmounted-after-restart',
    {
      named: ['delete restart unmount'],
      nameless: ['restart delete unmount', 'delete unmount restart', 'restart unmount'],
    },
    (h, order) => {
      const pod = h.running({ volume: h.volume() });
      const steps = {
        delete: () => pod.delete(),
        restart: () => h.worker.restart('kubelet'),
        unmount: () => pod.mounted(false),
      };
      for (const step of order.split(' ')) {
        steps[step]();
        h.wait(1);
      }
      h.wait(3);
    },
  );
});

test('publish-after-failed-unstage needs a publish, and an unstage that failed after the last stage', () => {
  const [stage, unstage, publish] = ['NodeStageVolume', 'NodeUnstageVolume', 'NodePublishVolume'];
  const nameless = [
    [[unstage], [publish]],
    [[unstage, FAILS], [stage, FAILS], [publish]],
    [[stage], [unstage, FAILS], ['ControllerUnpublishVolume']],
    [[publish]],
  ];
  assertNamed('publish-after-failed-unstage', { named: [[[unstage, FAILS], [publish]]], nameless }, (h, calls) => {
    const volume = h.volume({ plugin: 'csi' });
    for (const [method, answer] of [['ControllerPublishVolume'], ...calls])
      volume.call(h.wait(1).worker, method, answer);
  });
});

test('failed-remount-never-unmounted needs a failure since a restart in its life, a mount, and no attempt to unpublish', () => {
  const nameless = [
    'run fail restart stop',
    'restart run fail stop',
    'run restart fail',
    'run restart fail stop unmount',
    'run restart fail stop unpublish',
  ];
  assertNamed(
    'failed-remount-never-unmounted',
    { named: ['run restart fail stop', 'run unpublish restart fail stop'], nameless },
    (h, order) => {
      const volume = h.volume({ plugin: 'csi' });
      let pod;
      const steps = {
        run: () => (pod = h.running({ volume })),
        restart: () => h.worker.restart('kubelet'),
        fail: () => volume.call(h.worker, 'NodePublishVolume', FAILS),
        stop: () => pod.stop(),
        unmount: () => pod.mounted(false),
        unpublish: () => pod.call('NodeUnpublishVolume'),
      };
      for (const step of order.split(' ')) {
        steps[step]();
        h.wait(1);
      }
      pod.delete();
      h.wait(110);
    },
  );
});

test('stop-waits-for-mount needs a Pending pod that never began to start, and lacks a volume', () => {
  const named = [(pod) => pod, (pod) => pod.mounted().update({ claims: ['lun-0', 'lun-1'] })];
  const nameless = [
    (pod) => pod.mounted(),
    (pod) => pod.call('RunPodSandbox'),
    (pod) => pod.start().exit(),
    (pod) => pod.update({ phase: 'Failed' }),
    (pod) => pod.delete(0),
  ];
  assertNamed(
    'stop-waits-for-mount',
    { named, nameless },
    (h, act) => {
      h.volume({ name: 'lun-1', device: '7:1' });
      act(h.pod({ volume: h.volume() }).delete());
      h.wait(123 + 60 - 1);
    },
    REMOVAL,
  );
});

test('or a container that has had no signal since its remount failed', () => {
  assertNamed('stop-waits-for-mount', { named: [(pod) => pod], nameless: [(pod) => pod.signal()] }, (h, act) => {
    const volume = h.volume({ plugin: 'csi' });
    const pod = h.running({ volume, grace: 5 });
    h.worker.restart('kubelet');
    volume.call(h.wait(20).worker, 'NodeStageVolume', FAILS);
    act(pod.delete());
    h.wait(18);
  });
});

test('failed-reconstruction needs a line about a pod of that volume, if it names no volume', () => {
  assertNamed(
    'failed-reconstruction',
    { named: ['mine-1'], nameless: ['other'] },
    (h, uid) => {
      const volume = h.volume();
      h.running({ volume, uid: 'mine-1' });
      h.worker.restart('kubelet');
      h.wait(1).worker.log(`"Could not construct volume information" podName="${uid}"`);
      volume.inUse(h.worker, false);
      h.wait(3);
    },
    RELEASE,
  );
});

test("a forgotten volume explains its pod's leftover mount, and not its leftover process", () => {
  assertNamed(
    'failed-reconstruction',
    { named: [true], nameless: [false] },
    (h, stops) => {
      const volume = h.volume();
      const pod = h.running({ volume });
      h.worker.restart('kubelet');
      h.wait(1).worker.log('"Could not construct volume information" volumeSpecName="lun-0"');
      pod.forceDelete();
      if (stops) pod.stop();
      volume.inUse(h.worker, false);
      h.wait(200);
    },
    'nothing-outlives-pod',
  );
});

test('a stop that was not retried explains no leftover once the container has ended', () => {
  assertNamed(
    'force-deleted-stop-not-retried',
    { named: [false], nameless: [true] },
    (h, ends) => {
      const pod = h.running().forceDelete().signal(FAILS);
      h.wait(30);
      if (ends) pod.exit();
      h.wait(170);
    },
    'nothing-outlives-pod',
  );
});

test('missing statistics do not explain the eviction of a pod that has long been running', () => {
  assertNamed(
    'pod-without-statistics-evicted-first',
    { named: [false], nameless: [true] },
    (h, runs) => evictAhead(h, { runs, other: { priority: -1 } }),
    'stop-has-a-cause',
  );
});

test.run();
