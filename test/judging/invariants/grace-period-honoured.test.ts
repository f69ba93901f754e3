import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertMissedAfter,
  assertQuiet,
  assertUnchecked,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('grace-period-honoured');

const ID = 'grace-period-honoured';

function killedAfter(seconds: number, { timeout = 30, load = 1 } = {}) {
  const h = new History();
  const pod = h.running().delete().signal({ timeout });
  h.wait(seconds, load);
  pod.exit().finish();
  return h.wait(3);
}

test('holds for a container that exits when signalled', () => assertHolds(killedAfter(1)));

test('holds for one that is killed when its grace ends', () => assertHolds(killedAfter(30)));

test('holds up to the deadline, and is violated past it', () => {
  assertHolds(killedAfter(42));
  assertViolates(killedAfter(43), ID, 'overran', /still ran 43 s after it was given 30 s of grace/);
});

test('is inconclusive for an overrun on a starved host', () => {
  assertInconclusive(killedAfter(50, { load: 20 }), /grace-period-honoured: on a starved host/);
});

test('is violated by a kill before the grace ends', () => {
  assertViolates(killedAfter(5, { timeout: 5 }), ID, 'killed-early', /killed 5 s into 30 s of grace/);
});

test('is violated when stopping the sandbox kills an unsignalled container', () => {
  const h = new History();
  const pod = h.running().delete().call('StopPodSandbox');
  h.wait(1);
  pod.exit().finish();
  assertViolates(h.wait(3), ID, 'killed-early');
});

test('does not blame the collection of an old sandbox for a later exit', () => {
  const h = new History();
  const pod = h.running().call('StopPodSandbox');
  h.wait(5);
  pod.delete().exit().finish();
  assertHolds(h.wait(3));
});

test('holds for an early kill that a second delete asked for', () => {
  const h = new History();
  const pod = h.running().delete().signal();
  h.wait(3);
  pod.delete(5).signal();
  h.wait(5);
  pod.exit().finish();
  assertHolds(h.wait(3));
});

test('is violated when no signal comes', () => {
  const h = new History();
  h.running().delete();
  assertQuiet(h.wait(10));
  assertViolates(h.wait(1), ID, 'unsignalled');
});

test('counts a signal that came before the node had shown the container', () => {
  const h = new History();
  const pod = h.pod().sandbox().delete().signal().start();
  h.wait(30);
  pod.exit().finish();
  assertHolds(h.wait(3));
});

test('waits for a preStop hook, and lists that as unchecked', () => {
  const h = new History();
  const pod = h.running({ containers: [{ name: 'main', role: 'main', preStop: true }] }).delete();
  h.wait(20);
  pod.finish();
  assertHolds(h);
  assertUnchecked(h, /follows a preStop hook promptly/);
});

test("starts a sidecar's turn when the main container has died", () => {
  const h = new History();
  const pod = h.running({ containers: WITH_SIDECAR }).delete().signal();
  h.wait(15);
  pod.exit();
  assertQuiet(h.wait(10));
  assertViolates(h.wait(1), ID, 'unsignalled', /container proxy/);
});

for (const exits of [true, false]) {
  test(`is violated by a sidecar that is signalled first and ${exits ? 'exits at once' : 'runs on'}`, () => {
    const h = new History();
    const pod = h.running({ containers: WITH_SIDECAR }).delete().signal().signal({}, 'proxy');
    if (exits) pod.exit('proxy');
    assertViolates(h.wait(5), ID, 'out-of-turn', /sidecar proxy .* while container main still ran/);
  });
}

test('promises no order for sidecars before 1.29', () => {
  const h = new History({ kubernetes: 'v1.28.3' });
  h.running({ containers: WITH_SIDECAR }).delete().signal().signal({}, 'proxy');
  assertQuiet(h.wait(5));
});

