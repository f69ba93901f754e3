import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import {
  assertHolds,
  assertInconclusive,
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

test.run();
