import assert from 'node:assert/strict';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('volume-moves');

function waitingSuccessor() {
  const h = new History();
  const volume = h.volume();
  const old = h.running({ volume, name: 'old' });
  const successor = h.pod({ volume, name: 'new', on: h.worker2 });
  return { h, volume, old, successor };
}

test('holds for as long as another pod has the volume, and when it then moves', () => {
  const { h, volume, old, successor } = waitingSuccessor();
  assertQuiet(h.wait(400));
  old.delete().finish();
  volume.leave(h.worker);
  h.wait(130);
  successor.run();
  assertHolds(h.wait(1));
});

test('is violated when the volume stays attached to a node that has let go', () => {
  const { h, volume, old } = waitingSuccessor();
  h.wait(1);
  old.delete().finish();
  volume.mounted(h.worker, false);
  volume.inUse(h.worker, false);
  assertInconclusive(h.wait(159), /volume-moves: .*deadline was/);
  assertViolates(h.wait(1), 'volume-moves', 'waiting', /still attached to worker, which has no mount of it/);
});

test('is violated when a free volume is never attached', () => {
  const h = new History();
  h.pod({ volume: h.volume() });
  assertViolates(h.wait(162), 'volume-moves', 'waiting', /it has not been attached/);
});

test('is suspended by a dead node only until the volume has left it', () => {
  const { h, volume, old } = waitingSuccessor();
  h.worker.powerOff();
  h.worker.update({ ready: false });
  old.forceDelete();
  assertInconclusive(h.wait(360), /volume-moves: .*suspended because the node is off/);
  volume.attached(h.worker, false);
  assertQuiet(h.wait(159));
  assertViolates(h.wait(1), 'volume-moves', 'waiting');
});

test('holds for a pod that waits for a ReadWriteOncePod volume on its own node', () => {
  const h = new History();
  const volume = h.volume({ accessModes: ['ReadWriteOncePod'] });
  h.running({ volume, name: 'old' });
  h.pod({ volume, name: 'new' });
  assertQuiet(h.wait(200));
});

const ID = 'volume-moves';

test('a pod waits only while it is scheduled, Pending, undeleted, unstarted and without its mount', () => {
  const holds = [
    (h, volume) => h.pod({ volume, node: undefined }),
    (h, volume) => h.pod({ volume, phase: 'Failed' }),
    (h, volume) => h.pod({ volume }).delete(),
    (h, volume) => h.pod({ volume }).call('RunPodSandbox'),
    (h, volume) => h.pod({ volume }).start().mounted().mounted(false),
    (h, volume) => h.pod({ volume }).mounted(),
    (h, volume) => h.pod({ volume }) && volume.update({ uniqueName: undefined }),
  ];
  assertClause(ID, 'waiting', { holds, breaks: [(h, volume) => h.pod({ volume })] }, (h, act) => {
    act(h, h.volume());
    h.wait(162);
  });
});

test('another pod holds it only on another node, and only until it has finished and its containers are dead', () => {
  const holds = [(old) => old.exit(), (old) => old.forceDelete(), (old) => old.update({ phase: 'Failed' })];
  const breaks = [
    (old) => old.exit().showFinished(),
    (old) => old.exit().forceDelete(),
    (old) => old.update({ node: 'worker2' }),
    (old) => old.update({ claims: [] }),
    (_, volume) => volume.update({ accessModes: ['ReadWriteMany'] }),
  ];
  assertClause(ID, 'waiting', { holds, breaks }, (h, act) => {
    const volume = h.volume();
    act(h.running({ volume, name: 'old' }), volume);
    h.pod({ volume, name: 'new', on: h.worker2 });
    h.wait(162);
  });
});

test('of two pods that wait, the one whose node has the volume is the one that is late', () => {
  const late = (attachedTo) => {
    const h = new History();
    const volume = h.volume();
    for (const on of [h.worker, h.worker2]) h.pod({ volume, name: on.name, on });
    h.pod({ volume, name: 'unscheduled', node: undefined });
    if (attachedTo) volume.attached(h[attachedTo]);
    return judged(h.wait(162)).breaches.map(({ violation }) => violation.objects[0]);
  };
  assert.deepEqual(late('worker2'), ['pod/ns/worker2']);
  assert.deepEqual(late(), ['pod/ns/worker', 'pod/ns/worker2']);
});

test('a pod that lacks two volumes has no deadline while either is held', () => {
  const h = new History();
  h.running({ volume: h.volume() });
  h.volume({ name: 'lun-1', device: '7:1' });
  h.pod({ claims: ['lun-0', 'lun-1'], name: 'new', on: h.worker2 });
  assertHolds(h.wait(162));
});

test('a dead node suspends the deadline while it has a VolumeAttachment of that volume', () => {
  const [holds, breaks] = [
    [['lun-0', 'worker']],
    [
      ['lun-1', 'worker'],
      ['lun-0', 'worker2'],
    ],
  ];
  assertClause(ID, 'waiting', { holds, breaks }, (h, [name, node]) => {
    const volumes = { 'lun-0': h.volume(), 'lun-1': h.volume({ name: 'lun-1', device: '7:1' }) };
    volumes[name].attachment(h[node]);
    volumes['lun-0'].attached(h.worker);
    h.worker.powerOff();
    h.worker.update({ ready: false });
    h.pod({ volume: volumes['lun-0'], on: h.worker2 });
    volumes['lun-0'].attached(h.wait(5).worker, false);
    h.wait(162);
  });
});

test('an outage of a Ready node counts only if the volume left it during the wait', () => {
  assertClause(ID, 'waiting', { holds: [true], breaks: [false] }, (h, leavesLate) => {
    const volume = h.volume();
    for (const listed of [true, leavesLate]) volume.attached(h.worker, listed);
    h.wait(1).pod({ volume, on: h.worker2 });
    volume.attached(h.wait(5).worker, false);
    h.worker.stop('kubelet');
    h.wait(162);
  });
});

test('two pods that both wait on one node do not hold the volume for each other', () => {
  const h = new History();
  const volume = h.volume({ accessModes: ['ReadWriteOncePod'] });
  volume.attached(h.worker);
  for (const name of ['a', 'b']) h.pod({ volume, name });
  assertViolates(h.wait(162), 'volume-moves', 'waiting');
});

test.run();