for (const daemon of ['kubelet', 'containerd'] as const) {
  test(`starts the grace again when ${daemon} restarts`, () => {
    const h = new History();
    const pod = h.running().delete().signal();
    h.wait(25).worker.restart(daemon);
    pod.signal();
    h.wait(30);
    pod.exit().finish();
    assertHolds(h.wait(3));
  });
}

test('does not take a power cut for a kill', () => {
  const h = new History();
  h.running().delete().signal({ timeout: 2 });
  h.wait(3).worker.powerOff();
  assertQuiet(h.wait(30));
});

test('is inconclusive for a pod that was alive across a gap', () => {
  const h = new History();
  const pod = h.running();
  h.gap('worker')();
  pod.delete();
  assertInconclusive(h.wait(15), /grace-period-honoured: across a gap/);
});

test('a container that exits by itself is not killed early, though its stop was cut off and its sandbox refused', () => {
  const h = new History();
  const pod = h.running().delete().signal({ code: 'Unavailable' });
  pod.call('StopPodSandbox', { code: 'Unavailable', effect: false }).exit();
  assertQuiet(h.wait(3));
});

test('a held stop excuses nothing once it has been let go, however long the call then lasts', () => {
  const h = new History();
  const pod = h.running({ grace: 60 }).delete();
  const heal = h.fault({ id: 'hold' });
  h.worker.hold('StopContainer', { pod: pod.uid, container: pod.idOf('main'), timeout: 60, rule: 'hold' });
  pod.forceDelete();
  assertQuiet(h.wait(40));
  heal();
  assertViolates(h.wait(30), 'grace-period-honoured', 'overran');
});

/** It dies this long into 60 s of grace, and the kubelet has asked for all of them. */
function ended(seconds, status, change = {}) {
  const h = new History();
  const pod = h.running({ grace: 60 }).delete().signal();
  h.wait(seconds);
  pod.exit().update(change);
  h.wait(1);
  if (status) pod.show({ state: 'terminated', ...status }).update({ phase: 'Failed' });
  pod.cleanUp().remove();
  return h.wait(3);
}

for (const seconds of [0, 2, 57]) {
  test(`is violated by a SIGKILL ${seconds} s into 60 s of grace, whoever sent it`, () => {
    assertViolates(ended(seconds, { exitCode: 137, reason: 'Error' }), ID, 'killed-early');
  });
}

test('holds for a SIGKILL at the end of the grace, by the OOM killer or of an evicted pod, and for any other exit', () => {
  assertHolds(ended(59, { exitCode: 137 }));
  assertHolds(ended(2, { exitCode: 137, reason: 'OOMKilled' }));
  assertHolds(ended(2, { exitCode: 137, reason: 'ContainerStatusUnknown' }));
  assertHolds(ended(2, { exitCode: 137 }, { reason: 'Evicted' }));
  assertHolds(ended(2, { exitCode: 143 }));
});

test('says so when an early exit has no exit code to judge', () => {
  assertUnchecked(ended(2), /if its exit code was never reported/);
  assert.deepEqual(judged(ended(2, { exitCode: 143 })).main.unchecked, []);
});

test('counts a shorter grace from the first delete, as the API server does', () => {
  const h = new History();
  const pod = h.running({ grace: 60 }).delete().signal();
  h.wait(10);
  pod.delete(15).signal({ timeout: 5 });
  h.wait(5);
  pod.exit().showFinished(137).finish();
  assertHolds(h.wait(3));
});

const HOOKED = [{ name: 'main', role: 'main', preStop: true }];

test('a kill is early if it is over 2 s before the end of the grace', () => {
  assertClause(ID, 'killed-early', { holds: [28], breaks: [27.9] }, (h, seconds) => {
    const pod = h.running().delete().signal({ timeout: 2 });
    h.wait(seconds);
    pod.exit();
    h.wait(3);
  });
});

