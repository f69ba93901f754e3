import assert from 'node:assert/strict';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertUnchecked,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('rwo-single-mount');

function overlap(seconds: number, load?: number) {
  const h = new History();
  const volume = h.volume();
  volume.mounted(h.worker);
  h.wait(1.1);
  volume.mounted(h.worker2);
  h.wait(seconds, load);
  volume.mounted(h.worker, false);
  volume.mounted(h.worker2, false);
  return h.wait(2);
}

test('holds for an overlap that the observers could have made up', () => assertHolds(overlap(0.4)));

test('is violated by a longer overlap, even between two ticks', () => {
  assertViolates(overlap(0.7), 'rwo-single-mount', 'mounted', /a leftover mount on worker, with no writer there/);
});

test('is inconclusive for a short overlap on a starved host', () => {
  assertInconclusive(overlap(1.2, 20), /rwo-single-mount: on a starved host/);
});

test('is violated by a long overlap on a starved host', () => {
  assertViolates(overlap(8, 20), 'rwo-single-mount', 'mounted');
});

test('tells of two live writers once the ledger shows them, and counts one finding', () => {
  const h = new History();
  const volume = h.volume();
  const writers = [h.running({ volume, name: 'old' }), h.running({ volume, name: 'new', on: h.worker2 })];
  assertViolates(h, 'rwo-single-mount', 'mounted', /pod old still ran on worker/);
  assertUnchecked(h, /keep no ledger/);
  h.worker.report({ kind: 'ledger', device: volume.device, writers: writers.map(({ uid }) => uid) });
  const violation = judged(h.wait(1)).main.violations.find(({ invariant }) => invariant === 'rwo-single-mount');
  assert.match(violation!.message, /two live writers: old and new/);
  assert.equal(violation!.count, 1);
});

test('is violated by a mount that lives on only inside a container', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume, name: 'old' }).mounted(false);
  volume.leave(h.worker);
  h.running({ volume, name: 'new', on: h.worker2 });
  assertViolates(h, 'rwo-single-mount', 'mounted', /lives on only inside the container/);
});

test('holds when the first node has lost power', () => {
  const h = new History();
  const volume = h.volume();
  volume.mounted(h.worker);
  h.worker.powerOff();
  volume.mounted(h.worker2);
  assertQuiet(h.wait(10));
});

test('holds for a volume that is a different thing on each node', () => {
  const h = new History();
  const volume = h.volume({ plugin: 'local' });
  for (const node of [h.worker, h.worker2]) volume.mounted(node);
  assertQuiet(h.wait(10));
});

test('waits out a gap, and then goes by what the census shows', () => {
  const afterGap = (mounts: string[]) => {
    const h = new History();
    const volume = h.volume();
    volume.mounted(h.worker);
    const see = h.gap('worker');
    volume.mounted(h.worker2);
    h.wait(10).worker.report({ kind: 'census', mounts, containers: [], holdings: [] });
    see();
    return h.wait(1);
  };
  assertInconclusive(afterGap([]), /rwo-single-mount: across a gap/);
  assertViolates(afterGap(['global-lun-0']), 'rwo-single-mount', 'mounted');
});

const ID = 'rwo-single-mount';
const USE = { kind: 'use', id: 'use', how: 'open', device: '7:0', pid: 77, command: 'sh' };

test('an overlap that only a use shows must last over 2 s, and is seen even if it ends between ticks', () => {
  assertClause(ID, 'mounted', { holds: [2], breaks: [2.1] }, (h, seconds) => {
    const volume = h.volume();
    h.worker.report(USE);
    volume.mounted(h.wait(1).worker2);
    h.wait(seconds).worker.report({ ...USE, gone: true });
  });
});

test("a container's own mount needs only half a second, and counts only if its pod declares the volume", () => {
  assertClause(
    ID,
    'mounted',
    {
      holds: [
        [0.5, ['lun-0']],
        [0.6, []],
      ],
      breaks: [[0.6, ['lun-0']]],
    },
    (h, [seconds, claims]) => {
      const volume = h.volume();
      const pod = h.running({ volume, claims }).mounted(false);
      volume.mounted(h.worker, false);
      volume.mounted(h.worker2);
      h.wait(seconds);
      pod.exit();
    },
  );
});

test('a container that has let go of the device no longer has the volume', () => {
  assertClause(ID, 'mounted', { holds: [[], ['7:1']], breaks: [['7:0']] }, (h, devices) => {
    const volume = h.volume();
    const pod = h.running({ volume }).mounted(false);
    h.worker.report({ kind: 'container', id: pod.idOf('main'), pod: pod.uid, name: 'main', pid: 42, devices });
    volume.mounted(h.worker, false);
    volume.mounted(h.worker2);
    h.wait(1);
  });
});

test("a use in a pod's cgroup is that pod's container", () => {
  const h = new History();
  const volume = h.folder();
  const pod = h.running({ volume, name: 'old' });
  h.worker.report({ ...USE, device: volume.device, root: volume.root, pod: pod.uid });
  pod.mounted(false);
  volume.leave(h.worker);
  volume.mounted(h.worker2);
  assertViolates(h.wait(3), ID, 'mounted', /pod old still ran on worker; on worker the mount lives on only inside/);
});

test('a use that is heard of again keeps its age, unless it is of another device', () => {
  assertClause(ID, 'mounted', { holds: ['7:9'], breaks: ['7:0'] }, (h, device) => {
    h.volume().mounted(h.worker2);
    h.worker.report(USE);
    h.wait(1.5).worker.report({ ...USE, device, pid: 78 });
    h.wait(1.5);
  });
});

test('only the observers that show the nodes having it need be working', () => {
  assertClause(ID, 'mounted', { holds: ['use'], breaks: ['container'] }, (h, source) => {
    h.volume().mounted(h.worker2);
    h.worker.report(USE);
    h.worker.report({ kind: 'observer', source, sees: false });
    h.wait(3);
  });
});

test('writing is unchecked only if both nodes run a pod and there is no ledger', () => {
  const unchecked = (hasLedger, isRunning) => {
    const h = new History();
    const volume = h.volume();
    const { uid } = h.running({ volume });
    if (hasLedger) h.worker.report({ kind: 'ledger', device: '7:0', writers: [uid] });
    if (isRunning) h.pod({ volume, name: 'new', on: h.worker2 }).run();
    else volume.mounted(h.worker2);
    return judged(h.wait(2)).main.unchecked.length;
  };
  assert.deepEqual([unchecked(false, true), unchecked(true, true), unchecked(false, false)], [1, 0, 0]);
});

test('a ledger on an unknown device is of the one volume that all its writers declare', () => {
  assertClause(ID, 'mounted', { holds: [['lun-0', 'lun-1'], ['lun-2']], breaks: [['lun-1', 'lun-2']] }, (h, claims) => {
    for (const index of [0, 1, 2]) h.volume({ name: `lun-${index}`, device: `7:${index}` });
    const writers = [h.pod({ claims: ['lun-0', 'lun-1'] }).uid, h.pod({ claims, name: 'new', on: h.worker2 }).uid];
    h.worker.report({ kind: 'ledger', device: '9:9', writers });
  });
});

test('a ReadWriteOncePod volume is for one node too', () => {
  const [holds, breaks] = [[['ReadOnlyMany'], ['ReadWriteOnce', 'ReadWriteMany']], [['ReadWriteOncePod']]];
  assertClause(ID, 'mounted', { holds, breaks }, (h, accessModes) => {
    const volume = h.volume({ accessModes });
    for (const node of [h.worker, h.worker2]) volume.mounted(node);
    h.wait(1);
  });
});

test.run();
