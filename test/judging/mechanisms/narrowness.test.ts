import assert from 'node:assert/strict';
import { judged } from '../../support/history-verdicts.ts';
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

test.run();