test("with no exit code, a container was killed only if the stop's time had run out", () => {
  assertClause(ID, 'killed-early', { holds: [4.9], breaks: [5] }, (h, seconds) => {
    const pod = h.running().delete().signal({ timeout: 5 });
    h.wait(seconds);
    pod.exit();
    h.wait(3);
  });
});

test('a stop that began over half a second before the deletion has a grace of its own', () => {
  assertClause(ID, 'killed-early', { holds: [0.6], breaks: [0.5] }, (h, seconds) => {
    const pod = h.running().signal({ timeout: 2 });
    h.wait(seconds);
    pod.delete();
    h.wait(2);
    pod.exit();
    h.wait(3);
  });
});

test('a SIGKILL with no stop counts once it is over half a second after the deletion', () => {
  assertClause(ID, 'killed-early', { holds: [0.5], breaks: [0.6] }, (h, seconds) => {
    const pod = h.running().delete();
    h.wait(seconds);
    pod.exit().showFinished(137);
    h.wait(3);
  });
});

test('a container that was dead before the deletion was not killed early', () => {
  const h = new History();
  const pod = h.running().signal({ timeout: 0 }).exit().show({ state: 'terminated', exitCode: 137 });
  h.wait(0.2);
  pod.delete().finish();
  assertHolds(h.wait(3));
});

test("an exit code is that of the container's own run, and outlasts later statuses", () => {
  assertClause(ID, 'killed-early', { holds: [{ id: 'earlier' }, { state: 'waiting' }], breaks: [{}] }, (h, status) => {
    h.running()
      .delete()
      .signal()
      .exit()
      .show({ state: 'terminated', exitCode: 137, ...status })
      .show({ state: 'terminated', exitCode: 1 });
    h.wait(3);
  });
});

test('only the reasons that owe no grace excuse a SIGKILL', () => {
  const holds = ['Unknown', 'DeadlineExceeded', 'Terminated', 'Shutdown', 'Preempting'];
  assertClause(ID, 'killed-early', { holds, breaks: ['NotEvicted', 'UnknownError'] }, (h, reason) => {
    h.running().delete().signal().exit().show({ state: 'terminated', exitCode: 137, reason });
    h.wait(3);
  });
});

test('stopping the sandbox is a kill only if it came with the deletion and over half a second before the death', () => {
  assertClause(
    ID,
    'killed-early',
    {
      holds: [
        [0.5, 1],
        [0, 0.5],
      ],
      breaks: [
        [0.4, 1],
        [0, 0.6],
      ],
    },
    (h, [toDeletion, toDeath]) => {
      const pod = h.running().call('StopPodSandbox');
      h.wait(toDeletion);
      pod.delete();
      h.wait(toDeath);
      pod.exit();
      h.wait(3);
    },
  );
});

test('it is a kill of a signalled container only if that stop did nothing, and the sandbox did stop', () => {
  const [failed, worked] = [{ code: 'Unavailable' }, { code: 'Unavailable', effect: true }];
  const [holds, breaks] = [
    [
      [{}, {}],
      [worked, {}],
      [failed, failed],
    ],
    [
      [failed, {}],
      [failed, worked],
    ],
  ];
  assertClause(ID, 'killed-early', { holds, breaks }, (h, [stop, sandboxStop]) => {
    h.running().delete().signal(stop).call('StopPodSandbox', sandboxStop).exit();
    h.wait(3);
  });
  assertClause(ID, 'killed-early', { holds: [failed] }, (h, stop) => {
    h.running().delete().signal(stop).exit().call('StopPodSandbox');
    h.wait(3);
  });
});

test("a force delete ends the grace, and the kubelet's own last delete does not", () => {
  assertClause(ID, 'killed-early', { holds: ['forceDelete'], breaks: ['remove'] }, (h, step) => {
    const pod = h.running().delete().signal({ timeout: 2 });
    h.wait(2);
    pod.exit()[step]();
    h.wait(3);
  });
});

