import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertUnchecked,
  assertViolates,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('in-use-covers-mounts');

function releasedEarlyBy(seconds: number, load?: number) {
  const h = new History();
  const volume = h.volume();
  volume.arrive(h.worker);
  volume.inUse(h.worker, false);
  h.wait(seconds, load);
  volume.mounted(h.worker, false);
  return h.wait(1);
}

test('holds when the release is heard of a little before the unmount', () => assertHolds(releasedEarlyBy(1.5)));

test('is violated when the mount outlasts the release', () => {
  assertViolates(releasedEarlyBy(2.5), 'in-use-covers-mounts', 'released', /worker reported pv\/lun-0 released/);
});

test('is inconclusive on a starved host', () => {
  assertInconclusive(releasedEarlyBy(3, 20), /in-use-covers-mounts: on a starved host/);
});

test('holds when a volume returns, and its mount is heard of first', () => {
  const h = new History();
  const volume = h.volume();
  volume.arrive(h.worker);
  volume.leave(h.worker);
  h.wait(30);
  volume.mounted(h.worker);
  h.wait(1);
  volume.inUse(h.worker);
  assertQuiet(h.wait(10));
});

test('does not take the deletion of a Node for its report', () => {
  const h = new History();
  h.volume().arrive(h.worker);
  assertQuiet(h.emit({ kind: 'node', record: h.worker.record, gone: true }).wait(10));
});

test('lists a plugin whose names it does not know as unchecked', () => {
  const h = new History();
  h.volume({ plugin: 'nfs', uniqueName: undefined });
  assertUnchecked(h, /volumesInUse, for volumes of the nfs plugin/);
});

test('an attached volume is reported in use before it is mounted', () => {
  assertClause('in-use-covers-mounts', 'unlisted', { holds: [1.9], breaks: [3] }, (h, seconds) => {
    const volume = h.volume();
    volume.attached(h.worker);
    h.pod({ volume }).mounted();
    volume.inUse(h.wait(seconds).worker);
  });
});

test.run();
