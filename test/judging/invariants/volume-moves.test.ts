import { assertHolds, assertInconclusive, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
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

test.run();