test('a grace of under 2 s counts as 2 s', () => {
  const h = new History();
  h.running().delete(1).signal();
  assertMissedAfter(h, 2 + 2 + 10, ID, 'overran', /given 1 s of grace$/);
});

test('a container that starts after the deletion has its whole time', () => {
  assertClause(ID, 'unsignalled', { holds: [10], breaks: [11] }, (h, seconds) => {
    const pod = h.pod({ grace: 5 }).sandbox().delete();
    h.wait(20);
    pod.start();
    h.wait(seconds);
  });
  assertClause(ID, 'overran', { holds: [17], breaks: [18] }, (h, seconds) => {
    const pod = h.pod({ grace: 5 }).sandbox().delete();
    h.wait(20);
    pod.start().signal();
    h.wait(seconds);
  });
});

test('a partition excuses an overrun unless the runtime was told of that very deadline', () => {
  const holds = [
    (pod) => pod.delete(5),
    (pod, h) => (pod.signal(), h.wait(3), pod.delete(5)),
    (pod) => pod.delete().delete(5).signal({ timeout: 6 }),
  ];
  const breaks = [
    (pod, h) => (pod.signal(), h.wait(2), pod.delete(5)),
    (pod) => pod.delete().delete(5).signal(),
    (pod) => pod.delete().delete(1).signal(),
  ];
  assertClause(ID, 'overran', { holds, breaks }, (h, act) => {
    act(h.running(), h);
    h.fault({ node: 'worker', partitions: true });
    h.wait(20);
  });
});

test('an overrun of no grace is unproved without the audit log', () => {
  assertClause(ID, 'overran', { holds: ['control-plane'], breaks: ['worker2'] }, (h, blind) => {
    h.gap(blind);
    h.running().forceDelete().signal();
    h.wait(20);
  });
});

test('a signal may have come before the history began', () => {
  assertQuiet(new History({ before: (h) => h.pod().run().delete() }).wait(20));
});

test('a sidecar may be signalled before the deletion, or in the last 4 s of the grace', () => {
  assertClause(ID, 'out-of-turn', { holds: [-0.6, 26], breaks: [-0.5, 25.9] }, (h, seconds) => {
    const pod = h.running({ containers: WITH_SIDECAR });
    const steps = [() => pod.delete().signal(), () => h.wait(Math.abs(seconds)), () => pod.signal({}, 'proxy')];
    for (const step of seconds < 0 ? steps.reverse() : steps) step();
    h.wait(3);
  });
});

test('sidecars stop last first, and main containers in any order', () => {
  const containers = ['first', 'second', 'main', 'other'].map((name, index) => ({
    name,
    role: index < 2 ? 'sidecar' : 'main',
  }));
  assertClause(ID, 'out-of-turn', { holds: ['second'], breaks: ['first'] }, (h, sidecar) => {
    h.running({ containers }).delete().signal().exit().signal({}, 'other').exit('other').signal({}, sidecar);
    h.wait(3);
  });
  const h = new History();
  h.running({ containers }).delete().signal({}, 'other');
  assertMissedAfter(h, 10, ID, 'unsignalled', /container main/);
});

test('nothing is unchecked for a pod with no hook whose exits are known, lost or on time', () => {
  for (const end of [
    (h) => h.running().delete().finish(),
    (h) => h.running({ containers: HOOKED }).delete(),
    (h) => (h.running().delete(), h.worker.powerOff(), h.emit({ kind: 'listed', of: 'pod', uids: [] })),
    (h) => h.running().forceDelete().finish(),
    (h) => h.running({ grace: 2 }).delete().stop().cleanUp().remove(),
  ]) {
    const h = new History();
    end(h);
    assert.deepEqual(judged(h).main.unchecked, [], String(end));
  }
});

test('one container with a hook, or with no exit code, is enough to say so', () => {
  const h = new History();
  h.running({ containers: [...HOOKED, { name: 'other', role: 'main' }] })
    .delete()
    .stop()
    .show({ state: 'terminated', exitCode: 0 })
    .remove();
  assertUnchecked(h, /never reported\n.*preStop hook/);
});

test('of the stops that came before the node had shown a container, the last sets its time', () => {
  assertClause(ID, 'killed-early', { holds: [[5, 5, 30]], breaks: [[5], [30, 30, 5]] }, (h, timeouts) => {
    const pod = h.pod().sandbox().delete();
    for (const timeout of timeouts) pod.signal({ timeout });
    pod.start();
    h.wait(5);
    pod.exit();
    h.wait(3);
  });
});

test('while the API is unobserved, only the overrun of a first grace that was signalled is proved', () => {
  const holds = [(pod) => pod.delete(5), (pod) => pod.delete().delete(5).signal()];
  assertClause(ID, 'overran', { holds, breaks: [(pod) => pod.delete(5).signal()] }, (h, act) => {
    act(h.running());
    h.gap('api');
    h.wait(20);
  });
});

test('is violated by an early SIGKILL although the watch told of the deletion after the signal', () => {
  const h = new History();
  const pod = h.running({ grace: 60 }).request().signal();
  h.wait(1);
  pod.update({ deletionGrace: 60 });
  h.wait(2);
  pod.exit().showFinished(137).finish();
  assertViolates(h.wait(3), ID, 'killed-early');
});

test('a sidecar need not wait for an init container', () => {
  const h = new History();
  const containers = [WITH_SIDECAR[0], { name: 'init', role: 'init' }, WITH_SIDECAR[1]];
  const pod = h.pod({ containers }).sandbox().start('proxy').start('init').delete();
  pod.signal({}, 'init').signal({}, 'proxy').exit('proxy');
  h.wait(20);
  pod.exit('init').finish();
  assertHolds(h.wait(3));
});

test('a stop with no deletion, as after a failed probe, is held to the time that it allowed', () => {
  assertClause(ID, 'overran', { holds: [17], breaks: [18] }, (h, seconds) => {
    h.running().signal({ timeout: 5 });
    h.wait(seconds);
  });
  assertClause(ID, 'overran', { holds: ['Canceled'], breaks: ['OK'] }, (h, code) => {
    h.running().signal({ timeout: 5, code });
    h.wait(60);
  });
  const [holds, breaks] = [
    [
      [58, 137],
      [2, 143],
    ],
    [[57, 137]],
  ];
  assertClause(ID, 'killed-early', { holds, breaks }, (h, [seconds, exitCode]) => {
    const pod = h.running().signal({ timeout: 60 });
    h.wait(seconds);
    pod.exit().show({ state: 'terminated', exitCode });
    h.wait(3);
  });
});

test('stopping a sandbox kills what is in it on containerd, and on CRI-O only an exit code can say so', () => {
  const violationsOn = (runtime: string, exitCode: number) => {
    const h = new History({ runtime });
    const pod = h.running().delete().signal({ code: 'Unavailable', effect: false }).call('StopPodSandbox');
    h.wait(1);
    pod.exit().show({ state: 'terminated', exitCode });
    h.wait(3);
    return judged(h).main.violations.map(({ invariant }) => invariant);
  };
  assert.deepEqual(violationsOn('containerd://2.1.9', 0), [ID]);
  assert.deepEqual(violationsOn('cri-o://1.34.3', 0), []);
  assert.deepEqual(violationsOn('cri-o://1.34.3', 137), [ID]);
});

test('a kill with its sandbox is early however soon after the deletion it comes', () => {
  assertClause(ID, 'killed-early', { holds: [false], breaks: [true] }, (h, isAlive) => {
    const pod = h.running().delete();
    if (!isAlive) pod.exit();
    pod.call('StopPodSandbox', { container: pod.idOf('sandbox') });
    pod.exit().show({ state: 'terminated', exitCode: 137 });
    h.wait(3);
  });
});

test.run();
